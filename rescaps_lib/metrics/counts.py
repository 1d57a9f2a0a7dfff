"""Hits, false alarms and misses, and a quick way to count them at many thresholds.

The counts equal ``sed_eval``'s. They serve threshold searches, learning curves and sliders.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rescaps_lib.annotations.events import frames_to_seconds, timed
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import Decoding, smooth

CLIPS_AND_CLASSES = (-2, -1)


@dataclass(frozen=True)
class Counts:
    """What a system got right and wrong. Each measure keeps any leading axes, such as thresholds."""

    hits: NDArray[np.integer]  # (..., clips, classes)
    false_alarms: NDArray[np.integer]  # (..., clips, classes)
    misses: NDArray[np.integer]  # (..., clips, classes)
    substitutions: NDArray[np.integer]  # (..., clips): a miss and a false alarm at once are one error

    @property
    def precision(self) -> Any:
        """The share of detections that are right; 0 when there are none."""
        hits, false_alarms, _ = self._totals(CLIPS_AND_CLASSES)
        return _ratio(hits, hits + false_alarms, undefined=0)

    @property
    def recall(self) -> Any:
        """The share of the reference that is found; 0 when it is empty."""
        hits, _, misses = self._totals(CLIPS_AND_CLASSES)
        return _ratio(hits, hits + misses, undefined=0)

    @property
    def f(self) -> Any:
        """The F-score of all classes together; 0 when there are no hits."""
        return _f(*self._totals(CLIPS_AND_CLASSES), undefined=0)

    @property
    def error_rate(self) -> Any:
        """Substitutions, deletions and insertions over the size of the reference; NaN when it is empty."""
        hits, false_alarms, misses = self._totals(CLIPS_AND_CLASSES)
        return _ratio(false_alarms + misses - self.substitutions.sum(axis=-1), hits + misses)

    @property
    def class_f(self) -> NDArray[np.float64]:
        """``(..., classes)``: 0 for a class that is never predicted, NaN for one that neither side has."""
        return _f(*self._totals(-2), undefined=np.nan)

    @property
    def class_error_rate(self) -> NDArray[np.float64]:
        """``(..., classes)``: NaN for a class that the reference lacks."""
        hits, false_alarms, misses = self._totals(-2)
        return _ratio(false_alarms + misses, hits + misses)

    @property
    def macro_f(self) -> Any:
        """The mean F-score of the classes that occur in the reference or the estimate."""
        class_f = self.class_f
        return _ratio(np.nansum(class_f, axis=-1), np.isfinite(class_f).sum(axis=-1), undefined=0)

    def _totals(self, axis: int | tuple[int, int]) -> tuple[Any, Any, Any]:
        return self.hits.sum(axis), self.false_alarms.sum(axis), self.misses.sum(axis)


def _ratio(above: Any, below: Any, undefined: float = np.nan) -> Any:
    return np.where(below > 0, above / np.maximum(below, 1), undefined)[()]


def _f(hits: Any, false_alarms: Any, misses: Any, undefined: float) -> Any:
    return _ratio(2 * hits, 2 * hits + false_alarms + misses, undefined)


def tag_counts(predicted: NDArray[np.bool_], true: NDArray[np.bool_]) -> Counts:
    """Compare ``(..., clips, classes)`` tags."""
    hits, false_alarms, misses = (
        tags.astype(np.int32) for tags in (predicted & true, predicted & ~true, ~predicted & true)
    )
    return Counts(hits, false_alarms, misses, np.minimum(false_alarms.sum(axis=-1), misses.sum(axis=-1)))


def segment_counts(
    scores: Scores, reference: pd.DataFrame, decoding: Decoding, thresholds: ArrayLike | None = None
) -> Counts:
    """Count the one-second segments of each whole recording, as if it had been decoded and scored.

    Parameters
    ----------
    scores
        The recordings and classes to count. The reference's other rows are left out.
    reference
        An event table, with exactly the file names of ``scores``.
    decoding
        How scores become events.
    thresholds
        Values of τ₂ to try in place of the decoding's own. They become the first axis of the counts.
    """
    tried = np.asarray([decoding.threshold] if thresholds is None else thresholds, np.float32)
    # A score's level is how many thresholds it reaches. Smoothing the levels once gives the same
    # result as smoothing at each threshold, so 99 thresholds cost little more than one.
    ladder, rungs = np.unique(tried, return_inverse=True)
    level_type = np.min_scalar_type(len(ladder))
    rungs = rungs.astype(level_type)[:, None, None, None]
    lengths = np.ceil(scores.durations).astype(int)
    starts = np.cumsum(lengths) - lengths
    all_true = _true_segments(scores, reference, starts, lengths)

    hits, false_alarms, misses = np.zeros((3, len(tried), len(lengths), len(scores.classes)), np.int32)
    substitutions = np.zeros(hits.shape[:-1], np.int32)
    for (_, duration), clips in _clips_of_equal_length(scores).items():
        frames = np.stack([scores.frames[clip] for clip in clips], axis=1)
        levels = np.searchsorted(ladder, frames, side="right").astype(level_type)
        levels = _pool_segments(
            smooth(levels, decoding, scores.frame_seconds), scores.frame_seconds, duration
        )
        true = all_true[np.arange(len(levels))[:, None] + starts[clips]]
        # As (segments, classes, clips): NumPy sums fastest when the longest axis is the last.
        levels, true = (np.ascontiguousarray(array.swapaxes(1, 2)) for array in (levels, true))
        predicted = levels > rungs
        hit = predicted & true
        n_hits = hit.sum(axis=1, dtype=np.int32).swapaxes(1, 2)
        hits[:, clips] = n_hits
        false_alarms[:, clips] = predicted.sum(axis=1, dtype=np.int32).swapaxes(1, 2) - n_hits
        misses[:, clips] = true.sum(axis=0, dtype=np.int32).T - n_hits
        paired = np.minimum(predicted.sum(axis=2, dtype=np.int32), true.sum(axis=1, dtype=np.int32))
        substitutions[:, clips] = paired.sum(axis=1) - n_hits.sum(axis=2)
    kept = 0 if thresholds is None else slice(None)
    return Counts(hits[kept], false_alarms[kept], misses[kept], substitutions[kept])


def _clips_of_equal_length(scores: Scores) -> dict[tuple[int, float], list[int]]:
    groups = defaultdict(list)
    for clip, (frames, duration) in enumerate(zip(scores.frames, scores.durations, strict=True)):
        groups[len(frames), duration].append(clip)
    return groups


def _pool_segments(levels: NDArray[Any], frame_seconds: float, duration: float) -> NDArray[Any]:
    """The highest level among the frames that touch each second, along the first axis."""
    edges = frames_to_seconds(np.arange(len(levels) + 1), frame_seconds)
    seconds = np.arange(np.ceil(duration))[:, None]
    first = np.searchsorted(edges, seconds, side="right") - 1
    last = np.searchsorted(edges, np.minimum(seconds + 1, duration)) - 1
    touching = np.minimum(first + np.arange((last - first).max(initial=0) + 1), last)
    silence = np.zeros((1, *levels.shape[1:]), levels.dtype)  # for any time after the last frame
    return np.concatenate([levels, silence])[touching].max(axis=1)


def _true_segments(
    scores: Scores, reference: pd.DataFrame, starts: NDArray[np.integer], lengths: NDArray[np.integer]
) -> NDArray[np.bool_]:
    """The reference as ``(segments, classes)``, with the recordings end to end."""
    events = timed(reference)
    clip = pd.Index(scores.filenames).get_indexer(events["filename"])
    column = pd.Index(scores.classes).get_indexer(events["event_label"])
    spans = np.stack([np.floor(events["onset"]), np.ceil(events["offset"])])
    known = (clip >= 0) & (column >= 0) & (spans[1] > spans[0])
    clip, column = clip[known], column[known]
    first, after = starts[clip] + spans[:, known].clip(0, lengths[clip]).astype(int)
    changes = np.zeros((lengths.sum() + 1, len(scores.classes)), np.int32)
    np.add.at(changes, (first, column), 1)
    np.add.at(changes, (after, column), -1)
    return changes.cumsum(axis=0)[:-1] > 0
