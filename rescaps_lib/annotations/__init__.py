"""One reader for TUT, DESED, DCASE 2017 Task 4, Audacity, Raven and spreadsheet labels."""

import os
import re
import warnings
from collections import defaultdict
from pathlib import Path

import pandas as pd

from rescaps_lib.annotations.cells import LineError, read_text
from rescaps_lib.annotations.columns import find_table
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.names import LABEL_SUFFIXES, is_audio_name, match_names, some
from rescaps_lib.annotations.rows import Entry, read_entries
from rescaps_lib.support.errors import InputError

__all__ = ["LABEL_SUFFIXES", "label_files", "match_names", "read_events"]

# Hidden files, a Mac's archive litter, TUT's outdated copy of its labels, and prose.
NOT_LABELS = re.compile(r"\..*|__MACOSX|non_verified|(readme|licen[cs]e|notes)\.txt", re.IGNORECASE)


def read_events(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a label file, or all the label files under a folder, as an event table.

    A file that names no recording, such as Audacity's, lends its own name to its rows. An empty file
    gives an empty table, but in a folder it stands for a recording with no events. Rows that had to
    be repaired are reported through :mod:`warnings`.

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
    entries = _read_folder(path) if path.is_dir() else _read_file(path, path.name)
    spellings = defaultdict(list)
    for label in sorted({entry.label for entry in entries if entry.label}):
        spellings[re.sub(r"[\s_.-]", "", label.casefold())].append(label)
    if alike := [labels for labels in spellings.values() if len(labels) > 1]:
        warnings.warn(f"{path}: labels that look alike stay different classes: {some(alike)}.", stacklevel=2)
    return event_table(entries)


def label_files(folder: Path) -> list[Path]:
    """The files under a folder that should hold labels, in order."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in LABEL_SUFFIXES
        and not any(map(NOT_LABELS.fullmatch, path.relative_to(folder).parts))
        and path.is_file()
    )


def _read_folder(folder: Path) -> list[Entry]:
    files = label_files(folder)
    if not files:
        raise InputError(f"{folder} holds no label files ({', '.join(LABEL_SUFFIXES)}).")
    names = [file.relative_to(folder).as_posix() for file in files]
    tables = {
        name: _read_file(file, name) or [Entry(name, None, None, None)]
        for name, file in zip(names, files, strict=True)
    }
    _check_named_once(folder, tables)
    entries = [entry for table in tables.values() for entry in table]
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


def _read_file(path: Path, recording: str) -> list[Entry]:
    try:
        table = find_table(read_text(path))
        entries, problems = read_entries(table, recording)
    except InputError as error:
        raise InputError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None
    for doubt in table.doubts:
        warnings.warn(f"{path}: {doubt}.", stacklevel=3)
    for problem, lines in problems.items():
        warnings.warn(f"{path}, line{'s' * (len(lines) > 1)} {some(lines, 5)}: {problem}.", stacklevel=3)
    return entries
