"""One reader for TUT, DESED, DCASE 2017 Task 4, Audacity, Raven and spreadsheet labels."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from rescaps_lib.annotations.cells import LineError, read_text, unprotect
from rescaps_lib.annotations.columns import find_table, with_label_column
from rescaps_lib.annotations.events import event_rows, event_table, runs, to_frames, to_tags
from rescaps_lib.annotations.folders import from_subfolders
from rescaps_lib.annotations.names import LABEL_SUFFIXES, is_audio_name, match_names, some
from rescaps_lib.annotations.rows import Entry, read_entries
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import files_under

__all__ = [
    "LABEL_SUFFIXES",
    "event_rows",
    "event_table",
    "label_files",
    "match_names",
    "read_events",
    "read_splits",
    "runs",
    "to_frames",
    "to_tags",
]

# TUT's outdated copy of its labels, and prose.
NOT_LABELS = re.compile(r"non_verified|(.*readme|.*credits|licen[cs]e|notes)\.txt", re.IGNORECASE)


def read_events(path: str | os.PathLike[str], *, label_column: str | None = None) -> pd.DataFrame:
    """Read a label file, or all the label files under a folder, as an event table.

    A file that names no recording, such as Audacity's, lends its own name to its rows. An empty file
    gives an empty table, but in a folder it stands for a recording with no events. A folder with no
    label files and a subfolder for each class gives a tag for each recording. Rows that had to be repaired
    are reported through :mod:`warnings`.

    Parameters
    ----------
    path
        A label file, or a folder.
    label_column
        The header of the column that holds the labels, for tables where several could.

    Returns
    -------
    pandas.DataFrame
        The event table.

    Raises
    ------
    InputError
        With the file, the line and the cause, if anything is unreadable or ambiguous.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.is_file() and is_audio_name(path.name):
        raise InputError(f"{path} is a recording, not a label file. `rescaps detect` finds its events.")
    entries = _read_folder(path, label_column) if path.is_dir() else _read_file(path, path.name, label_column)
    spellings = defaultdict(list)
    for label in sorted({entry.label for entry in entries if entry.label}):
        spellings[re.sub(r"[\s_.-]", "", label.casefold())].append(label)
    if alike := [labels for labels in spellings.values() if len(labels) > 1]:
        warnings.warn(f"{path}: labels that look alike stay different classes: {some(alike)}.", stacklevel=2)
    return event_table(entries)


def read_splits(path: Path) -> dict[str, dict[str, str]]:
    """For each of ``split``, ``fold`` and ``group`` that a table has a column of, each recording's value."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    with _naming(path):
        table = find_table(read_text(path))
        for role in sorted(table.columns.keys() & {"split", "fold", "group"}):
            for row in table.rows:
                name, value = unprotect(table.cell(row, "filename")) or path.name, table.cell(row, role)
                if value and (first := found[role].setdefault(name, value)) != value:
                    raise LineError(row.line, f"{name!r} has both {first!r} and {value!r} as its {role}.")
    return dict(found)


def label_files(folder: Path) -> list[Path]:
    """The files under a folder that should hold labels, in order."""
    return sorted(
        path
        for path in files_under(folder)
        if path.suffix.lower() in LABEL_SUFFIXES
        and not any(map(NOT_LABELS.fullmatch, path.relative_to(folder).parts))
        and path.is_file()
    )


def _read_folder(folder: Path, label_column: str | None) -> list[Entry]:
    files = label_files(folder)
    names = [file.relative_to(folder).as_posix() for file in files]
    tables = {
        name: _read_file(file, name, label_column) or [Entry(name, None, None, None)]
        for name, file in zip(names, files, strict=True)
    }
    _check_named_once(folder, tables)
    entries = [entry for table in tables.values() for entry in table]
    if not any(entry.label for entry in entries) and all(map(read_splits, files)):
        below = (file.relative_to(folder).as_posix() for file in files_under(folder))
        tags = from_subfolders(list(filter(is_audio_name, below))).to_numpy(object, na_value=None)
        if not (entries := [Entry(*row) for row in tags] or entries):
            raise InputError(
                f"{folder} holds no label files ({', '.join(LABEL_SUFFIXES)}), "
                "and no subfolders of recordings for two or more classes."
            )
    distinct = list(dict.fromkeys(entries))
    if repeats := len(entries) - len(distinct):
        warnings.warn(
            f"{folder}: {repeats:,} row(s) are in more than one file, and count once.", stacklevel=3
        )
    return distinct


def _check_named_once(folder: Path, tables: dict[str, list[Entry]]) -> None:
    """``a.txt`` beside a table's rows for ``a.wav`` would be scored as two recordings."""
    table_of = {entry.filename: name for name, entries in tables.items() for entry in entries}
    own = [name for name, table in table_of.items() if name == table]
    listed = [name for name, table in table_of.items() if name != table]
    if twice := match_names(own, listed):
        name, recording = next(iter(twice.items()))
        raise InputError(
            f"In {folder}, both {name} and {table_of[recording]} describe {recording}. "
            "Merge them, or move one out of the folder."
        )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None


def _read_file(path: Path, recording: str, label_column: str | None) -> list[Entry]:
    with _naming(path):
        table = with_label_column(find_table(read_text(path)), label_column)
        entries, problems = read_entries(table, recording)
    for doubt in table.doubts:
        warnings.warn(f"{path}: {doubt}.", stacklevel=3)
    for problem, lines in problems.items():
        warnings.warn(f"{path}, line{'s' * (len(lines) > 1)} {some(lines, 5)}: {problem}.", stacklevel=3)
    return entries
