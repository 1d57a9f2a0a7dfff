"""From audio files and an event table to a data set."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rescaps_lib.annotations.events import COLUMNS
from rescaps_lib.annotations.names import some
from rescaps_lib.datasets.base import Dataset, Split, Supervision
from rescaps_lib.features import FrontEnd
from rescaps_lib.features.cache import FileFeatures, file_features
from rescaps_lib.support.errors import InputError

Recordings = dict[str, FileFeatures]  # by the name that their labels use


def note(what: str, names: Collection[object], *, most: int = 10) -> list[str]:
    """A note that counts some things and names the first few, or no note when there are none."""
    return [f"{what} ({len(names):,}): {some(map(str, names), most)}."] if names else []


def read_recordings(paths: Mapping[str, Path], front_end: FrontEnd) -> tuple[Recordings, list[InputError]]:
    """The features of each file that can be read, and what is wrong with each of the others."""
    results = dict(zip(paths, file_features(list(paths.values()), front_end), strict=True))
    recordings = {name: result for name, result in results.items() if isinstance(result, FileFeatures)}
    return recordings, [result for result in results.values() if isinstance(result, InputError)]


def assemble(
    name: str,
    front_end: FrontEnd,
    parts: Sequence[Recordings],
    labels: pd.DataFrame,
    *,
    weak: Collection[str] = frozenset(),
    supervision: Supervision = "strong",
    notes: Iterable[str] = (),
    practical: bool = False,
) -> Dataset:
    """Make a data set of three ``parts``: training, validation and test recordings.

    The classes are all those in ``labels``. Each split keeps the rows of its own recordings.
    ``weak`` names the recordings whose events' times are not known.
    """
    digest = hashlib.sha256()
    splits = []
    for recordings in parts:
        rows = labels.loc[labels["filename"].isin(recordings.keys()), COLUMNS].reset_index(drop=True)
        splits.append(
            Split(
                filenames=tuple(recordings),
                features=tuple(recording.features for recording in recordings.values()),
                durations=np.array([recording.duration for recording in recordings.values()], float),
                labels=rows,
                strong=np.array([filename not in weak for filename in recordings], bool),
                practical=practical,
            )
        )
        digest.update(ascii([(filename, each.digest) for filename, each in recordings.items()]).encode())
        digest.update(ascii(sorted(map(ascii, rows.to_numpy(object, na_value="").tolist()))).encode())
    train, validation, test = splits
    classes = tuple(sorted(labels["event_label"].dropna().unique()))
    return Dataset(
        name, classes, front_end, train, validation, test, digest.hexdigest(), supervision, tuple(notes)
    )


def from_lists(
    name: str,
    front_end: FrontEnd,
    lists: Mapping[str, pd.DataFrame],
    paths: Mapping[str, Path],
    **options: Any,
) -> Dataset:
    """:func:`assemble` the clips of three published lists. Those that are missing or unreadable are noted."""
    parts, notes = [], []
    for what, labels in lists.items():
        listed = sorted(set(labels["filename"]))
        clips, errors = read_recordings({clip: paths[clip] for clip in listed if clip in paths}, front_end)
        losses = [
            *note(f"Missing {what} clips", [clip for clip in listed if clip not in paths]),
            *note(f"Empty or unreadable {what} clips", errors),
        ]
        if not clips:
            raise InputError("\n".join([f"The audio of the {what} clips is missing or unreadable.", *losses]))
        parts.append(clips)
        notes += [f"{len(clips):,} of the {len(listed):,} {what} clips are used.", *losses]
    return assemble(name, front_end, parts, pd.concat(lists.values()), notes=notes, **options)
