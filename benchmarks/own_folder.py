"""What mixing does for a folder of 15 clips a class. Run it as ``python -m benchmarks.own_folder FOLDER``.

It needs ESC-10 and UrbanSound8K in the data folder, and leaves its recordings in FOLDER.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.__main__ import execute, rescaps
from rescaps_lib import Detector, score, train
from rescaps_lib.annotations.events import event_table, with_empty_clips
from rescaps_lib.audio import read_audio
from rescaps_lib.datasets.base import Supervision
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, SECONDS, trim
from rescaps_lib.datasets.published import esc10
from rescaps_lib.decoding import decode
from rescaps_lib.exports import to_tsv
from rescaps_lib.studies.audit import RATE, steady_noises
from rescaps_lib.support.files import data_folder

Clips = Sequence[tuple[str, Path]]
WAYS: list[tuple[str, Supervision | None]] = [
    ("clips", "weak"),
    ("clips", None),
    ("backgrounds", None),
    ("scenes", None),
]
SEEDS = 2
STREET_CLASSES = ("0", "2", "5", "9")  # air conditioners, children, idling engines and street music


def streets(folds: str) -> list[Path]:
    """One four-second clip of each recording of street noise in some folds of UrbanSound8K."""
    paths = sorted((data_folder() / "urbansound8k").glob(f"audio/fold[{folds}]/*"))
    noises = [path for path in paths if path.name.split("-")[1] in STREET_CLASSES]
    return list(
        {path.name.split("-")[0]: path for path in noises if soundfile.info(path).duration > 3.9}.values()
    )


def write_scenes(
    folder: Path, clips: Clips, noises: Sequence[Path], count: int, decibels: tuple[int, int]
) -> pd.DataFrame:
    """Lay each clip in turn over a looped noise. This is independent of the library's varied scenes."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, rows = np.random.default_rng(0), []
    sounds = [(label, trim(read_audio(path, SAMPLE_RATE))) for label, path in clips]
    for number in range(count):
        label, sound = sounds[number % len(sounds)]
        mix = np.resize(
            read_audio(noises[int(rng.integers(len(noises)))], SAMPLE_RATE), SECONDS * SAMPLE_RATE
        )
        mix, start = (mix - mix.mean()) / mix.std(), rng.integers(len(mix) - len(sound))
        mix[start : start + len(sound)] += sound * 10 ** (rng.uniform(*decibels) / 20)
        soundfile.write(path := folder / f"{number}.wav", mix * min(0.02, 1 / np.abs(mix).max()), SAMPLE_RATE)
        rows.append((str(path), start / SAMPLE_RATE, (start + len(sound)) / SAMPLE_RATE, label))
    (folder / "labels.tsv").write_text(to_tsv(event_table(rows)))
    return event_table(rows)


def judge(detector: Detector, street: pd.DataFrame, unseen: Clips) -> dict[str, float]:
    """Segment F in the street, tagging of whole clips, and how many empty rooms get an event."""
    found = with_empty_clips(detector.detect(*street["filename"]), street["filename"])
    names = [str(path) for _, path in unseen]
    tags = with_empty_clips(pd.concat([detector.tags(detector.score_file(name)) for name in names]), names)
    true = event_table((str(path), None, None, label) for label, path in unseen)
    rooms = [decode(detector.score_audio(noise, RATE), detector.decoding) for _, noise in steady_noises()]
    return {
        "segment F in a street": score(street, found, classes=detector.classes).overall["segment_f"],
        "tagging F": score(true, tags, classes=detector.classes).overall["tagging_f"],
        f"of {len(rooms)} empty rooms": sum(not events.empty for events in rooms),
    }


def prepare(root: Path, split: str, known: Sequence[Path], new: Sequence[Path]) -> tuple[pd.DataFrame, Clips]:
    """Write the three folders to train on. Returns the labels of the scenes to test on, and their clips."""
    groups = esc10.recordings()
    clips = [
        (label, path) for (part, label), paths in groups.items() if part == "train" for path in paths[:15]
    ]
    unseen = [(label, path) for (part, label), paths in groups.items() if part == split for path in paths]
    for folder, files in [("clips", clips), ("backgrounds", [*clips, *(("background", p) for p in known)])]:
        for label, path in files:
            (root / folder / label).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, root / folder / label / path.name)
    write_scenes(root / "scenes", clips, known, 600, (0, 20))
    return write_scenes(root / "street", unseen, new, 240, (6, 6)), unseen


def command_seconds(folder: Path, *options: str) -> float:
    """How long ``rescaps train`` takes as a whole process, with nothing cached."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RESCAPS_CACHE"] = scratch
        return execute(
            rescaps("train", "compact", "--data", str(folder), "--out", f"{scratch}/run", *options)
        )[1]


if __name__ == "__main__":
    root = Path(sys.argv[1]).absolute()
    street, unseen = prepare(root, "test", streets("12"), streets("3"))
    for folder, labels in WAYS:
        runs = (
            train("compact", root / folder, labels=labels, seed=seed, progress=False) for seed in range(SEEDS)
        )
        table = pd.DataFrame(judge(run.detector, street, unseen) for run in runs).T.rename_axis(
            columns="seed"
        )
        print(folder, labels or "", table.assign(mean=table.mean(axis=1)).round(3), sep="\n", flush=True)
    for options in (["--labels", "weak"], []):
        print("rescaps train", *options, f"takes {command_seconds(root / 'clips', *options):.0f} s")
