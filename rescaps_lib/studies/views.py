"""What a study keeps of a run: hits, false alarms and misses for each test recording and class.

Tables, intervals and verdicts are computed from these counts, so they need neither data nor Keras.
"""

from collections.abc import Sequence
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
from rescaps_lib.metrics.tuning import THRESHOLDS, best_decoding, best_tagging
from rescaps_lib.support.files import replacing

View = tuple[Counts, Counts]  # of tags, and of segments
TABLE_4_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)


def view(scores: Scores, split: Split, tag_thresholds: Sequence[float], decoding: Decoding) -> View:
    """The counts of some scores at one τ₁ and one decoding."""
    true = to_tags(split.labels, scores.filenames, scores.classes)
    return tag_counts(tag(scores.clips, tag_thresholds), true), segment_counts(scores, split.labels, decoding)


def only(whole: View, chosen: NDArray[np.bool_]) -> View:
    """The counts of some of a view's recordings."""
    tags, segments = (unpack(pack(counts)[chosen]) for counts in whole)
    return tags, segments


def standard_views(
    validation: Scores, test: Scores, dataset: Dataset, tag_thresholds: Sequence[float], decoding: Decoding
) -> dict[str, View]:
    """The test split as the recipe decodes it, as validation would, and as systems that learn nothing do."""
    tuned_tags = best_tagging(validation, dataset.validation)
    found = {
        "recipe": view(test, dataset.test, tag_thresholds, decoding),
        "tuned": view(test, dataset.test, tuned_tags, best_decoding(validation, dataset.validation)),
    }
    for threshold in TABLE_4_THRESHOLDS:
        found[f"τ₂ {threshold}"] = view(
            test, dataset.test, tuned_tags, replace(decoding, threshold=threshold)
        )

    true = to_tags(dataset.test.labels, test.filenames, test.classes)
    constant = {"everything": np.ones_like(true), "stretched": true}
    if "car" in test.classes:
        constant["car"] = np.ones_like(true) & (np.array(test.classes) == "car")
    for name, tags in constant.items():
        clips = tags.astype(np.float32)
        frames = tuple(
            np.broadcast_to(clip, like.shape) for clip, like in zip(clips, test.frames, strict=True)
        )
        found[name] = view(replace(test, frames=frames, clips=clips), dataset.test, [0.5], Decoding())
    return found


def views_picked_on_test(epochs: Sequence[Scores], chosen: int, split: Split) -> dict[str, View]:
    """What the test fold would give if it picked the epoch, τ₂ or both. Only ``protocol`` reads these.

    ``epochs`` are the test scores after each epoch, and ``chosen`` is the index that validation picked.
    """
    errors = np.array(
        [segment_counts(one, split.labels, Decoding(), THRESHOLDS).error_rate for one in epochs]
    )
    half = int(np.flatnonzero(THRESHOLDS == 0.5)[0])
    picks: dict[str, tuple[Any, ...]] = {
        "test epoch": (errors[:, half].argmin(), half),
        "test threshold": (chosen, errors[chosen].argmin()),
        "test both": np.unravel_index(errors.argmin(), errors.shape),
    }
    return {
        name: view(epochs[epoch], split, [0.5], Decoding(float(THRESHOLDS[threshold])))
        for name, (epoch, threshold) in picks.items()
    }


def pack(counts: Counts) -> NDArray[np.integer]:
    """One ``(..., recordings, 3 × classes + 1)`` array, which can be stacked, pooled and resampled."""
    return np.concatenate(
        [counts.hits, counts.false_alarms, counts.misses, counts.substitutions[..., None]], -1
    )


def unpack(packed: NDArray[np.integer]) -> Counts:
    """The inverse of ``pack``."""
    hits, false_alarms, misses = np.split(packed[..., :-1], 3, axis=-1)
    return Counts(hits, false_alarms, misses, packed[..., -1])


def save(path: Path, found: dict[str, View], figures: dict[str, float]) -> None:
    """Write a ``(2, recordings, 3 × classes + 1)`` array for each view, and a number for each figure."""
    arrays = {name: np.stack([pack(counts) for counts in pair]) for name, pair in found.items()}
    small = {
        name: np.asfortranarray(array, np.min_scalar_type(array.max())) for name, array in arrays.items()
    }
    with replacing(path) as scratch:
        np.savez_compressed(scratch, **small, **figures)  # type: ignore[arg-type]
