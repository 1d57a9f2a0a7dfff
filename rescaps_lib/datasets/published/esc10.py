"""ESC-10 as sounds for the mixer: 400 recordings by Freesound's users (Piczak 2015, CC BY 3.0)."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from rescaps_lib.audio import Samples, read_audio
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, Sources, trim
from rescaps_lib.datasets.published.downloads import Part, fetch, files_sha256
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder

HOME = "https://github.com/karolpiczak/ESC-10"
RECORDINGS = Part(
    "the ESC-10 recordings",
    "*.ogg",
    400,
    {f"{HOME}/archive/553c8f1743b9dba6b282e1323c3ca8fa76923448.zip": None},
    sha256="47bd9ef917845202d8976dd2159f562dc3980e1b0755d90ee7cd81ce593ee028",
)
CLASS_OF_FOLDER = {
    "001 - Dog bark": "dog",
    "002 - Rain": "rain",
    "003 - Sea waves": "sea_waves",
    "004 - Baby cry": "crying_baby",
    "005 - Clock tick": "clock_tick",
    "006 - Person sneeze": "sneezing",
    "007 - Helicopter": "helicopter",
    "008 - Chainsaw": "chainsaw",
    "009 - Rooster": "rooster",
    "010 - Fire crackling": "crackling_fire",
}
# A file is called fold-source-take.ogg, and no source crosses the folds.
SPLIT_OF_FOLD = {"1": "train", "2": "train", "3": "train", "4": "validation", "5": "test"}

_decoded: dict[Path, Samples] = {}


def recordings() -> dict[tuple[str, str], list[Path]]:
    """The files of each split and class, downloaded if they are missing, and checked either way."""
    folder = data_folder() / "esc10"
    files = [
        path for path in RECORDINGS.among(fetch(folder, [RECORDINGS])) if path.parent.name in CLASS_OF_FOLDER
    ]
    if files_sha256(files) != RECORDINGS.sha256:
        raise InputError(
            f"The recordings in {folder} are not ESC-10 as published: some were changed, added or moved. "
            "Move that folder away, and it will be downloaded again."
        )
    groups = defaultdict(list)
    for path in sorted(files, key=lambda path: path.name):
        groups[SPLIT_OF_FOLD[path.name[0]], CLASS_OF_FOLDER[path.parent.name]].append(path)
    return dict(groups)


def sources() -> Sources:
    """The recordings, for the mixer. Each is decoded when it is first drawn."""
    groups = recordings()

    def draw(split: str, label: str, rng: np.random.Generator) -> Samples:
        paths = groups[split, label]
        return _sound(paths[rng.integers(len(paths))])

    return Sources("esc10", tuple(CLASS_OF_FOLDER.values()), f"ESC-10 {RECORDINGS.sha256}", draw)


def credit(sound: Samples) -> tuple[str, ...] | None:
    """The title, address, author and licence of a sound that ``sources`` drew, from ESC-10's own list."""
    path = next((path for path, decoded in _decoded.items() if decoded is sound), None)
    if path is None:
        return None
    readme = path.parents[1] / "README.txt"
    listed = readme.read_text("utf-8", "replace") if readme.exists() else ""
    line = re.search(rf"{path.name}\]: +clip derived from (.*) \((http\S+)\) by (.*) \[(.*)\]", listed)
    return line.groups() if line else (path.name, HOME, "Freesound's users and Karol Piczak", "CC-BY")


def _sound(path: Path) -> Samples:
    if path not in _decoded:
        _decoded.setdefault(path, trim(read_audio(path, SAMPLE_RATE)))  # of two threads, the first wins
    return _decoded[path]
