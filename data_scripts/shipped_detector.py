"""Make the shipped detector again, and measure it: ``python -m data_scripts.shipped_detector FOLDER``.

FOLDER gets the run, and an ``audit.json`` with the figures of the model card. If it already holds a finished
run, that run is only measured.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from data_scripts import everyday_sounds
from rescaps_lib import Detector, train
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import AUDIO_SUFFIXES
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.datasets.mixing.mixed import load_varied
from rescaps_lib.datasets.published import esc10
from rescaps_lib.datasets.recordings import read_recordings
from rescaps_lib.decoding import decode
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.recipes import COMPACT
from rescaps_lib.studies.audit import audit
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder, files_under, write_text

SCENES = (8_000, 800, 400)
RECIPE = replace(COMPACT, epochs=24, balanced=False)
# A clip of UrbanSound8K is called source-class-occurrence-slice.
STREET_CLASSES = (
    *("air_conditioner", "car_horn", "children_playing", "dog_bark", "drilling"),
    *("engine_idling", "gun_shot", "jackhammer", "siren", "street_music"),
)


def dataset() -> Dataset:
    """ESC-10 among everyday sounds."""
    front_end = FRONT_ENDS[RECIPE.front_end]
    return load_varied("esc10-everyday", esc10.sources(), everyday_sounds.sources(), front_end, SCENES)


def score_clips(detector: Detector, paths: Sequence[Path]) -> Scores:
    """The scores of some files. One of 20 s or more is cut into clips of 10 to 20 s."""
    front_end = detector.front_end
    recordings, _ = read_recordings({str(path): path for path in paths}, front_end)
    clips = {
        f"{name} {number}": piece
        for name, each in recordings.items()
        for number, piece in enumerate(np.array_split(each.features, max(int(each.duration // 10), 1)))
    }
    durations = np.array([len(piece) * front_end.frame_seconds for piece in clips.values()])
    strong = np.ones(len(clips), bool)
    return detector.score_split(
        Split((*clips,), (*clips.values(),), durations, event_table(), strong, front_end)
    )


def reported(detector: Detector, paths: Sequence[Path]) -> dict[str, Any]:
    """How many clips there are, how many get any event, and how many get each class."""
    scores = score_clips(detector, paths)
    events = decode(scores, detector.decoding).drop_duplicates(["filename", "event_label"])
    return {
        "clips": len(scores.filenames),
        "with_events": events["filename"].nunique(),
        "named": dict(Counter(events["event_label"]).most_common()),
    }


def other_sounds(split: str) -> dict[str, list[Path]]:
    """The everyday sounds of a split, by kind."""
    kinds: dict[str, list[Path]] = defaultdict(list)
    for pack in everyday_sounds.PACKS:
        if pack.split == split:
            kinds[pack.kind] += everyday_sounds.recordings(pack)
    return kinds


def street_clips() -> dict[str, list[Path]]:
    """Whatever the data folder has of UrbanSound8K, by class."""
    clips = defaultdict(list)
    for path in files_under(data_folder() / "urbansound8k"):
        if path.suffix in AUDIO_SUFFIXES:
            clips[STREET_CLASSES[int(path.name.split("-")[1])]].append(path)
    return dict(sorted(clips.items()))


def measure(detector: Detector) -> dict[str, Any]:
    """The figures of the model card, all from test data."""
    groups = {"everyday": other_sounds("test"), "urbansound8k": street_clips()}
    return audit(detector, "test") | {
        name: {kind: reported(detector, paths) for kind, paths in kinds.items()}
        for name, kinds in groups.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        if not (folder / "record.json").exists():
            train("compact", dataset(), recipe=RECIPE, out=folder)
        write_text(folder / "audit.json", json.dumps(measure(Detector.load(folder)), indent=1) + "\n")
    except InputError as error:
        sys.exit(str(error))
    print(f"The detector and its audit.json are in {folder}")
