"""Which column of a label file holds what: by its header, or else by its place."""

import csv
import re
from dataclasses import dataclass
from itertools import pairwise

from rescaps_lib.annotations.cells import TIME, LineError, Row, split_rows
from rescaps_lib.annotations.names import is_audio_name, some
from rescaps_lib.support.errors import InputError

DELIMITERS = "\t;,"
MOST_TITLE_LINES = 50

# The names of each role, in lower case with letters only. A later pattern serves if no earlier one does.
ROLES = {
    "filename": (
        "(audio|sound|wav)?file(name|path|s)?|fname|beginpath",
        "beginfile|path|(audio|clip|recording)(id|name)?",
    ),
    "onset": ("(event)?(onset|start|begin)(time)?(in)?(s|secs?|seconds)?", "from|tmin"),
    "offset": ("(event)?(offset|end|stop)(time)?(in)?(s|secs?|seconds)?", "to|tmax"),
    "duration": ("(duration|length)(in)?(s|secs?|seconds)?",),
    "file_offset": ("fileoffsets?",),
    "selection": ("selection",),
    "label": (
        "eventlabels?",
        "labels?|annotation",
        "(event|sound)?(class|type)(es|name|label)?|tags?|category|species|commonname|event|sound",
    ),
}
NEVER_LABELS = re.compile(
    "|view|channel|index|id|unnamed|notes?|comments?|remarks?|score|confidence|probability|endfile|endpath"
)

# Files without a header, by their number of columns: Audacity's, DCASE's and TUT's.
LAYOUTS = {
    2: {"onset": 0, "offset": 1, "label": 2},
    3: {"onset": 0, "offset": 1, "label": 2},
    4: {"filename": 0, "onset": 1, "offset": 2, "label": 3},
    5: {"filename": 0, "onset": 2, "offset": 3, "label": 4},
    7: {"filename": 0, "onset": 2, "offset": 3, "label": 4},
}
HEADER_ADVICE = "Name the columns filename, onset, offset and event_label, in a header."


@dataclass(frozen=True)
class Table:
    """The data rows of a label file, and what their columns mean."""

    rows: list[Row]
    columns: dict[str, int]  # the place of each role that the file has
    width: int
    delimiter: str
    lists_labels: bool = False  # a cell may hold several tags, as DESED's event_labels does
    doubts: tuple[str, ...] = ()


def find_table(text: str) -> Table:
    """Find the delimiter, the header if there is one, and the columns."""
    best, header_line, delimiter = 0, 0, "\t"
    for line, start in enumerate(text.split("\n", MOST_TITLE_LINES)[:MOST_TITLE_LINES], 1):
        for candidate in DELIMITERS:
            cells = next(csv.reader([start[:10_000]], delimiter=candidate, skipinitialspace=True))
            if (count := _count_known_names(cells)) > best:
                best, header_line, delimiter = count, line, candidate
    if not best:
        return _without_header(text)
    rows = split_rows(text, delimiter)
    if all(row.line != header_line for row in rows):
        raise LineError(header_line, "a quotation mark on an earlier line swallows the header.")
    header, *body = (row for row in rows if row.line >= header_line)
    for line, cells in rows[: -len(body) - 1]:
        if len(cells) == len(header.cells) and _has_times(cells):
            raise LineError(line, f"there is data above the header, which is on line {header.line}.")
    return _with_header(header, [row for row in body if row.cells != header.cells], delimiter)


def _plain(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.lower())


def _places(names: list[str], role: str) -> list[int]:
    """The columns whose names fit a role best."""
    fits = ([k for k, name in enumerate(names) if re.fullmatch(p, _plain(name))] for p in ROLES[role])
    return next(filter(None, fits), [])


def _count_known_names(cells: list[str]) -> int:
    """How many roles a row names, or 0 if it is no header."""
    if any(TIME.fullmatch(cell.strip()) or is_audio_name(cell) or re.search("[\t;]", cell) for cell in cells):
        return 0
    roles = [role for role in ROLES if _places(cells, role)]
    return len(roles) if len(roles) > 1 or roles == ["filename"] else 0


def _has_times(cells: list[str]) -> bool:
    return any(TIME.fullmatch(first) and TIME.fullmatch(second) for first, second in pairwise(cells))


def _with_header(header: Row, rows: list[Row], delimiter: str) -> Table:
    """Give each role the column with the best name. Where no name fits, a lone other column may serve."""
    names, doubts = header.cells, []
    example = {k: cell for row in reversed(rows) for k, cell in enumerate(row.cells[: len(names)]) if cell}
    filled = [name if k in example else "" for k, name in enumerate(names)]  # these beat empty columns
    places = {role: _places(filled, role) or _places(names, role)[:1] for role in ROLES}
    others = sorted(example.keys() - {k for found in places.values() for k in found})
    places["filename"] = places["filename"] or [k for k in others if is_audio_name(example[k])][:1]
    others = [
        k for k in others if not is_audio_name(example[k]) and not NEVER_LABELS.fullmatch(_plain(names[k]))
    ]
    is_raven = bool(places["selection"] and places["onset"])

    if not places["onset"] and (
        places["offset"] or any(re.search("start|begin|onset", names[k].lower()) for k in others)
    ):
        raise LineError(header.line, f"no column gives the onset in seconds. {HEADER_ADVICE}")
    if places["onset"] and not places["offset"] + places["duration"]:
        raise LineError(header.line, f"no column gives the offset in seconds. {HEADER_ADVICE}")
    if not places["label"] or (is_raven and places["label"][0] not in example):
        places["label"] = [k for k in others if "(" not in names[k]]  # Raven's measurements have units
        others = [k for k in others if k not in places["label"]]
        if places["label"] and not is_raven:
            doubts.append(f"the column {names[places['label'][0]]!r} is taken to hold the labels")
    for role, found in places.items():
        if len(found) > 1:
            raise LineError(
                header.line, f"any of {some(names[k] for k in found)} could be the {role}. {HEADER_ADVICE}"
            )
    if not places["filename"] + places["onset"]:
        raise LineError(header.line, f"no column gives file names or times. {HEADER_ADVICE}")
    if others and not is_raven and not (places["filename"] and places["onset"]):
        lacking = "times" if places["filename"] else "file names"
        doubts.append(f"it is read as having no {lacking}, and {some(names[k] for k in others)} is not used")
    columns = {role: found[0] for role, found in places.items() if found}
    lists_labels = "label" in columns and _plain(names[columns["label"]]).endswith(
        ("labels", "tags", "classes")
    )
    return Table(rows, columns, len(names), delimiter, lists_labels, tuple(doubts))


def _without_header(text: str) -> Table:
    present = [delimiter for delimiter in DELIMITERS if delimiter in text] or ["\t"]
    delimiter = next((d for d in present if re.search(rf'\d[" ]*{d}[" ]*[\d.]', text)), present[0])
    rows = [row for row in split_rows(text, delimiter) if row.cells[0] != "\\"]  # Audacity's frequencies
    if not rows:
        return Table([], {}, 0, delimiter)
    start = next(
        (k for k, row in enumerate(rows) if _has_times(row.cells) or is_audio_name(row.cells[0])), None
    )
    if start is None:
        raise InputError(f"it has no row of events or tags, so it is not a label file. {HEADER_ADVICE}")
    for line, cells in rows[:start]:
        if any(cells[1:]):  # more than a title
            raise LineError(line, f"{some(cells, 7)} is neither an event nor a known header. {HEADER_ADVICE}")
    rows = rows[start:]
    first = next((row for row in rows if _has_times(row.cells)), None)
    if first is None:
        return Table(rows, _name_and_tag_columns(rows), 2, delimiter)
    width = max(k for k, cell in enumerate(first.cells, 1) if cell)
    columns = LAYOUTS.get(width)
    if (
        columns is None
        or (width > 4 and TIME.fullmatch(first.cells[1]))
        or is_audio_name(first.cells[width - 1])
    ):
        raise LineError(first.line, f"it is not clear what these {width} columns hold. {HEADER_ADVICE}")
    if width == 3 and not TIME.fullmatch(first.cells[0]):
        raise LineError(first.line, f"{first.cells[0]!r} could be a file name or a label. {HEADER_ADVICE}")
    return Table(rows, columns, max(width, 3), delimiter)


def _name_and_tag_columns(rows: list[Row]) -> dict[str, int]:
    """A list of files. A second column holds tags, unless it is TUT's scene, which repeats the folder."""
    seconds = [(line, cells[0], cells[1]) for line, cells in rows if any(cells[1:])]
    if all(name.split("/")[-2:-1] == [second] and name.startswith("audio/") for _, name, second in seconds):
        return {"filename": 0}
    for line, _, tag in seconds:
        if "," in tag:
            raise LineError(
                line, f"{tag!r} could be one label or several. Add a header: event_label or event_labels."
            )
    return {"filename": 0, "label": 1}
