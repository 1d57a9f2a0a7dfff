"""The one exception that the command line prints without a traceback."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """A file, a name or a setting cannot be used. The message says which, and what to do."""


def choose(kind: str, name: str, choices: Mapping[str, T]) -> T:
    """Look ``name`` up, or say which names there are."""
    if name not in choices:
        raise InputError(f"There is no {kind} called {name!r}. Choose from: {', '.join(choices)}.")
    return choices[name]
