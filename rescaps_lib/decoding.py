"""From scores to tags and events: τ₁, τ₂, median filters, gap filling and short-run removal."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from rescaps_lib.annotations.events import event_rows, event_table, seconds_to_frames
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.support.errors import InputError

LONGEST_STEP_SECONDS = 600


@dataclass(frozen=True)
class Decoding:
    """How frame scores become events. The steps run in the order of the fields.

    Lengths are in seconds, so that one decoding means the same at any frame rate. Zero skips a step.
    """

    threshold: float = 0.5  # τ₂: a frame is active when its score is at least this
    median_seconds: float = 0.0
    fill_gap_seconds: float = 0.0
    drop_run_seconds: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(f"The threshold must be above 0 and at most 1, not {self.threshold}.")
        lengths = (self.median_seconds, self.fill_gap_seconds, self.drop_run_seconds)
        if not all(0 <= seconds <= LONGEST_STEP_SECONDS for seconds in lengths):
            raise InputError(
                f"The lengths of a decoding must be between 0 and {LONGEST_STEP_SECONDS} seconds."
            )


# The paper's "dilation 10, erosion 5", in its frames of 0.332 s.
RESCAPSNET_DECODING = Decoding(threshold=0.4, fill_gap_seconds=3.32, drop_run_seconds=1.66)


# Each step works along the first axis. It takes booleans, or unsigned "levels" that count how many
# thresholds each score reaches: then one call does the step for all of those thresholds.
Active = NDArray[Any]


def median_filter(active: Active, length: int) -> Active:
    """A majority vote over ``length`` frames (made odd). The first and last frames repeat outwards."""
    if length <= 1:
        return active
    half = length // 2
    padded = np.moveaxis(_pad(active, half, "edge"), 0, -1)
    # SciPy's median is many times as quick on a single row, so the classes are laid end to end.
    medians = ndimage.median_filter(padded.ravel(), 2 * half + 1).reshape(padded.shape)
    return np.moveaxis(medians, -1, 0)[half:-half]


def drop_short_runs(active: Active, longest: int) -> Active:
    """Remove each run of at most ``longest`` active frames: an erosion, then a dilation."""
    if not longest:
        return active
    return ndimage.grey_opening(active, _along_frames(active, longest + 1), mode="constant")


def fill_gaps(active: Active, longest: int) -> Active:
    """Fill each gap of at most ``longest`` frames between active frames: a dilation, then an erosion."""
    if not longest:
        return active
    padded = _pad(active, longest, "constant")  # so that the silence at each end is too long to fill
    return ndimage.grey_closing(padded, _along_frames(active, longest + 1))[longest:-longest]


def _pad(active: Active, frames: int, mode: Any) -> Active:
    return np.pad(active, [(frames, frames)] + [(0, 0)] * (active.ndim - 1), mode)


def _along_frames(active: Active, length: int) -> tuple[int, ...]:
    return (length,) + (1,) * (active.ndim - 1)


def smooth(active: Active, decoding: Decoding, frame_seconds: float) -> Active:
    """Every step after the threshold, on an array with frames on its first axis."""
    active = median_filter(active, seconds_to_frames(decoding.median_seconds, frame_seconds))
    active = fill_gaps(active, seconds_to_frames(decoding.fill_gap_seconds, frame_seconds))
    return drop_short_runs(active, seconds_to_frames(decoding.drop_run_seconds, frame_seconds))


def decode(scores: Scores, decoding: Decoding) -> pd.DataFrame:
    """Turn a detector's frame ``scores`` into events, by the steps of ``decoding``.

    Returns
    -------
    pandas.DataFrame
        The event table of all the recordings.
    """
    rows = []
    for filename, frames, duration in zip(scores.filenames, scores.frames, scores.durations, strict=True):
        active = smooth(frames >= np.float32(decoding.threshold), decoding, scores.frame_seconds)
        rows += event_rows(active, scores.classes, scores.frame_seconds, filename, duration)
    return event_table(rows)


def tag(clip_scores: NDArray[np.float32], thresholds: ArrayLike, floor: float = 0.0) -> NDArray[np.bool_]:
    """Tag ``(clips, classes)`` scores at τ₁. If no class fires, the top one does if it passes ``floor``."""
    tags = clip_scores >= np.asarray(thresholds, np.float32)
    is_top = np.arange(clip_scores.shape[1]) == clip_scores.argmax(axis=1, keepdims=True)
    return tags | (is_top & (clip_scores > floor) & ~tags.any(axis=1, keepdims=True))


def best_tag_thresholds(clip_scores: NDArray[np.float32], true_tags: NDArray[np.bool_]) -> tuple[float, ...]:
    """τ₁ for each class: the threshold in [0.1, 0.9] with the best F. A class with no clips gets 0.5."""
    candidates = np.arange(10, 91) / 100
    fired = clip_scores >= candidates.astype(np.float32)[:, None, None]
    f = 2 * (fired & true_tags).sum(axis=1) / np.maximum(fired.sum(axis=1) + true_tags.sum(axis=0), 1)
    ties = (candidates[column == column.max()] for column in f.T)
    return tuple(float(tied[len(tied) // 2]) for tied in ties)
