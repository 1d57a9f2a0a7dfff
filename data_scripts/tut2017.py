"""Download and verify TUT Sound Events 2017 (for non-commercial research only), and prepare features."""

import sys

from rescaps_lib.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["fetch", "tut2017"]
    main()
