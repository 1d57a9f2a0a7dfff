"""What the folders in a recording's path say about it: its class, its split, or that it is a background.

Names are paths relative to the user's folder.
"""

import re
from collections.abc import Sequence

import pandas as pd

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.names import name_parts

SPLITS = {
    "train": "train(ing)?",
    "validation": "val(id(ation)?)?|dev",
    "test": "test(ing)?|eval(uation)?",
}
FOLD = re.compile(r"fold[ _-]?\d+", re.IGNORECASE)
BACKGROUND = re.compile(r"_?(backgrounds?|(background[ _-]?)?noises?)_?", re.IGNORECASE)


def split_named(text: str) -> str | None:
    """The split that a folder's name or a table's cell spells, if any."""
    spelled = (
        split for split, name in SPLITS.items() if re.fullmatch(f"(?i)({name})([ _-]?(set|data))?", text)
    )
    return next(spelled, None)


def split_of(name: str) -> str | None:
    """The split that a recording's folders put it in, if any."""
    return next(filter(None, map(split_named, name_parts(name)[:-1])), None)


def is_background(name: str) -> bool:
    """Whether a recording lies in a folder of sounds that belong to no class."""
    return any(map(BACKGROUND.fullmatch, name_parts(name)[:-1]))


def from_subfolders(names: Sequence[str]) -> pd.DataFrame:
    """Tag each recording with its class's folder. A background gets a row with no label.

    The table is empty unless there are two classes, or one and a background.
    """
    folders = {
        name: [part for part in name_parts(name)[:-1] if not (split_named(part) or FOLD.fullmatch(part))]
        for name in names
    }
    while folders := {name: parts for name, parts in folders.items() if parts}:
        if len({parts[0] for parts in folders.values()}) > 1:
            break
        folders = {name: parts[1:] for name, parts in folders.items()}  # one folder round all, such as audio/
    return event_table(
        (name, None, None, None if is_background(name) else parts[0]) for name, parts in folders.items()
    )
