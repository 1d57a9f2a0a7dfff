"""The event table, and the only code that converts between frames and seconds.

An event table is a pandas frame with the columns ``filename, onset, offset, event_label``.
A row without times is a tag (a weak label). A row with only a file name is a clip with no events.
Frame ``i`` covers the seconds from ``i * frame_seconds`` up to ``(i + 1) * frame_seconds``.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

COLUMN_TYPES = {"filename": object, "onset": float, "offset": float, "event_label": object}
COLUMNS = list(COLUMN_TYPES)


def event_table(rows: Iterable[Sequence[Any]] = ()) -> pd.DataFrame:
    """Make an event table from ``(filename, onset, offset, event_label)`` rows. ``None`` is a blank.

    Examples
    --------
    >>> len(event_table([("a.wav", 1.0, 2.5, "dog"), ("b.wav", None, None, "rain")]))
    2
    """
    return pd.DataFrame(list(rows), columns=COLUMNS, dtype=object).astype(COLUMN_TYPES)


def timed(events: pd.DataFrame) -> pd.DataFrame:
    """The rows that are events: neither tags nor empty clips."""
    return events.dropna(subset=["onset", "offset", "event_label"])


def with_empty_clips(events: pd.DataFrame, filenames: Iterable[str]) -> pd.DataFrame:
    """Add a row for each recording that has none, to say that it was heard and held nothing."""
    present = set(events["filename"])
    empty = [(name, None, None, None) for name in filenames if name not in present]
    return event_table([*events[COLUMNS].itertuples(index=False), *empty])


def frames_to_seconds(frames: ArrayLike, frame_seconds: float) -> NDArray[np.float64]:
    """When each frame starts, to the microsecond: 100 * 0.07 must not come out above 7."""
    return np.round(np.asarray(frames) * frame_seconds, 6)


def frame_edges(n_frames: int, frame_seconds: float, duration: float) -> NDArray[np.float64]:
    """The start of each frame that lies within a recording, then the end of the last one."""
    return np.unique(np.minimum(frames_to_seconds(np.arange(n_frames + 1), frame_seconds), duration))


def seconds_to_frames(seconds: float, frame_seconds: float) -> int:
    """The whole number of frames that is nearest to a length of time."""
    return round(seconds / frame_seconds)


def to_frames(
    events: pd.DataFrame, classes: Sequence[str], n_frames: int, frame_seconds: float
) -> NDArray[np.bool_]:
    """Mark every frame that one recording's events touch. Returns ``(n_frames, classes)``."""
    edges = frames_to_seconds(np.arange(n_frames + 1), frame_seconds)
    column = {label: k for k, label in enumerate(classes)}
    active = np.zeros((n_frames, len(classes)), bool)
    for onset, offset, label in zip(events["onset"], events["offset"], events["event_label"], strict=True):
        if label in column and offset >= onset:  # false for a tag, whose times are NaN
            first = max(int(np.searchsorted(edges, onset, side="right")) - 1, 0)
            active[first : np.searchsorted(edges, offset), column[label]] = True
    return active


def runs(active: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The first frame, the frame after the last, and the column of each run in ``(frames, columns)``."""
    column, edge = np.nonzero(np.diff(active.T, prepend=False, append=False))
    return edge[::2], edge[1::2], column[::2]


def event_rows(
    active: NDArray[np.bool_], classes: Sequence[str], frame_seconds: float, filename: str, duration: float
) -> list[tuple[str, float, float, str]]:
    """The inverse of :func:`to_frames`: a row for each run of active frames, in order of onset."""
    first, after, column = runs(active)
    onsets = frames_to_seconds(first, frame_seconds)
    offsets = np.minimum(frames_to_seconds(after, frame_seconds), duration)
    return [
        (filename, float(onsets[i]), float(offsets[i]), classes[column[i]])
        for i in np.argsort(first, kind="stable")
        if offsets[i] > onsets[i]
    ]


def to_tags(events: pd.DataFrame, filenames: Sequence[str], classes: Sequence[str]) -> NDArray[np.bool_]:
    """Which classes occur in which recording. Returns ``(filenames, classes)``."""
    row = pd.Index(filenames).get_indexer(events["filename"])
    column = pd.Index(classes).get_indexer(events["event_label"])
    known = (row >= 0) & (column >= 0)
    tags = np.zeros((len(filenames), len(classes)), bool)
    tags[row[known], column[known]] = True
    return tags
