"""What each row of a label file means: an event, a tag, or a clip with nothing in it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rescaps_lib.annotations.cells import LineError, Row, to_seconds, unprotect
from rescaps_lib.annotations.columns import BIRDNET_LABEL, Table
from rescaps_lib.annotations.names import is_audio_name

UNLABELLED = "unlabelled"
MOST_SECONDS = 1_000_000
NO_TIME = {"", "na", "nan", "n/a", "null", "none"}
THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
YOUTUBE_SPAN = re.compile(r"_(\d+\.\d+)_(\d+\.\d+)(\.[a-z]\w+)?$")
PRESENCE = re.compile(r"(?P<yes>1(\.0)?|y(es)?|t(rue)?|present)|0(\.0)?|no?|f(alse)?|absent", re.IGNORECASE)

REVERSED = "the offset is before the onset, so the row counts only as a tag"
Problems = dict[str, list[int]]  # the lines that have each problem


class Entry(NamedTuple):
    filename: str
    onset: float | None
    offset: float | None
    label: str | None


def read_entries(table: Table, recording: str) -> tuple[list[Entry], Problems]:
    """The rows of an event table. ``recording`` is the file name of rows that have none."""
    _check_decimal_marks(table)
    problems: Problems = defaultdict(list)
    rows = _one_view_of_each_selection(table) if "selection" in table.columns else table.rows
    found = [(row.line, entry) for row in rows for entry in _entries(row, table, recording, problems)]
    if _are_youtube_positions([entry for _, entry in found]):
        found = [(line, entry._replace(onset=None, offset=None)) for line, entry in found]
    entries: dict[Entry, None] = {}
    for line, entry in found:
        entry = _repaired(entry, line, problems)
        if entry in entries and entry.onset is not None:
            problems["the event repeats an earlier row, and counts once"].append(line)
        entries[entry] = None
    if len(problems.get(REVERSED, ())) > len(found) / 2:
        raise LineError(
            problems[REVERSED][0],
            "most offsets are before their onsets. Are the columns swapped, or is one a duration?",
        )
    labelled = {entry.filename for entry in entries if entry.label}
    return [entry for entry in entries if entry.label or entry.filename not in labelled], problems


def _entries(row: Row, table: Table, recording: str, problems: Problems) -> Iterator[Entry]:
    columns, line = table.columns, row.line
    if any(row.cells[table.width :]):
        raise LineError(
            line, f"there are more than {table.width} cells. Put quotes round text that holds the separator."
        )
    filename = unprotect(table.cell(row, "filename")) if "filename" in columns else recording
    label = unicodedata.normalize("NFC", unprotect(table.cell(row, "label"))).replace("\xa0", " ")
    start, end = table.cell(row, "onset"), table.cell(row, "offset")
    if not filename:
        raise LineError(line, "the file name is missing.")
    if _says_absent(row, table):
        yield Entry(filename, None, None, None)
        return
    if "label" not in columns:  # a lone column of yes and no is about one class
        label = table.name("present")

    if start.lower() in NO_TIME and end.lower() in NO_TIME:
        if label and label != start:  # R writes NA in every blank cell of a clip with no events
            is_plural = table.is_named("label", ".*(labels|tags|classes)")  # as DESED's event_labels
            for tag in re.split("[,;]", label) if is_plural else [label]:
                yield Entry(filename, None, None, tag.strip() or None)
        elif len(row.cells) == 1 < table.width and not is_audio_name(filename):
            raise LineError(line, f"{row.cells[0][:40]!r} is neither an event nor an audio file's name.")
        else:
            yield Entry(filename, None, None, None)
        return

    onset = to_seconds(start, line)
    if "offset" in columns:
        offset = to_seconds(end, line)
    else:
        offset = round(onset + to_seconds(table.cell(row, "duration"), line), 9)
    if "file_offset" in columns and "filename" in columns:  # Raven's times run on from file to file
        in_file = to_seconds(table.cell(row, "file_offset"), line)
        onset, offset = in_file, round(in_file + offset - onset, 9)
    is_list_of_files = "filename" in columns and "selection" not in columns
    if is_list_of_files and onset == offset == 0:  # DCASE's tag without an event
        yield Entry(filename, None, None, label or None)
        return
    if not label:
        if is_list_of_files:
            raise LineError(line, "there are times but no label.")
        problems[f"the label is empty, and is read as {UNLABELLED!r}"].append(line)
    yield Entry(filename, onset, offset, label or UNLABELLED)


def _says_absent(row: Row, table: Table) -> bool:
    """Whether a row records that nothing was heard: by a column of yes and no, or as BirdNET does."""
    if "present" not in table.columns:
        return table.cell(row, "label") == "nocall" and table.is_named("label", BIRDNET_LABEL)
    answer = table.cell(row, "present")
    if not (yes_or_no := PRESENCE.fullmatch(answer)):
        raise LineError(row.line, f"{table.name('present')!r} must be 1 or 0, not {answer[:40]!r}.")
    return not yes_or_no["yes"]


def _repaired(entry: Entry, line: int, problems: Problems) -> Entry:
    if entry.onset is None or entry.offset is None:
        return entry
    if not (abs(entry.onset) <= MOST_SECONDS and abs(entry.offset) <= MOST_SECONDS):
        raise LineError(line, f"a time is past the limit of {MOST_SECONDS:,} s. Is it in seconds?")
    if entry.offset < entry.onset:
        problems[REVERSED].append(line)
        return entry._replace(onset=None, offset=None)
    if entry.onset < 0:
        problems["a negative time is read as 0"].append(line)
        return entry._replace(onset=0.0, offset=max(entry.offset, 0.0))
    return entry


def _check_decimal_marks(table: Table) -> None:
    """Refuse 1,234 and 1.234 where the file's other times suggest that they mean thousands."""
    times = [(row.line, table.cell(row, role)) for row in table.rows for role in ("onset", "offset")]
    commas, points = ([(line, cell) for line, cell in times if mark in cell] for mark in ",.")
    # Semicolons are the sign of a decimal comma. Elsewhere it is doubtful among whole numbers too.
    mostly_whole = table.delimiter != ";" and len(commas) <= len(times) / 2
    for marked, doubtful in ((commas, points or mostly_whole), (points, commas)):
        if marked and doubtful and all(THOUSANDS.fullmatch(cell) for _, cell in marked):
            line, cell = marked[0]
            raise LineError(line, f"{cell!r} could be a decimal or thousands. Write every time like 1234.5.")


def _one_view_of_each_selection(table: Table) -> list[Row]:
    """Raven lists a selection once for each view, and may label only one of them."""
    if "file_offset" not in table.columns and "onset" in table.columns:
        for row in table.rows:
            if table.cell(row, "filename") != table.cell(table.rows[0], "filename"):
                raise LineError(
                    row.line, "a Raven table over several files needs the File Offset (s) column."
                )
    chosen: dict[tuple[str, ...], Row] = {}
    for row in table.rows:
        key = tuple(table.cell(row, role) for role in ("selection", "filename", "onset", "offset"))
        if key not in chosen or not table.cell(chosen[key], "label"):
            chosen[key] = row
    return list(chosen.values())


def _are_youtube_positions(entries: list[Entry]) -> bool:
    """DCASE 2017's weak files repeat the clip's place in its video, which is also in the clip's name."""
    for entry in entries:
        span = YOUTUBE_SPAN.search(entry.filename)
        if not span or (float(span[1]), float(span[2])) != (entry.onset, entry.offset):
            return False
    return any(entry.onset for entry in entries)
