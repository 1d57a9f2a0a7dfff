"""Download and verify ESC-10 if it is absent, mix its soundscapes, and prepare their features."""

import sys

from rescaps_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["fetch", "esc10"]
    main()
