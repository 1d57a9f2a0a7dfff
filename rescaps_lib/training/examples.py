"""From a split to the windows, targets and batches that training consumes."""

from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.annotations.events import timed, to_frames, to_tags
from rescaps_lib.datasets.base import Dataset, Supervision
from rescaps_lib.features import FrontEnd, windows
from rescaps_lib.recipes import Recipe

CHUNK = 32  # windows at a time in float32, so that a large data set stays in float16


class Examples(NamedTuple):
    """Windows with their targets. Indexing every field with the same rows gives a batch."""

    log_mels: NDArray[np.floating]  # (windows, frames, bands)
    tags: NDArray[np.bool_]  # (windows, classes)
    frames: NDArray[np.bool_]  # (windows, output frames, classes)
    strong: NDArray[np.bool_]  # (windows,): whether ``frames`` is known


def frame_targets(
    labels: pd.DataFrame,
    filenames: tuple[str, ...],
    lengths: list[int],
    classes: tuple[str, ...],
    frame_seconds: float,
) -> list[NDArray[np.bool_]]:
    """Each recording's events as ``(length, classes)``."""
    events = timed(labels)
    rows_of = defaultdict(list, events.groupby("filename").indices)
    return [
        to_frames(events.iloc[rows_of[name]], classes, length, frame_seconds)
        if name in rows_of
        else np.zeros((length, len(classes)), bool)
        for name, length in zip(filenames, lengths, strict=True)
    ]


def make_examples(
    dataset: Dataset, length: int, stride: int, labels: Supervision, name: str = "train"
) -> Examples:
    """Cut the recordings of the split called ``name`` into windows of ``length`` frames.

    A window's tags are those of its own events where their times may be used, and otherwise its recording's.
    """
    split, classes = getattr(dataset, name), dataset.classes
    is_strong = split.strong & (labels == "strong")
    usable = split.labels[split.labels["filename"].isin(compress(split.filenames, is_strong))]
    lengths = [-(-len(features) // stride) for features in split.features]
    targets = frame_targets(
        usable, split.filenames, lengths, classes, dataset.front_end.frame_seconds * stride
    )
    recording_tags = to_tags(split.labels, split.filenames, classes)
    found = []
    for index, features in enumerate(split.features):
        for start, window in windows.cut([features], length, length, stride):
            log_mels = windows.repeat_to(length, window)
            active = targets[index][(start + np.arange(0, length, stride) % len(window)) // stride]
            window_tags = active.any(axis=0) if is_strong[index] else recording_tags[index]
            found.append((log_mels, window_tags, active, is_strong[index]))
    log_mels, tags, frames, strong = zip(*found, strict=True)
    return Examples(np.stack(log_mels, dtype=np.float16), np.stack(tags), np.stack(frames), np.array(strong))


def band_statistics(log_mels: NDArray[np.floating], front_end: FrontEnd) -> tuple[tuple[float, ...], ...]:
    """The mean and the standard deviation of each band, as the model will see it."""
    sums = np.zeros((2, log_mels.shape[2]))
    for first in range(0, len(log_mels), CHUNK):
        chunk = front_end.level(log_mels[first : first + CHUNK]).astype(np.float64).reshape(-1, sums.shape[1])
        sums += np.einsum("nb->b", chunk), np.einsum("nb,nb->b", chunk, chunk)
    mean, mean_square = sums / (len(log_mels) * log_mels.shape[1])
    deviation = np.sqrt(np.maximum(mean_square - mean**2, 0.01))  # a band may be empty throughout
    return tuple(mean.tolist()), tuple(deviation.tolist())


def draw_batches(
    tags: NDArray[np.bool_], recipe: Recipe, rng: np.random.Generator, *, empty: float = 0
) -> NDArray[np.int32]:
    """One epoch of row numbers, ``(steps, batch size)``.

    Balancing follows Xu et al. 2018: a class of ``n`` clips has the weight ``min(n // 1000 + 1, 5)``.
    Clips with no tag count as one more class, or they would never be drawn. They make up at least the
    share ``empty``.
    """
    steps = max(-(-len(tags) // recipe.batch_size), recipe.fewest_steps)
    drawn = np.zeros(steps * recipe.batch_size, np.int32)
    if recipe.balanced:
        groups = [np.flatnonzero(column) for column in (*tags.T, ~tags.any(axis=1)) if column.any()]
    else:
        groups = [np.arange(len(tags))]
    weights = np.array([min(len(group) // 1000 + 1, 5) for group in groups], float)
    if not tags[groups[-1]].any():
        weights[-1] = max(weights[-1], weights[:-1].sum() * empty / (1 - empty))
    choices = pd.Series(rng.choice(len(groups), len(drawn), p=weights / weights.sum()))
    for choice, places in choices.groupby(choices).indices.items():
        drawn[places] = np.resize(rng.permutation(groups[choice]), len(places))
    return drawn.reshape(steps, recipe.batch_size)
