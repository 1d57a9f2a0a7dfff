"""Fetch the Debian packages whose sounds the shipped detector learns to ignore. Installs nothing."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rescaps_lib.datasets.mixing.everyday import FOLDER, PACKS
from rescaps_lib.support.files import data_folder


def fetch(package: str, folder: Path) -> None:
    """Unpack a package into a folder of its name, which appears only once it is whole."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        unpacked = Path(scratch, package)
        subprocess.run(["apt-get", "download", package], cwd=scratch, check=True)
        subprocess.run(["dpkg", "-x", *Path(scratch).glob("*.deb"), unpacked], check=True)
        for archive in list(unpacked.rglob("*.pk3")):  # a game's zip file
            shutil.unpack_archive(archive, archive.parent, "zip")
        unpacked.rename(folder / package)


if __name__ == "__main__":
    if sys.argv[1:] or not shutil.which("apt-get"):
        sys.exit(f"{__doc__}\nIt takes no arguments, and needs apt-get, as on Debian 12.")
    folder = data_folder() / FOLDER
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for package in sorted({pack.package for pack in PACKS}):
            if not (folder / package).exists():
                fetch(package, folder)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\nRun `apt-get update`, check that {folder} can be written to, and try again.")
    print(f"The packages are in {folder}. Each one's licence is in its usr/share/doc.")
