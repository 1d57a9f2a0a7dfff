"""Check the copy of DCASE 2017 Task 4 that you bring, and prepare features. Nothing is downloaded."""

import sys

from rescaps_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["fetch", "dcase2017-task4"]
    main()
