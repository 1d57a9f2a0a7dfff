"""Line an estimate up with its reference, and say what does not line up."""

import warnings
from collections.abc import Collection, Sequence

import pandas as pd

from rescaps_lib.annotations.names import LABEL_SUFFIXES, match_names, some
from rescaps_lib.support.errors import InputError


def pair_recordings(names: Collection[str], clips: Collection[str]) -> dict[str, str]:
    """Map the estimate's file names to the reference's. A name with no partner is reported."""
    matches = match_names(names, clips)
    if not matches and len(names) == len(clips) == 1:
        [name], [clip] = names, clips
        # A label file such as Audacity's does not say which recording it describes.
        if name.lower().endswith(LABEL_SUFFIXES) or clip.lower().endswith(LABEL_SUFFIXES):
            warnings.warn(f"{clip!r} and {name!r} are taken to be the same recording.", stacklevel=2)
            return {name: clip}
    if len(names) and not matches:
        raise InputError(
            f"No file name of the estimate ({some(names)}) matches one of the reference ({some(clips)})."
        )
    if strays := [name for name in names if name not in matches]:
        warnings.warn(
            f"{len(strays):,} recording(s) of the estimate are not in the reference, "
            f"and are not scored: {some(strays)}.",
            stacklevel=2,
        )
    return matches


def report_absent(clips: Collection[str], processed: set[str]) -> None:
    """Say which of the reference's recordings the estimate never mentions."""
    if absent := [clip for clip in clips if clip not in processed]:
        warnings.warn(
            f"{len(absent):,} of the reference's {len(clips):,} recording(s) are not in the estimate, "
            f"and count as having no detections: {some(absent)}.",
            stacklevel=2,
        )


def renamed(events: pd.DataFrame, matches: dict[str, str]) -> pd.DataFrame:
    """The rows of the matched recordings, under their partners' names."""
    return events.assign(filename=events["filename"].map(matches)).dropna(subset="filename")


def labels_of(events: pd.DataFrame) -> set[str]:
    """Every label in an event table."""
    return set(events["event_label"].dropna())


def choose_classes(true: set[str], predicted: set[str], classes: Sequence[str] | None) -> list[str]:
    """The classes to score: those asked for, or else every label. A label with no partner is reported."""
    if classes is None:
        problems = {
            "Labels that only the estimate has are all false alarms": predicted - true,
            "Labels that only the reference has are all missed": true - predicted,
        }
    else:
        problems = {"Labels that are not among the classes are not scored": (true | predicted) - set(classes)}
    for problem, labels in problems.items():
        if labels:
            warnings.warn(f"{problem}: {some(sorted(labels), 10)}.", stacklevel=2)
    return sorted(true | predicted) if classes is None else list(classes)
