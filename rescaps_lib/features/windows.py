"""A model sees windows of one length. This cuts recordings into them, and joins the scores again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def repeat_to(length: int, frames: NDArray[Any]) -> NDArray[Any]:
    """Fill a window by looping a short recording. Unlike any constant, that is a sound a model knows."""
    return frames if len(frames) == length else frames[np.arange(length) % len(frames)]


def cut(
    blocks: Iterable[NDArray[Any]], length: int, hop: int, stride: int = 1
) -> Iterator[tuple[int, NDArray[Any]]]:
    """Yield ``(first frame, frames)`` for windows that cover a recording, which arrives in blocks.

    The last window is moved back to end with the recording. Every window starts on a multiple of
    ``stride``, so the last may be short by less than that. A short recording is one short window.
    """
    held: NDArray[Any] | None = None  # the frames from ``held_from`` on
    held_from = start = covered = 0
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while start + length <= held_from + len(held):
            held, held_from = held[start - held_from :], start
            yield start, held[:length]
            start, covered = start + hop, start + length
    if held is not None and covered < (end := held_from + len(held)):
        start = max(-((length - end) // stride) * stride, 0)
        yield start, held[start - held_from :]


def cross_fade(starts: Sequence[int], pieces: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Join overlapping ``(frames, classes)`` scores. A frame counts for less near its window's edge."""
    if len(pieces) == 1:
        return pieces[0]
    total = np.zeros((starts[-1] + len(pieces[-1]), pieces[0].shape[1]), np.float32)
    weight = np.zeros((len(total), 1), np.float32)
    for start, piece in zip(starts, pieces, strict=True):
        rising = np.arange(1, len(piece) + 1, dtype=np.float32)[:, None]
        taper = np.minimum(rising, rising[::-1])
        total[start : start + len(piece)] += taper * piece
        weight[start : start + len(piece)] += taper
    return total / weight
