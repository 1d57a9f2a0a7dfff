"""Weak labels from strong ones: long recordings cut into clips that have tags of their own."""

from dataclasses import replace

import numpy as np

from rescaps_lib.annotations.events import event_table, frames_to_seconds
from rescaps_lib.datasets.base import Dataset, Split

CLIP_SECONDS = 10


def in_clips(dataset: Dataset, window: int) -> Dataset:
    """Cut the training and validation recordings into clips of about 10 s, in whole windows of frames.

    A recording stays whole if it is shorter than two clips, or if its events' times are unknown.
    """
    frame_seconds = dataset.front_end.frame_seconds
    length = window * max(round(CLIP_SECONDS / frame_seconds / window), 1)
    train, validation = (_cut(split, length, frame_seconds) for split in (dataset.train, dataset.validation))
    return replace(dataset, train=train, validation=validation)


def _cut(split: Split, length: int, frame_seconds: float) -> Split:
    is_long = split.strong & (split.durations >= 2 * length * frame_seconds)
    if not is_long.any():
        return split
    events_of = split.labels.groupby("filename").indices
    clips, rows = [], []
    for index, (name, features) in enumerate(zip(split.filenames, split.features, strict=True)):
        events = list(split.labels.iloc[events_of.get(name, [])].itertuples(index=False))
        if not is_long[index]:
            clips.append((name, features, split.durations[index], split.strong[index]))
            rows += events
            continue
        for first in range(0, len(features), length):
            piece = features[first : first + length]
            start, duration = frames_to_seconds([first, len(piece)], frame_seconds)
            clips.append((clip := f"{name} from frame {first}", piece, duration, True))
            rows += [
                (clip, max(onset - start, 0), min(offset - start, duration), label)
                for _, onset, offset, label in events
                if onset < start + duration and offset > start
            ]
    names, pieces, durations, strong = zip(*clips, strict=True)
    return replace(
        split,
        filenames=names,
        features=pieces,
        durations=np.array(durations),
        labels=event_table(rows),
        strong=np.array(strong),
    )
