"""The whole ``rescaps`` command in a process of its own, where it sets up TensorFlow as it does for users."""

import subprocess
import sys

MAIN = [sys.executable, "-c", "from rescaps_lib.cli import main; main()"]


def in_a_process(*arguments, check=True, **options):
    whole = [*MAIN, *map(str, arguments)]
    return subprocess.run(whole, capture_output=True, text=True, check=check, **options)
