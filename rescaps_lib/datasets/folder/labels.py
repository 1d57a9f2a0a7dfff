"""Which labels belong to which recording in a user's folder."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from rescaps_lib.annotations import NOT_LABELS, read_events, read_splits
from rescaps_lib.annotations.events import event_table, timed
from rescaps_lib.annotations.folders import split_named
from rescaps_lib.annotations.names import match_names, name_parts, some
from rescaps_lib.audio import AUDIO_SUFFIXES
from rescaps_lib.datasets.recordings import note
from rescaps_lib.support.errors import InputError

_SIGNS = [*map(re.escape, AUDIO_SUFFIXES), "label", "onset", "begin time", "file ?name"]
SIGNS_OF_LABELS = re.compile("|".join(_SIGNS).encode(), re.IGNORECASE)

Rows = list[list[Any]]  # each is a recording, an onset, an offset and a label
Columns = dict[str, dict[str, str]]  # "split", "fold" and "group": each recording's cell


class Finder:
    """Pairs the names in a label file with recordings, in a time that does not grow with the folder."""

    def __init__(self, recordings: Sequence[str]) -> None:
        self.by_stem = defaultdict(list)
        self.by_path = defaultdict(list)
        for recording in recordings:
            parts = name_parts(recording)
            self.by_stem[parts[-1]].append((recording, parts[:-1]))
            self.by_path[parts].append(recording)
        self.audio_folders = {parts[:-1] for parts in self.by_path}

    def match(self, names: Sequence[str], label_file: str) -> dict[str, str]:
        """The recording that each name means, where there is one."""
        home = name_parts(label_file)[:-1]
        try:
            return match_names(names, [each for name in names for each in self._nearest(name, home)])
        except InputError as error:
            raise InputError(f"{label_file}: {error}") from error

    def _nearest(self, name: str, home: tuple[str, ...]) -> list[str]:
        parts = name_parts(name)
        if beside := self.by_path.get(home + parts):
            return beside
        namesakes = self.by_stem.get(parts[-1]) or self.by_stem.get(f"Y{parts[-1]}", [])
        if len(parts) == 1 and home in self.audio_folders:  # site2/a.txt is not about site1/a.wav
            namesakes = [each for each in namesakes if each[1][: len(home)] == home]
        shared = [len({*home, *parts[:-1]} & set(folders)) for _, folders in namesakes]
        most = max(shared, default=0)
        return [recording for (recording, _), count in zip(namesakes, shared, strict=True) if count == most]


def from_files(
    root: Path, texts: Sequence[str], recordings: Sequence[str], label_column: str | None
) -> tuple[pd.DataFrame, Columns, list[str]]:
    """The event table that the text files give for the recordings, their splits, and notes.

    Names are relative to root.
    """
    columns: Columns = {"split": {}, "fold": {}, "group": {}}
    finder = Finder(recordings)
    tables: dict[str, Rows] = {}
    stray, unmatched, broken = [], [], {}
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", UserWarning)
        for text in texts:
            if any(map(NOT_LABELS.fullmatch, text.split("/"))) and name_parts(text) not in finder.by_path:
                stray.append(text)
                continue
            try:
                events, cells = read_events(root / text, label_column=label_column), read_splits(root / text)
            except (InputError, OSError) as error:
                broken[text] = error
                continue
            own_name = PurePosixPath(text).name
            rows = events.to_numpy(object, na_value=None).tolist() or [[own_name, None, None, None]]
            names = list(dict.fromkeys(name for name, *_ in rows))
            matches = finder.match(names, text)
            if split_named(stem := name_parts(text)[-1]) and own_name not in matches:  # test.csv
                cells = {"split": dict.fromkeys(names, stem)} | cells
            _add_cells(columns, cells, matches, text)
            if not any(label for *_, label in rows) and own_name not in matches:
                stray += [] if cells else [text]  # a mere list of files does not say that they are silent
                continue
            tables[text] = [[matches[name], *rest] for name, *rest in rows if name in matches]
            unmatched += [text if n == own_name else f"{n} in {text}" for n in names if n not in matches]

    labels = event_table(row for rows in tables.values() for row in rows)
    some_unlabelled = labels["filename"].nunique() < len(recordings)
    for text, cause in broken.items():
        is_sidecar = bool(finder.match([PurePosixPath(text).name], text))
        if _may_hold_labels(root / text, is_sidecar=is_sidecar, needed=some_unlabelled):
            raise InputError(f"{cause} If {text} holds no labels, move it out of the folder.") from cause
    if unmatched and labels.empty:  # or else subfolders for sites or days would be taken for classes
        raise InputError(
            f"No recording in {root} matches these labels: {some(unmatched)}. Name each label file "
            "after its recording (a.txt for a.wav), or give the recordings' names in a filename column."
        )
    _check_times_agree(tables)
    _check_tags_belong(tables, labels)
    return (
        labels,
        columns,
        [
            *note("Labels that name no recording", unmatched),
            *note("Text files skipped, as they hold no labels", stray),
            *note("Text files skipped, as they cannot be read as labels", broken.values()),
            *note("Remarks on the label files", [remark.message for remark in remarks]),
        ],
    )


def _add_cells(columns: Columns, cells: Columns, matches: dict[str, str], text: str) -> None:
    for column, values in cells.items():
        for name in values.keys() & matches.keys():
            if (earlier := columns[column].setdefault(matches[name], values[name])) != values[name]:
                raise InputError(
                    f"{text} gives {name} the {column} {values[name]!r}, and another table {earlier!r}."
                )


def _may_hold_labels(path: Path, *, is_sidecar: bool, needed: bool) -> bool:
    """Whether skipping an unreadable file could lose labels. Prose counts only if some are missing."""
    try:
        with path.open("rb") as file:
            start = file.read(2**16).replace(b"\0", b"")  # the zeros of UTF-16
    except OSError:
        return True
    is_table = path.suffix.lower() != ".txt" or b"\t" in start
    return (is_table or needed) and (is_sidecar or bool(SIGNS_OF_LABELS.search(start)))


def _check_times_agree(tables: dict[str, Rows]) -> None:
    """Files may repeat one another, or each cover other classes. Two accounts of one class are ambiguous."""
    accounts: dict[tuple[str, str], dict[str, set]] = defaultdict(lambda: defaultdict(set))
    for text, rows in tables.items():
        for recording, onset, offset, label in rows:
            if onset is not None:
                accounts[recording, label][text].add((round(onset, 3), round(offset, 3)))
    for (recording, label), times_in in accounts.items():
        if len(set(map(frozenset, times_in.values()))) > 1:
            raise InputError(
                f"{some(times_in)} give different times for {label!r} in {recording}. "
                "Merge them, or move all but one out of the folder."
            )


def _check_tags_belong(tables: dict[str, Rows], labels: pd.DataFrame) -> None:
    """A table of each recording's site or weather reads as tags, and would hide the times of all events."""
    with_times, timed_classes = (set(timed(labels)[column]) for column in ("filename", "event_label"))
    for text, rows in tables.items():
        tags = {label for *_, label in rows if label}
        if tags and tags.isdisjoint(timed_classes) and any(name in with_times for name, *_ in rows):
            raise InputError(
                f"{text} tags recordings with {some(sorted(tags))}, but their timed events are of other "
                "classes. Give those tags times too, or move the file out of the folder."
            )
