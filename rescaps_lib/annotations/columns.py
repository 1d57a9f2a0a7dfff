"""Which column of a label file holds what: by its header, or else by its place."""

import csv
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from rescaps_lib.annotations.cells import TIME, LineError, Row, split_rows
from rescaps_lib.annotations.names import is_audio_name, some
from rescaps_lib.support.errors import InputError

DELIMITERS = "\t;,"
MOST_TITLE_LINES = 50

# Columns' names are compared in lower case, with letters only.
LABEL = "labels?|(event|sound)?class(es|name|label)?|tags?|category|species|event|sound"
VAGUE_LABEL = "annotation|(event|sound|call)?type(name|label)?"  # as often a remark on the class as the class
BIRDNET_LABEL = "commonname|scientificname|speciescode"  # three names for one class
SOURCE = "fsid|(src|source)(file(name)?|id|recording)"  # the recording that a clip was cut from
# The names of each role. A later pattern serves if no earlier one does.
ROLES = {
    "filename": (
        "(audio|sound|wav|slice)?file(name|path|s)?|fname|beginpath",
        "beginfile|path|(audio|clip|recording)(id|name)?",
    ),
    "onset": ("(event)?(onset|start|begin)(time)?(in)?(s|secs?|seconds)?", "from|tmin"),
    "offset": ("(event)?(offset|end|stop)(time)?(in)?(s|secs?|seconds)?", "to|tmax"),
    "duration": ("(duration|length)(in)?(s|secs?|seconds)?",),
    "file_offset": ("fileoffsets?",),
    "selection": ("selection",),
    "present": ("(is)?(present|presence(absence)?|detected|heard)",),
    "split": ("split|subset|partition", "set"),
    "fold": ("fold",),
    "group": ("group(id)?", SOURCE),
    "label": ("eventlabels?", f"{LABEL}|{VAGUE_LABEL}|{BIRDNET_LABEL}"),
}
NEVER_LABELS = re.compile(
    "|view|channel|index|id|unnamed|notes?|comments?|remarks?|score|confidence|probability"
    "|(begin|end)(date|clock|hour|sample|file|path).*|pfc.*"  # Raven's own
)
CIRCUMSTANCES = "site|location|annotator|observer|date"
NUMBER_OR_DATE = re.compile(r"[-+.]?\d[\d\W_TZeE]*([AP]M)?")
VERDICT = "(is)?(absent|absence|valid|correct|verified|confirmed|(true|false)positive)"
NESTED = re.compile(r"""[\[{]\s*["'{\[]|\[\]$""")  # JSON, or a list as Python prints it
SPACED = re.compile(r"^ *(?:([^,;\n]*\.[A-Za-z]\w+) +)?((?:[-\d.,:]*\d(?: +|$)){2,})", re.MULTILINE)

# Files without a header, by their number of columns: Audacity's, DCASE's and TUT's.
LAYOUTS = {
    2: {"onset": 0, "offset": 1, "label": 2},
    3: {"onset": 0, "offset": 1, "label": 2},
    4: {"filename": 0, "onset": 1, "offset": 2, "label": 3},
    5: {"filename": 0, "onset": 2, "offset": 3, "label": 4},
    7: {"filename": 0, "onset": 2, "offset": 3, "label": 4},
}
HEADER_ADVICE = "Name the columns filename, onset, offset (or duration) and event_label, in a header."
CHOICE_ADVICE = "Choose one with --label-column, or label_column= in Python."


@dataclass(frozen=True)
class Table:
    """The data rows of a label file, and what their columns mean."""

    rows: list[Row]
    columns: dict[str, int]  # the place of each role that the file has
    width: int
    delimiter: str
    header: Row | None = None
    doubts: tuple[str, ...] = ()

    def cell(self, row: Row, role: str) -> str:
        """A row's text in the column that has this role, or nothing."""
        place = self.columns.get(role, len(row.cells))
        return row.cells[place] if place < len(row.cells) else ""

    def name(self, role: str) -> str:
        """The header's text for this role, or nothing."""
        return self.cell(self.header, role) if self.header else ""

    def is_named(self, role: str, pattern: str) -> bool:
        """Whether the header's text for this role, in lower case and with letters only, fits a pattern."""
        return bool(re.fullmatch(pattern, _plain(self.name(role))))


def find_table(text: str) -> Table:
    """Find the delimiter, the header if there is one, and every column but the labels'."""
    is_spaced = "\t" not in text and SPACED.search(text)
    best, header_line, delimiter = 0, 0, "\t"
    for line, start in enumerate(text.split("\n", MOST_TITLE_LINES)[:MOST_TITLE_LINES], 1):
        if start.endswith('"') and start.count('"') % 2:  # the end of a label that has several lines
            continue
        for candidate in DELIMITERS + " " * bool(is_spaced):
            cells = next(csv.reader([start[:10_000]], delimiter=candidate, skipinitialspace=True))
            if (count := _count_known_names(cells)) > best:
                best, header_line, delimiter = count, line, candidate
    if not best:
        return _without_header(SPACED.sub(_with_tabs, text) if is_spaced else text)
    rows = split_rows(text, delimiter)
    if all(row.line != header_line for row in rows):
        raise LineError(header_line, "a quotation mark on an earlier line swallows the header.")
    header, *body = (row for row in rows if row.line >= header_line)
    for line, cells in rows[: -len(body) - 1]:
        if len(cells) == len(header.cells) and _has_times(cells):
            raise LineError(line, f"there is data above the header, which is on line {header.line}.")
    return _with_header(header, [row for row in body if row.cells != header.cells], delimiter)


def _with_tabs(spaced: re.Match[str]) -> str:
    """The name and times at the start of a row that has spaces between its cells. The rest is its label."""
    return "".join(f"{cell}\t" for cell in (spaced[1], *spaced[2].split()) if cell)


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
    """Give each role the column with the best name."""
    names, example = header.cells, _examples(header, rows)
    filled = [name if k in example else "" for k, name in enumerate(names)]  # these beat empty columns
    places = {role: _places(filled, role) or _places(names, role)[:1] for role in ROLES if role != "label"}
    others = sorted(example.keys() - {k for found in places.values() for k in found})
    places["filename"] = places["filename"] or [k for k in others if is_audio_name(example[k])][:1]

    if not places["onset"] and (
        places["offset"] or any(re.search("start|begin|onset", names[k].lower()) for k in others)
    ):
        raise LineError(header.line, f"no column gives the onset in seconds. {HEADER_ADVICE}")
    if places["onset"] and not places["offset"] + places["duration"]:
        raise LineError(header.line, f"no column gives the offset in seconds. {HEADER_ADVICE}")
    for role, found in places.items():
        if len(found) > 1:
            rivals = some(names[k] for k in found)
            raise LineError(header.line, f"any of {rivals} could be the {role}. Rename all but one.")
    if not places["filename"] + places["onset"]:
        raise LineError(header.line, f"no column gives file names or times. {HEADER_ADVICE}")
    columns = {role: found[0] for role, found in places.items() if found}
    return Table(rows, columns, len(names), delimiter, header)


def _examples(header: Row, rows: list[Row]) -> dict[int, str]:
    """The first cell of each column that has any."""
    width = len(header.cells)
    return {k: cell for row in reversed(rows) for k, cell in enumerate(row.cells[:width]) if cell}


def with_label_column(table: Table, chosen: str | None) -> Table:
    """Settle which column holds the labels: the one that the user chose, or the only one that could."""
    if not table.header:
        return table
    line, names = table.header
    example = _examples(table.header, table.rows)
    spare = [
        k
        for k in sorted(example.keys() - table.columns.values())
        if not is_audio_name(example[k]) and not NEVER_LABELS.fullmatch(_plain(names[k]))
    ]
    if chosen is None:
        found = _possible_labels(table, names, example, spare)
    else:
        found = [k for k, name in enumerate(names) if name.casefold() == chosen.strip().casefold()]
        if not found and (spare or _places(names, "label")):  # or else it is a mere list of files
            raise LineError(line, f"there is no column {chosen!r}, only {some(names, 20)}.")
    if spare and not found and _are_frames(table):
        advice = "Give them as the estimate, just as `rescaps detect --scores` writes them."
        raise LineError(line, f"these look like frame scores, and not like events. {advice}")
    if len(found) > 1:
        raise LineError(
            line, f"any of {some((names[k] for k in found), 9)} could be the label. {CHOICE_ADVICE}"
        )

    columns = {role: k for role, k in table.columns.items() if k not in found}
    unused, doubts = [names[k] for k in spare if k not in found], []
    for k in found:
        columns["label"] = k
        if NESTED.match(example.get(k, "")) and names[k] != "event_label":
            raise LineError(
                line, f"{names[k]!r} holds JSON or lists. Give each event a row of its own. {HEADER_ADVICE}"
            )
        if chosen is None and "selection" not in columns and not _places([names[k]], "label"):
            doubts.append(f"the column {names[k]!r} is taken to hold the labels")
    if verdicts := [name for name in unused if re.fullmatch(VERDICT, _plain(name))]:
        doubts.append(f"every row counts, whatever {some(verdicts)} says")
    table = replace(table, columns=columns)
    if _are_places_in_a_source(table):
        doubts.append("its times are taken as places in the recordings that the clips were cut from")
        columns = {role: k for role, k in columns.items() if role not in ("onset", "offset")}
    elif unused and "selection" not in columns and not {"filename", "onset"} <= columns.keys():
        lacking = "times" if "filename" in columns else "file names"
        doubts.append(f"it is read as having no {lacking}, and {some(unused)} is not used")
    return replace(table, columns=columns, doubts=tuple(doubts))


def _possible_labels(table: Table, names: list[str], example: dict[int, str], spare: list[int]) -> list[int]:
    """The columns that are named like labels. If none is, or only vaguely, the user's own ones count too."""
    named = _places([name if k in spare else "" for k, name in enumerate(names)], "label")
    synonyms = sorted((_plain(names[k]), k) for k in named if re.fullmatch(BIRDNET_LABEL, _plain(names[k])))
    named = sorted(set(named) - {k for _, k in synonyms[1:]})
    is_vague = all(re.fullmatch(VAGUE_LABEL, _plain(names[k])) for k in named)
    if is_vague and (named or "selection" in table.columns or not _places(names, "label")):
        own = [k for k in spare if not re.fullmatch(f"{CIRCUMSTANCES}|{VERDICT}", _plain(names[k]))]
        own = [k for k in own if "(" not in names[k]]  # Raven's measurements have units
        words = [k for k in own if not NUMBER_OR_DATE.fullmatch(example[k])]
        named = sorted({*named, *words}) or [k for k in own if example[k].isdigit()]
    all_agree = all(len({*(row.cells[k] for k in named if k < len(row.cells))}) < 2 for row in table.rows)
    return named[:1] if all_agree else named


def _are_frames(table: Table) -> bool:
    """Whether each row starts where the one before it ends."""
    joins = [(table.cell(row, "offset"), table.cell(after, "onset")) for row, after in pairwise(table.rows)]
    return (
        bool(joins) and "selection" not in table.columns and all(end == start != "" for end, start in joins)
    )


def _are_places_in_a_source(table: Table) -> bool:
    """A table of clips, such as UrbanSound8K's, gives each one span: where it lay in a longer recording."""
    is_cut = table.is_named("group", SOURCE) or table.is_named("filename", "slice.*")
    if not is_cut or not {"filename", "onset"} <= table.columns.keys():
        return False
    spans = {(table.cell(row, "filename"), table.cell(row, "onset")) for row in table.rows}
    return len(spans) == len(dict(spans))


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
        or (width > 3 and TIME.fullmatch(first.cells[0]))  # a time, a row's number or a recording's?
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
