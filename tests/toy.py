"""A data set that a small model learns in a second: each class lights up a band of its own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rescaps_lib.annotations.events import event_table, with_empty_clips
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.features import FrontEnd
from rescaps_lib.recipes import Recipe
from rescaps_lib.training import train

# An MLP that learned ``synthetic``, saved in format version 1. Never rewrite it: it stands for users' runs.
RUN_V1 = Path(__file__).parent / "data" / "run-v1"
FRONT_END = FrontEnd(16_000, 4000, 4000, 4000, n_mels=8)  # four frames a second
FRAMES = 16
CLASSES = ("dog, big", "NA", "süß")
RECIPE = Recipe(epochs=3, batch_size=8, learning_rate=0.01, members=2, decoding=None)


def toy_split(name, clips, classes=CLASSES, bands=8):
    """Clips of 4 s, in which each class sounds for one whole second or not at all."""
    rng = np.random.default_rng(list(name.encode()))
    features = rng.normal(size=(clips, FRAMES, bands))
    filenames, rows = tuple(f"{name} {clip}.wav" for clip in range(clips)), []
    for clip, k in zip(*np.nonzero(rng.random((clips, len(classes))) < 0.5), strict=True):
        onset = rng.integers(4)
        features[clip, 4 * onset : 4 * onset + 4, k] += 6
        rows.append((filenames[clip], onset, onset + 1, classes[k]))
    labels = with_empty_clips(event_table(rows), filenames)
    return Split(filenames, features.astype(np.float16), np.full(clips, 4.0), labels, np.ones(clips, bool))


def toy_dataset(classes=CLASSES, bands=8):
    splits = [toy_split(*size, classes, bands) for size in (("train", 96), ("validation", 16), ("test", 16))]
    return Dataset(
        "toy", classes, replace(FRONT_END, n_mels=bands), *splits, digest="toy", supervision="strong"
    )


def without_times(split, every=1):
    """The split with only tags for every ``every``-th recording."""
    strong = np.arange(len(split.filenames)) % every != 0
    labels = split.labels.copy()
    labels.loc[labels["filename"].isin(np.array(split.filenames)[~strong]), ["onset", "offset"]] = np.nan
    return replace(split, labels=labels, strong=strong)


def train_toy(dataset=None, **changes):
    settings = {"recipe": RECIPE, "options": {"frames": FRAMES}, "precision": "float32", "progress": False}
    return train("mlp", dataset or toy_dataset(), **settings | changes)


def contents(folder):
    return {path.name: path.is_dir() or path.read_bytes() for path in folder.iterdir()}


def assert_same_run(run, other):
    """Everything but the timings is equal, bit for bit."""
    assert run.history.drop(columns="train_seconds").equals(other.history.drop(columns="train_seconds"))
    assert contents(run.folder).keys() == contents(other.folder).keys()
    assert run.record | {"code_version": ""} == other.record | {"code_version": ""}
    for name in ("weights.npz", "detector.json", "validation_scores.npz", "test_scores.npz"):
        assert (run.folder / name).read_bytes() == (other.folder / name).read_bytes(), name
