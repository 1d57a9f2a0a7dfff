"""Generate the synthetic soundscapes and prepare their features. Nothing is downloaded."""

import sys

from rescaps_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["fetch", "synthetic"]
    main()
