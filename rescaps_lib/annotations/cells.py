"""From a label file to rows of text cells, and from a cell to a time."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from rescaps_lib.support.errors import InputError

MOST_BYTES = 200_000_000
MOST_LINES = 2_000_000

# Seconds with either decimal mark, or m:ss, or h:mm:ss.
TIME = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?|\d+(:[0-5]\d){1,2}([.,]\d+)?")
# What a spreadsheet would run. A plain name such as "-5QrBL6MzLg.wav" calls nothing, and DCASE has many.
FORMULA = re.compile(r"'*([=+@]|-.*[^\w ./-])", re.DOTALL)


class Row(NamedTuple):
    line: int
    cells: list[str]


class LineError(InputError):
    """A fault at one line. The reader adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def read_text(path: Path) -> str:
    """A file's UTF-8 text, with plain line ends."""
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise InputError(f"it is past the limit of {MOST_BYTES // 10**6} MB or {MOST_LINES:,} lines.")
    advice = 'this is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
    if b"\0" in data:
        raise LineError(data.count(b"\n", 0, data.index(b"\0")) + 1, advice)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise LineError(error.object.count(b"\n", 0, error.start) + 1, advice) from None


def split_rows(text: str, delimiter: str, *, quotes: bool = True) -> list[Row]:
    """The rows that have any text, with spaces trimmed."""
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            if reader.line_num > line and any("\n" in cell and delimiter in cell for cell in cells):
                raise csv.Error("the quote swallows other rows")
            cells = [cell.strip() for cell in cells]
            if any(cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if quotes and delimiter == "\t":  # Audacity and Raven write a quotation mark as it is
            return split_rows(text, delimiter, quotes=False)
        raise LineError(line, f"a quotation mark is misplaced, or a cell is too long ({error}).") from None
    return rows


def to_seconds(cell: str, line: int) -> float:
    """The time that a cell holds."""
    if not TIME.fullmatch(cell):
        found = f"{cell[:40]!r} is not a time" if cell else "a time is missing"
        raise LineError(line, f"{found}. Write seconds, such as 1234.5, with no unit or thousands separator.")
    seconds = 0.0
    for part in cell.replace(",", ".").split(":"):
        seconds = 60 * seconds + float(part)
    return seconds


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return "'" + text if FORMULA.match(text) else text


def unprotect(text: str) -> str:
    """The inverse of :func:`protect`."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
