"""Finding an event's edges where something changes fastest, and not where a score crosses a threshold."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from rescaps_lib.annotations.events import seconds_to_frames
from rescaps_lib.decoding import LONGEST_STEP_SECONDS
from rescaps_lib.support.errors import InputError

PEAK_OVER_VALLEY = 3  # two peaks are two events if the score between them falls by this factor
FAINTEST_SCORE = 1e-3  # ripples below this are no peaks


def check_edge_seconds(seconds: float) -> None:
    if not 0 <= seconds <= LONGEST_STEP_SECONDS:
        raise InputError(f"edge_seconds must be from 0 to {LONGEST_STEP_SECONDS}, not {seconds}.")


def rises(values: NDArray[np.floating], reach: int) -> NDArray[np.float64]:
    """At each boundary of some frames, the mean of the ``reach`` frames after it, less that of those before.

    The first and last ``reach`` frames are only context, so the result is shorter by twice that, less one.
    """
    sums = np.insert(np.cumsum(values, axis=0, dtype=float), 0, 0, axis=0)
    return (sums[2 * reach :] - 2 * sums[reach:-reach] + sums[: -2 * reach]) / reach


def with_edges(frames: NDArray[np.float32], frame_seconds: float, edge_seconds: float) -> NDArray[np.float32]:
    """Turn each hill in ``(frames, classes)`` scores into a box, so that no threshold moves its edges.

    A box runs from the hill's steepest rise to its steepest fall, each measured over ``edge_seconds`` on
    either side, and has the mean of its frames. So has each stretch between two boxes. This follows the
    sound event bounding boxes of Ebbers et al. 2024. With 0 seconds, the scores stay as they are.
    """
    check_edge_seconds(edge_seconds)
    if not edge_seconds:
        return frames
    reach = max(seconds_to_frames(edge_seconds, frame_seconds), 1)
    steepness = rises(np.pad(frames, ((reach, reach), (0, 0))), reach)
    hills = uniform_filter1d(frames, reach | 1, axis=0, mode="nearest")
    boxes = np.empty_like(frames)
    for k in range(frames.shape[1]):
        edges = _edges(hills[:, k], steepness[:, k])
        lengths = np.diff(edges)
        boxes[:, k] = np.repeat(np.add.reduceat(frames[:, k], edges[:-1], dtype=float) / lengths, lengths)
    return boxes


def _edges(hills: NDArray[np.floating], steepness: NDArray[np.floating]) -> NDArray[np.intp]:
    """The boundaries of one class's boxes, with the first and the last of the recording."""
    from scipy.signal import find_peaks  # slow to import, and most detectors have no use for it

    heights = np.log(np.r_[0, hills, 0] + FAINTEST_SCORE, dtype=float)
    heights += np.linspace(0, 1e-9, len(heights))  # of two equal peaks, neither would count as the lesser
    peaks = find_peaks(heights, prominence=np.log(PEAK_OVER_VALLEY))[0] - 1
    valleys = [a + hills[a:b].argmin() for a, b in pairwise(peaks)]
    edges: list[Any] = [0, len(hills)]
    for before, peak, after in zip([0, *valleys], peaks, [*valleys, len(hills)], strict=False):
        edges.append(before + steepness[before : peak + 1].argmax())
        edges.append(peak + 1 + steepness[peak + 1 : after + 1].argmin())
    return np.unique(edges)
