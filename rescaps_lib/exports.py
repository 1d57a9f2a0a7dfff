"""Events as TSV, Audacity labels and Raven tables; frame scores in ``sed_scores_eval``'s form.

:func:`rescaps_lib.annotations.read_events` reads each kind of event file back unchanged.
"""

import csv
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rescaps_lib.annotations import label_files
from rescaps_lib.annotations.cells import protect, unprotect
from rescaps_lib.annotations.events import COLUMNS, frame_edges, frames_to_seconds, timed
from rescaps_lib.annotations.names import some
from rescaps_lib.annotations.rows import MOST_SECONDS
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import write_text

RAVEN_COLUMNS = (
    "Selection",
    "View",
    "Channel",
    "Begin Time (s)",
    "End Time (s)",
    "Low Freq (Hz)",
    "High Freq (Hz)",
    "Annotation",
)
# A header that starts with the times, then a row of numbers whose last, unlike a label, is no integer.
FRAME_TABLE = re.compile(
    rb'onset\toffset(?:\t(?:(?:"[^"]*+")++|[^\t\n]*+))++\r?\n[-+\d.e\t]*[.e][-+\d]+\r?$', re.M
)
TIME_TOLERANCE = 2e-3  # other tools round frame times to the millisecond


def to_tsv(events: pd.DataFrame, *, header: bool = True) -> str:
    """A whole event table, with its tags and empty clips, in DESED's form. Any confidence is kept."""
    columns = COLUMNS + ["confidence"] * ("confidence" in events)
    return _lines([*[columns] * header, *events[columns].itertuples(index=False)])


def to_audacity(events: pd.DataFrame) -> str:
    """One recording's events, for Audacity's File > Import > Labels."""
    return _lines(_one_recording(events))


def to_raven(events: pd.DataFrame, *, top_hertz: float = 8000.0) -> str:
    """One recording's events as a Raven selection table. Each box reaches from 0 to ``top_hertz``."""
    selections = (
        (number, "Spectrogram 1", 1, onset, offset, 0.0, top_hertz, label)
        for number, (onset, offset, label) in enumerate(_one_recording(events), 1)
    )
    return _lines([RAVEN_COLUMNS, *selections])


def _one_recording(events: pd.DataFrame) -> Iterable[tuple[float, float, str]]:
    if events["filename"].nunique() > 1:
        raise InputError(f"This format holds one recording, not {some(events['filename'].unique())}.")
    return timed(events)[COLUMNS[1:]].itertuples(index=False)


def _lines(rows: Iterable[Sequence[object]]) -> str:
    return "".join("\t".join(map(_cell, row)) + "\n" for row in rows)


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
    # Quote only where a reader would go wrong, since Audacity and Raven show quotes as they are.
    text = protect(value)
    return '"' + text.replace('"', '""') + '"' if re.search('^"|[\t\r\n]', text) else text


def output_names(filenames: Sequence[str], suffix: str) -> list[Path]:
    """A relative path for each recording's own file. Folders are kept only if two names would clash.

    Examples
    --------
    >>> [name.as_posix() for name in output_names(["audio/dog/1.wav", "audio/cat/1.wav"], ".txt")]
    ['dog/1.txt', 'cat/1.txt']
    """
    paths = [Path(name).resolve() for name in filenames]
    stems = [Path(Path(name).stem) for name in filenames]
    if len({str(stem).lower() for stem in stems}) < len(stems):
        top = os.path.commonpath([path.parent for path in paths])
        stems = [path.parent.relative_to(top) / path.stem for path in paths]
    uses = Counter(str(stem).lower() for stem in stems)  # some disks ignore case
    if clashes := [name for name, stem in zip(filenames, stems, strict=True) if uses[str(stem).lower()] > 1]:
        raise InputError(f"{some(clashes)} would be written to the same file. Rename one of them.")
    return [Path(f"{stem}{suffix}") for stem in stems]


def to_frame_table(scores: Scores, index: int = 0) -> str:
    """One recording's frame scores: ``onset``, ``offset`` and a column for each class."""
    edges = frame_edges(len(scores.frames[index]), scores.frame_seconds, scores.durations[index])
    table = pd.DataFrame(scores.frames[index][: len(edges) - 1], index=[edges[:-1], edges[1:]])
    body = table.to_csv(sep="\t", header=False, lineterminator="\n")
    return _lines([("onset", "offset", *scores.classes)]) + body


def write_frame_scores(scores: Scores, folder: Path) -> None:
    """Write a ``.tsv`` file for each recording."""
    for index, name in enumerate(output_names(scores.filenames, ".tsv")):
        write_text(folder / name, to_frame_table(scores, index))


def frame_tables(path: Path) -> list[Path]:
    """The files of frame scores at a path, which is one such file or a folder. There may be none."""
    found = []
    for file in label_files(path) if path.is_dir() else filter(Path.is_file, [path]):
        with file.open("rb") as opened:
            if FRAME_TABLE.match(opened.read(1 << 20)):
                found.append(file)
    return found


def read_frame_scores(path: Path) -> Scores:
    """Read a file or folder of frame scores. A clip's score is that of its highest frame."""
    files = frame_tables(path)
    if not files:
        raise InputError(f"{path} holds no tables of frame scores.")
    if others := path.is_dir() and sorted(set(label_files(path)) - set(files)):
        warnings.warn(
            f"Files that are not frame scores are left out: {some(map(str, others))}.", stacklevel=2
        )
    tables = [_read_frame_table(file) for file in files]
    classes, longest = max(tables, key=lambda table: len(table[1]))
    frame_seconds = longest[-1, 0] / (len(longest) - 1) if len(longest) > 1 else longest[0, 1]
    for file, (own_classes, table) in zip(files, tables, strict=True):
        if own_classes != classes:
            raise InputError(f"{file} has other columns than the rest: {some(own_classes)}.")
        onsets = frames_to_seconds(np.arange(len(table)), frame_seconds)
        if frame_seconds <= 0 or np.abs(table[:, 0] - onsets).max() > TIME_TOLERANCE:
            raise InputError(
                f"{file}: frames must start at 0, and be evenly and equally spaced in every file."
            )
    frames = tuple(table[:, 2:].astype(np.float32) for _, table in tables)
    return Scores(
        filenames=tuple(file.relative_to(path).as_posix() if path.is_dir() else file.name for file in files),
        classes=classes,
        frame_seconds=float(frame_seconds),
        durations=np.array([table[-1, 1] for _, table in tables]),
        frames=frames,
        clips=np.stack([recording.max(axis=0) for recording in frames]),
    )


def _read_frame_table(file: Path) -> tuple[tuple[str, ...], np.ndarray]:
    try:
        with file.open(encoding="utf-8") as opened:
            names = next(csv.reader(opened, delimiter="\t"))
            table = np.loadtxt(opened, delimiter="\t", ndmin=2)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{file} is not a whole table of frame scores: {error}") from None
    if table.shape[1] != len(names) or len(set(names[2:])) != len(names) - 2:
        raise InputError(f"{file}, line 1: each column of scores needs a name of its own.")
    sound = ((table[:, 2:] >= 0) & (table[:, 2:] <= 1)).all(axis=1) & (table[:, 0] < table[:, 1])
    if not (sound := sound & (table[:, 1] <= MOST_SECONDS)).all():
        raise InputError(
            f"{file}, line {sound.argmin() + 2}: a frame needs scores between 0 and 1, "
            f"and an offset after its onset and within {MOST_SECONDS:,} s."
        )
    return tuple(map(unprotect, names[2:])), table
