"""What a study keeps of a run: hits, false alarms and misses for each test recording and class.

A view is one way of decoding a run's scores. Tables, intervals and verdicts are computed from the views'
counts, so they need neither data nor Keras.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rescaps_lib.annotations.events import to_tags
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.decoding import Decoding, tag
from rescaps_lib.metrics.counts import Counts, segment_counts, tag_counts
from rescaps_lib.metrics.tuning import best_decoding, best_tagging
from rescaps_lib.support.files import replacing

View = NDArray[np.integer]  # (tags or segments, recordings, 3 × classes + 1): see ``pack``
TABLE_4_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)


def view(scores: Scores, split: Split, tag_thresholds: Sequence[float], decoding: Decoding) -> View:
    """The counts of some scores at one τ₁ and one decoding."""
    true = to_tags(split.labels, scores.filenames, scores.classes)
    tags = tag_counts(tag(scores.clips, tag_thresholds), true)
    return np.stack([pack(tags), pack(segment_counts(scores, split.labels, decoding))])


def standard_views(
    validation: Scores, test: Scores, dataset: Dataset, tag_thresholds: Sequence[float], decoding: Decoding
) -> dict[str, Any]:
    """The test split as the recipe decodes it, as validation would, and as systems that learn nothing do."""
    tuned_tags, tuned = (
        best_tagging(validation, dataset.validation),
        best_decoding(validation, dataset.validation),
    )
    found = {
        "recipe": view(test, dataset.test, tag_thresholds, decoding),
        "tuned": view(test, dataset.test, tuned_tags, tuned),
        "recipe: τ₂": decoding.threshold,
        "tuned: τ₂": tuned.threshold,
    }
    for tau in TABLE_4_THRESHOLDS:
        found[f"τ₂ {tau}"] = view(test, dataset.test, tuned_tags, replace(decoding, threshold=tau))

    true = to_tags(dataset.test.labels, test.filenames, test.classes)
    constant = {"everything": np.ones_like(true), "stretched": true}
    if "car" in test.classes:
        constant["car"] = np.ones_like(true) & (np.array(test.classes) == "car")
    for name, tags in constant.items():
        clips = tags.astype(np.float32)
        frames = tuple(map(np.broadcast_to, clips, map(np.shape, test.frames)))
        found[name] = view(replace(test, frames=frames, clips=clips), dataset.test, [0.5], Decoding())
    return found


def pack(counts: Counts) -> NDArray[np.integer]:
    """One array, which can be stacked, pooled and resampled."""
    return np.concatenate(
        [counts.hits, counts.false_alarms, counts.misses, counts.substitutions[..., None]], -1
    )


def unpack(packed: NDArray[np.integer]) -> Counts:
    """The inverse of ``pack``."""
    hits, false_alarms, misses = np.split(packed[..., :-1], 3, axis=-1)
    return Counts(hits, false_alarms, misses, packed[..., -1])


def save(path: Path, found: Mapping[str, Any]) -> None:
    """Write a run's views, and the numbers that counts cannot give."""
    with replacing(path) as scratch:
        np.savez_compressed(scratch, **found)


def read(folder: Path, name: str) -> Any:
    """One of a run's views or numbers, or ``None`` if it has no such thing."""
    with np.load(folder / "counts.npz") as stored:
        found = stored.get(name)
    return None if found is None else found.astype(np.int64) if found.ndim else float(found)
