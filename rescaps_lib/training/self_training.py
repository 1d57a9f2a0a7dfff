"""Times for a data set that has tags alone: a teacher marks where it hears each tag, for a student."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from rescaps_lib.annotations.events import event_rows, event_table, runs, seconds_to_frames, to_tags
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.decoding import fill_gaps
from rescaps_lib.detector import Detector
from rescaps_lib.edges import rises
from rescaps_lib.support.errors import InputError

# Tags teach a model to mark only the plainest frames, so a faint score counts. But an encoder lets a faint
# score leak into the silence round a sound, so it counts only where something is heard.
FAINT_SHARE, CLEAR_SHARE = 0.003, 0.5  # of a class's highest score in the recording
HEARD_DECIBELS = 6
CHANGE_SECONDS = 0.32  # on each side of a change in the sound
FURTHEST_MOVE_SECONDS = 0.5


def self_labelled(dataset: Dataset, teacher: Detector, *, pause_seconds: float = 2.0) -> Dataset:
    """A data set whose training events are those that a teacher finds for the recordings' tags.

    A tag's events are where its score is at least half of its peak in that recording, or 0.3% of it where
    the sound is 6 dB above the recording's background. Each onset then moves to the sharpest rise of the
    log-mels within half a second, and each offset to their sharpest fall. No true time of the training
    split is read or kept. The other splits stay as they are.

    Parameters
    ----------
    dataset
        From ``load_dataset``.
    teacher
        A detector with the data set's classes and front end.
    pause_seconds
        A pause of up to this length is part of an event.

    Returns
    -------
    Dataset
        With strong labels, to train any model on.

    Examples
    --------
    >>> student = train("compact", self_labelled(data, teacher.detector))  # doctest: +SKIP
    """
    if teacher.classes != dataset.classes:
        raise InputError("The teacher must know the data set's classes, in the same order.")
    split, front_end, step = dataset.train, dataset.front_end, dataset.front_end.frame_seconds
    scores, tags = teacher.score_split(split), to_tags(split.labels, split.filenames, dataset.classes)
    rows = []
    for index, (name, features) in enumerate(zip(split.filenames, split.features, strict=True)):
        frames = scores.frames[index].repeat(teacher.network.stride, axis=0)[: len(features)]
        log_mels, _ = front_end.apart(front_end.level(features))
        decibels = log_mels.astype(np.float32) / front_end.decibel
        share = np.where(is_heard(decibels), FAINT_SHARE, CLEAR_SHARE)[:, None]
        active = (frames >= share * frames.max(axis=0)) & tags[index]
        active = snapped(fill_gaps(active, seconds_to_frames(pause_seconds, step)), decibels, step)
        rows += event_rows(active, dataset.classes, step, name, split.durations[index])
    train = replace(split, labels=event_table(rows), strong=np.ones_like(split.strong))
    return replace(dataset, train=train, supervision="strong")


def is_heard(decibels: NDArray[np.floating]) -> NDArray[np.bool_]:
    """The frames in which some tenth of the bands stands out from the recording's quietest moments."""
    above = decibels - np.percentile(decibels, 10, axis=0)
    return uniform_filter1d(above, max(above.shape[1] // 10, 1), axis=1).max(axis=1) > HEARD_DECIBELS


def snapped(active: NDArray[np.bool_], log_mels: NDArray[np.floating], step: float) -> NDArray[np.bool_]:
    """Move the edges of each run in ``(frames, classes)`` to the nearby changes in the sound."""
    reach, move = (max(seconds_to_frames(each, step), 1) for each in (CHANGE_SECONDS, FURTHEST_MOVE_SECONDS))
    change = rises(np.pad(log_mels, ((reach, reach), (0, 0)), "edge"), reach)
    rise, fall = change.clip(0).sum(axis=1), (-change).clip(0).sum(axis=1)
    moved = np.zeros_like(active)
    for first, after, column in zip(*runs(active), strict=True):
        middle = (first + after) // 2
        onsets = np.arange(max(first - move, 0), min(first + move, middle) + 1)
        offsets = np.arange(max(after - move, middle + 1), min(after + move, len(active)) + 1)
        # An event that reaches an end of the recording may go on beyond it, so nothing changes there.
        first = first and onsets[rise[onsets].argmax()]
        after = after if after == len(active) else offsets[fall[offsets].argmax()]
        moved[first:after, column] = True
    return moved
