"""What the folders in a recording's path say about it: its class, its split, or that it is a background.

Names are paths relative to the user's folder.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.names import name_parts

SPELLINGS = {
    "train": "train(ing)?",
    "validation": "val(id(ation|ate)?)?|dev(el(opment)?)?",
    "test": "test(s|ing)?|eval(uation)?|h[eo]ld[ _-]?out",
}
ENDING = "([ _-]?(set|data|split|audio|files|clips|list|labels))?"
FOLD = re.compile(r"fold[ _-]?\d+", re.IGNORECASE)
BACKGROUND = re.compile(r"_?(backgrounds?|(background[ _-]?)?noises?)_?", re.IGNORECASE)


class Place(NamedTuple):
    """Where a recording lies."""

    split: str | None  # the name of its folder for a split, if it is in one
    fold: str | None  # and for a fold
    folders: tuple[str, ...]  # the others


def split_named(text: str) -> str | None:
    """The split that a folder's name or a table's cell spells, if any."""
    spelled = (split for split, name in SPELLINGS.items() if re.fullmatch(f"(?i)({name}){ENDING}", text))
    return next(spelled, None)


def places_of(names: Sequence[str]) -> dict[str, Place]:
    """Sort out each recording's folders. Among car/ and bus/, train/ is a class and not a split."""
    paths, children = {name: name_parts(name)[:-1] for name in names}, defaultdict(set)
    for path in set(paths.values()):
        for depth, folder in enumerate(path):
            children[path[:depth]].add(folder)
    splits = set()
    for parent, folders in children.items():
        named = {folder for folder in folders if split_named(folder)}
        is_alone = all(map(BACKGROUND.fullmatch, folders - named))
        for folder in named:
            is_plain = folders == named or (is_alone and (*parent, folder) in children)
            if split_named(folder) != "train" or len(named) > 1 or is_plain:
                splits.add((*parent, folder))

    def place(path: tuple[str, ...]) -> Place:
        at = next((depth for depth in range(len(path)) if path[: depth + 1] in splits), None)
        others = (part for depth, part in enumerate(path) if depth != at and not FOLD.fullmatch(part))
        return Place(None if at is None else path[at], next(filter(FOLD.fullmatch, path), None), (*others,))

    return {name: place(path) for name, path in paths.items()}


def is_background(name: str) -> bool:
    """Whether a recording lies in a folder of sounds that belong to no class."""
    return any(map(BACKGROUND.fullmatch, name_parts(name)[:-1]))


def from_subfolders(names: Sequence[str]) -> pd.DataFrame:
    """Tag each recording with its class's folder. A background gets a row with no label.

    The table is empty unless there are two classes, or one and a background.
    """
    folders = {name: place.folders for name, place in places_of(names).items()}
    while folders := {name: parts for name, parts in folders.items() if parts}:
        if len({parts[0] for parts in folders.values()}) > 1:
            break
        folders = {name: parts[1:] for name, parts in folders.items()}  # one folder round all, such as audio/
    return event_table(
        (name, None, None, None if BACKGROUND.fullmatch(parts[0]) else parts[0])
        for name, parts in folders.items()
    )
