"""Speech, music, machines and effects from Debian's packages, for the shipped detector to say no to.

``sounds.csv``, beside the detector's weights, lists them. No package is in two splits.
"""

import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soxr

from rescaps_lib.audio import AUDIO_SUFFIXES, Samples, read_audio
from rescaps_lib.datasets.mixing import street
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, SECONDS, Sources
from rescaps_lib.datasets.published.downloads import files_sha256
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import STORED, data_folder, files_under


class Pack(NamedTuple):
    """Some sounds of one package."""

    package: str
    split: str
    kind: str
    weight: int  # how often it is drawn
    paths: str  # a pattern that is found in the paths of its files


TABLE = pd.read_csv(STORED / "detectors" / "default" / "sounds.csv")
PACKS = [Pack(*row) for row in TABLE[list(Pack._fields)].itertuples(index=False)]
# Files that, by their names, may hold one of ESC-10's classes, or hold nothing.
LEFT_OUT = re.compile(
    r"/(dog\d?|rooster|babycry|sneeze-\w+|seen-woof|storm|elec_tick|vinyl_hiss|(small)?fire(soft|wasteland)?\d*"
    r"|rain|ticking|flame|sizzle|water(fall|fontain)?\d*|(organic)?farm\d|shanty\d|harbor\d|parklandlake\d"
    r"|apache_1|helicopter|oceanwaves|buzzsaw|tree-cutting|silence/\d+)\.\w+$",
    re.IGNORECASE,
)
STREET_SHARE = 0.12


def fetch(package: str) -> Path:
    """The folder of a package, which is downloaded and unpacked if need be. Nothing is installed."""
    folder = data_folder() / "everyday-sounds" / package
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
            unpacked = Path(scratch, package)
            subprocess.run(["apt-get", "download", package], cwd=scratch, check=True)
            subprocess.run(["dpkg", "-x", *Path(scratch).glob("*.deb"), unpacked], check=True)
            for archive in list(unpacked.rglob("*.pk3")):  # a game's zip file
                shutil.unpack_archive(archive, archive.parent, "zip")
            unpacked.rename(folder)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(
            f"Debian's package {package} cannot be fetched: {error}\n"
            f"On Debian 12, run `apt-get update` and try again. Elsewhere, unpack the package into {folder}."
        ) from error
    return folder


def recordings(pack: Pack) -> list[Path]:
    """The files of a pack."""
    folder = fetch(pack.package)
    names = {path: f"/{path.relative_to(folder).as_posix()}" for path in files_under(folder)}
    paths = [
        path
        for path, name in names.items()
        if path.suffix in AUDIO_SUFFIXES and re.search(pack.paths, name)
        if not (LEFT_OUT.search(name) or path.is_symlink())
    ]
    if not paths:
        raise InputError(f"{folder} lacks its {pack.kind}. Move it away, and it will be fetched again.")
    return paths


def sources() -> Sources:
    """The packs' sounds, at very different speeds, and our street sounds, for the mixer."""
    files, streets = {pack: recordings(pack) for pack in PACKS}, street.sources()
    longest = SECONDS * SAMPLE_RATE

    def draw(split: str, _: str, rng: np.random.Generator) -> Samples:
        if rng.random() < STREET_SHARE:
            return streets.draw(split, rng.choice(streets.classes), rng)
        choices = [paths for pack, paths in files.items() if pack.split == split for _ in range(pack.weight)]
        paths, pieces = choices[rng.integers(len(choices))], []
        for index in rng.integers(len(paths), size=rng.choice([1, 1, 1, 3])):
            sound = _sound(paths[index])
            pieces.append(sound[rng.integers(max(len(sound) - longest, 1)) :][:longest])
        speed = 2 ** rng.triangular(-0.8, 0, 1.2)
        return soxr.resample(np.concatenate(pieces)[:longest], SAMPLE_RATE * speed, SAMPLE_RATE)

    digest = files_sha256(path for paths in files.values() for path in paths)
    return Sources("everyday", ("other",), f"{digest} {list(files)} {streets.digest}", draw)


@cache
def _sound(path: Path) -> Samples:
    try:
        return read_audio(path, SAMPLE_RATE)
    except InputError:  # a few clicks are too short to count as recordings
        return np.zeros(SAMPLE_RATE // 10, np.float32)
