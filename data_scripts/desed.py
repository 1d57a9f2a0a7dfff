"""Download the parts of DESED that are on Zenodo, check the YouTube clips you bring, and prepare features."""

import sys

from rescaps_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["fetch", "desed"]
    main()
