"""A user's own recordings, labelled by text files or by one subfolder for each class."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rescaps_lib.annotations.events import event_table, timed
from rescaps_lib.annotations.folders import from_subfolders, is_background
from rescaps_lib.annotations.names import LABEL_SUFFIXES, other_media
from rescaps_lib.audio import AUDIO_SUFFIXES, share_above
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.datasets.folder.labels import Columns, from_files
from rescaps_lib.datasets.folder.splits import divide
from rescaps_lib.datasets.recordings import Recordings, assemble, note, read_recordings
from rescaps_lib.features import FrontEnd
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import files_under

MOST_RECORDINGS = 200_000
MOST_CLASSES = 1_000
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


def load(path: Path, front_end: FrontEnd, fold: int | None, label_column: str | None) -> Dataset:
    """Read a folder and split it. ``notes`` says what was found, and how it was split."""
    labels, columns, notes = _find_labels(path, label_column)
    recordings, errors = read_recordings(
        {name: path / name for name in labels["filename"].unique()}, front_end
    )
    notes += note("Recordings left out, as they cannot be read", errors)
    labels = labels[labels["filename"].isin(recordings.keys())]
    for clean in (_drop_late_events, _merge_copies):
        labels, remarks = clean(labels, recordings)
        notes += remarks
    if labels["filename"].nunique() < 2 or labels["event_label"].isna().all():
        need = "two different labelled recordings, one to train on and one to validate on, and one event"
        raise InputError("\n".join([f"{path} needs at least {need}.", *notes]))

    labels, weak = _drop_implied_rows(labels)
    parts, how = divide(
        {name: recordings[name] for name in labels["filename"].unique()}, labels, columns, fold
    )
    trains_on_times = any(name in parts[0] and name not in weak for name in timed(labels)["filename"])
    dataset = assemble(
        f"{path.resolve().name}/",  # the slash tells a folder called esc10 from the data set
        front_end,
        parts,
        labels,
        weak=weak,
        practical=True,
        supervision="strong" if trains_on_times else "weak",
    )
    notes = [*_summary(dataset, labels, weak), *how, *_out_of_hearing(path, labels, front_end), *notes]
    return replace(dataset, folder=path.absolute(), notes=tuple(notes))


def _find_labels(path: Path, label_column: str | None) -> tuple[pd.DataFrame, Columns, list[str]]:
    files = files_under(path)
    # A run that was saved in this folder holds a copy of some labels, which may be out of date.
    runs = {file.parent for file in files if file.name == "validation_scores.npz"}
    names = {
        file.relative_to(path).as_posix(): file.suffix.lower() for file in files if file.parent not in runs
    }
    audio, texts, spreadsheets = (
        [name for name, suffix in names.items() if suffix in suffixes]
        for suffixes in (AUDIO_SUFFIXES, LABEL_SUFFIXES, SPREADSHEET_SUFFIXES)
    )
    if not audio:
        raise InputError(f"{path} holds no recordings ({' '.join(sorted(AUDIO_SUFFIXES))}).")
    if len(audio) > MOST_RECORDINGS:
        raise InputError(f"{path} holds {len(audio):,} recordings. The limit is {MOST_RECORDINGS:,}.")

    labels, columns, notes = from_files(path, texts, audio, label_column)
    notes += note("Spreadsheets skipped (save labels as CSV)", spreadsheets)
    notes += note("Films and other files skipped (save their sound as WAV or FLAC)", other_media(names))
    if labels.empty:
        labels = from_subfolders(audio)
        if labels.empty:
            ways = (
                "Put a label file beside each recording (a.txt for a.wav), add a table that names the files, "
                "or sort them into one subfolder for each of two or more classes."
            )
            raise InputError("\n".join([f"No recording in {path} has labels. {ways}", *notes]))
        notes.insert(0, "No label file names a recording, so each subfolder is taken as a class.")
    if (count := labels["event_label"].nunique()) > MOST_CLASSES:
        raise InputError(f"The labels in {path} name {count:,} classes. The limit is {MOST_CLASSES:,}.")
    labelled = set(labels["filename"])
    unlabelled = [name for name in audio if name not in labelled and not is_background(name)]
    backgrounds = [(name, None, None, None) for name in audio if name not in labelled and is_background(name)]
    labels = event_table([*labels.itertuples(index=False), *backgrounds])
    notes += note("Recordings left out for want of labels (an empty label file means no events)", unlabelled)
    return labels.sort_values(list(labels), ignore_index=True), columns, notes


def _drop_late_events(labels: pd.DataFrame, recordings: Recordings) -> tuple[pd.DataFrame, list[str]]:
    """Drop events that start after their recording ends, and the recording if most of its events do."""
    events = timed(labels)
    late = events["onset"] >= [recordings[name].duration for name in events["filename"]]
    share = late.groupby(events["filename"]).mean()
    misfits, trimmed = share.index[share > 0.5].tolist(), share.index[(share > 0) & (share <= 0.5)].tolist()
    labels = labels.drop(events.index[late])
    return labels[~labels["filename"].isin(misfits)], [
        *note("Recordings left out, as most events start after the end (are times in seconds?)", misfits),
        *note("Recordings with events after their end, which are ignored", trimmed),
    ]


def _merge_copies(labels: pd.DataFrame, recordings: Recordings) -> tuple[pd.DataFrame, list[str]]:
    """Identical files become one recording with all their labels, so none is both trained and tested on."""
    first: dict[str, str] = {}
    original = {name: first.setdefault(recordings[name].digest, name) for name in labels["filename"].unique()}
    copies = [f"{name} = {kept}" for name, kept in original.items() if name != kept]
    merged = labels.assign(filename=labels["filename"].map(original).astype(object)).drop_duplicates()
    return merged, note("Identical files, used once with the labels of both", copies)


def _drop_implied_rows(labels: pd.DataFrame) -> tuple[pd.DataFrame, set[str]]:
    """Drop the tags and blank rows that add nothing. Also names the recordings whose times are unknown."""
    labels = labels.sort_values(["filename", "onset", "offset", "event_label"])  # blanks come last
    untimed, blank = labels["onset"].isna(), labels["event_label"].isna()
    implied = (untimed & labels.duplicated(["filename", "event_label"])) | (
        blank & labels.duplicated("filename")
    )
    weak = untimed if untimed.all() else untimed & ~blank & ~implied
    return labels[~implied], set(labels["filename"][weak])


def _out_of_hearing(path: Path, labels: pd.DataFrame, front_end: FrontEnd) -> list[str]:
    """A note on the classes whose energy is mostly too high for the front end, judged by a few files each."""
    limit, unheard = front_end.sample_rate / 2, []
    for label, rows in labels.groupby("event_label"):
        names = rows["filename"].unique()
        sample = {name: timed(rows[rows["filename"] == name]) for name in names[:: len(names) // 5 + 1]}
        spans = {name: events[["onset", "offset"]].to_numpy().tolist() for name, events in sample.items()}
        if np.median([share_above(path / name, limit, spans[name]) for name in spans]) > 0.5:
            unheard.append(label)
    advice = "slow the recordings down, or load them with a front end of a higher sample rate"
    return note(
        f"Classes whose sound is mostly above the {limit / 1000:g} kHz that the model hears ({advice})",
        unheard,
    )


def _summary(dataset: Dataset, labels: pd.DataFrame, weak: Collection[str]) -> list[str]:
    splits = (dataset.train, dataset.validation, dataset.test)
    total = sum(len(split.filenames) for split in splits)
    seconds = sum(split.durations.sum() for split in splits)
    length = f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.1f} minutes"
    counts = ", ".join(f"{label!r} {n:,}" for label, n in labels.groupby("event_label").size().items())
    untrained, unvalidated, untested = (set(dataset.classes) - set(s.labels["event_label"]) for s in splits)
    spellings = Counter(label.casefold() for label in dataset.classes)
    return [
        f"Found {total:,} labelled recordings ({length}): {total - len(weak):,} with event times "
        f"and {len(weak):,} with tags only.",
        f"Events and tags by class: {counts}.",
        *note("Recordings with no events", labels["filename"][labels["event_label"].isna()].tolist(), most=3),
        *note("Classes too rare to train on", sorted(untrained), most=MOST_CLASSES),
        *note("Classes too rare to validate", sorted(unvalidated), most=MOST_CLASSES),
        *note(
            "Classes too rare to test",
            sorted(untested - unvalidated if dataset.test.filenames else ()),
            most=MOST_CLASSES,
        ),
        *note(
            "Classes kept apart, though they differ only in letter case",
            [label for label in dataset.classes if spellings[label.casefold()] > 1],
        ),
    ]
