"""Speech, music, machines and effects from Debian's packages, for the shipped detector to say no to."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from rescaps_lib.audio import AUDIO_SUFFIXES, Samples, read_audio
from rescaps_lib.datasets.mixing import street
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, SECONDS, Sources
from rescaps_lib.datasets.published.downloads import files_sha256
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder, files_under

FOLDER = "everyday-sounds"  # with a folder for each package


class Pack(NamedTuple):
    """Some sounds of one package. No package is in two splits."""

    package: str
    pattern: str  # found in the paths of its files
    kind: str
    split: str
    weight: int = 1  # how often it is drawn


PACKS = (
    Pack("tuxpaint-stamps-default", "_desc", "speech", "train", 3),
    Pack("asterisk-core-sounds-en-wav", "", "speech", "train"),
    Pack("asterisk-moh-opsound-wav", "", "music", "train"),
    Pack("hyperrogue-music", "/music/", "music", "train", 2),
    Pack("nexuiz-music", "", "music", "train", 2),
    Pack("supertux-data", "/music/", "music", "train", 4),
    Pack("supertux-data", "/sounds/", "effects", "train", 2),
    Pack("planetblupi-common", "/sound/", "effects", "train", 2),
    Pack("hyperrogue-music", "/sounds/", "effects", "train", 2),
    Pack("sonic-pi-samples", "/samples/", "effects", "train", 3),
    Pack("tuxpaint-stamps-default", "/stamps/(?!symbols|.*_desc)", "effects", "train", 3),
    Pack("ufoai-sound", "/sound/(?!ambience|ugv)", "effects", "train", 3),
    Pack("ufoai-sound", "/sound/(ambience|ugv)", "places", "train", 6),
    Pack("lincity-ng-data", "/sounds/", "places", "train", 8),
    Pack("asterisk-core-sounds-fr-wav", "", "speech", "validation"),
    Pack("colobot-common-sounds", "/music/", "music", "validation"),
    Pack("colobot-common-sounds", "/sounds/", "effects", "validation", 3),
    Pack("ktuberling-data", "/sounds/", "speech", "test"),
    Pack("drascula-music", "", "music", "test"),
    Pack("scratch", "/Sounds/(Music|Instruments|Percussion|Vocals)", "music", "test"),
    Pack("scratch", "/Sounds/(Animal|Effects|Electronic|Human)", "effects", "test"),
    Pack("oxygen-sounds", "", "effects", "test"),
)
# Files that, by their names, may hold one of ESC-10's classes, or hold nothing.
LEFT_OUT = re.compile(
    r"/(dog\d?|rooster|babycry|sneeze-\w+|seen-woof|storm|elec_tick|vinyl_hiss|(small)?fire(soft|wasteland)?\d*"
    r"|rain|ticking|flame|sizzle|water(fall|fontain)?\d*|(organic)?farm\d|shanty\d"
    r"|harbor\d|parklandlake\d|silence/\d+)\.\w+$",
    re.IGNORECASE,
)


def recordings(split: str) -> dict[Pack, list[Path]]:
    """The files of each pack in a split."""
    found = {}
    for pack in PACKS:
        if pack.split == split:
            folder = data_folder() / FOLDER / pack.package
            paths = {f"/{path.relative_to(folder).as_posix()}": path for path in files_under(folder)}
            found[pack] = [
                path
                for name, path in paths.items()
                if path.suffix in AUDIO_SUFFIXES and re.search(pack.pattern, name)
                if not (LEFT_OUT.search(name) or path.is_symlink())
            ]
            if not found[pack]:
                raise InputError(
                    f"{folder} lacks the sounds of Debian's package {pack.package}. "
                    "Run `python data_scripts/everyday_sounds.py`, or unpack the package there."
                )
    return found


def sources() -> Sources:
    """The packs' sounds and our street sounds, for the mixer: as "other", and at very different speeds."""
    splits, streets = {split: recordings(split) for split in street.SOUNDS_PER_CLASS}, street.sources()

    def draw(split: str, _: str, rng: np.random.Generator) -> Samples:
        if rng.random() < 0.12:
            return streets.draw(split, rng.choice(streets.classes), rng)
        choices = [paths for pack, paths in splits[split].items() for _ in range(pack.weight)]
        paths, pieces = choices[rng.integers(len(choices))], []
        for index in rng.integers(len(paths), size=rng.choice([1, 1, 1, 3])):
            sound = _sound(paths[index])
            pieces.append(sound[rng.integers(max(len(sound) - SECONDS * SAMPLE_RATE, 1)) :])
        sound = np.concatenate([piece[: SECONDS * SAMPLE_RATE] for piece in pieces])[: SECONDS * SAMPLE_RATE]
        return soxr.resample(sound, SAMPLE_RATE * 2 ** rng.triangular(-0.8, 0, 1.2), SAMPLE_RATE)

    files = [path for packs in splits.values() for paths in packs.values() for path in paths]
    return Sources(FOLDER, ("other",), f"{files_sha256(files)} {PACKS} {streets.digest}", draw)


@cache
def _sound(path: Path) -> Samples:
    try:
        return read_audio(path, SAMPLE_RATE)
    except InputError:  # a few clicks are too short to count as recordings
        return np.zeros(SAMPLE_RATE // 10, np.float32)
