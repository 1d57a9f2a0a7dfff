"""The exceptions that a user is shown without a traceback."""

from collections.abc import Mapping


class InputError(ValueError):
    """A file, a name or a setting cannot be used. The message says which, and what to do."""


class Stopped(KeyboardInterrupt):
    """An interrupt, with a message that says how to go on."""

    def _render_traceback_(self) -> list[str]:  # what a notebook shows
        return [str(self)]


def choose[T](kind: str, name: str, choices: Mapping[str, T]) -> T:
    """Look ``name`` up, or say which names there are."""
    if name not in choices:
        raise InputError(f"There is no {kind} called {name!r}. Choose from: {', '.join(choices)}.")
    return choices[name]
