"""Knobs, and a picture that follows them.

The drawing function is called beforehand at every position, and a few lines of JavaScript show the one that
the knobs point at. So a control needs no kernel, and is as quick in a notebook as in a page.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import product
from typing import Any

from matplotlib.figure import Figure

from rescaps_lib.widgets.media import caption_html, figure_html
from rescaps_lib.widgets.pages import Page, asset, json_script


class Choice:
    """A menu. ``values`` is a sequence, or a mapping from the text shown to the value passed."""

    def __init__(self, label: str, values: Iterable[Any] | Mapping[str, Any], *, start: Any = None) -> None:
        if not isinstance(values, Mapping):
            values = {f"{value:g}" if isinstance(value, float) else str(value): value for value in values}
        self.label = label
        self.texts, self.values = list(values), list(values.values())
        self.start = 0 if start is None else self.values.index(start)

    def html(self, name: str) -> str:
        options = "".join(
            f"<option{' selected' * (i == self.start)}>{escape(text)}</option>"
            for i, text in enumerate(self.texts)
        )
        return f'<select name="{name}" autocomplete="off">{options}</select>'


class Slider(Choice):
    """A slider that stops at each of ``values``."""

    def html(self, name: str) -> str:
        return (
            f'<input type="range" name="{name}" max="{len(self.values) - 1}" value="{self.start}" '
            f'data-texts="{escape(json.dumps(self.texts))}" autocomplete="off" data-lm-suppress-shortcuts>'
            f"<output>{escape(self.texts[self.start])}</output>"
        )


@dataclass(frozen=True, repr=False)
class Control(Page):
    """As a cell's last line it shows itself."""

    knobs: Mapping[str, Choice]
    draw: Callable[..., Figure | str]
    caption: str

    def html(self) -> str:
        """The control, which holds the picture for every position."""
        positions = product(*(range(len(knob.values)) for knob in self.knobs.values()))
        pictures = {",".join(map(str, position)): self._picture(position) for position in positions}
        first = pictures[",".join(str(knob.start) for knob in self.knobs.values())]
        knobs = "".join(
            f'<label class="rescaps-knob"><span>{escape(knob.label)}</span>{knob.html(name)}</label>'
            for name, knob in self.knobs.items()
        )
        return (
            f"<style>{asset('controls.css')}</style>"
            f'<div class="rescaps-control" role="group" aria-label="{escape(self.caption)}">'
            f'<div class="rescaps-knobs">{knobs}</div><div class="rescaps-panel">{first}</div>'
            f"{json_script(pictures)}<script>{asset('controls.js')}</script></div>{caption_html(self.caption)}"
        )

    def _picture(self, position: Sequence[int]) -> str:
        knobs = list(zip(self.knobs.items(), position, strict=True))
        drawn = self.draw(**{name: knob.values[i] for (name, knob), i in knobs})
        if isinstance(drawn, str):
            return drawn
        # The titles hold the readouts. On a phone they are too small to read, so they are text as well.
        titles = [ax.get_title(side) for ax in drawn.axes for side in ("left", "center")]
        readouts = "".join(f"<span>{escape(title)}</span>" for title in titles if title)
        settings = (f"{knob.label}: {knob.texts[i]}." for (_, knob), i in knobs)
        picture = figure_html(drawn, " ".join([self.caption, *settings]))
        return f'<div class="rescaps-readouts">{readouts}</div>{picture}'


def control(draw: Callable[..., Figure | str], *, caption: str, **knobs: Choice) -> Control:
    """Give each of ``draw``'s parameters a knob. ``caption`` says what to see in the picture.

    Examples
    --------
    >>> areas = control(lambda side: f"{side**2}", caption="A square's area.", side=Slider("Side", [1, 2, 3]))
    """
    inspect.signature(draw).bind(**knobs)  # a misspelt knob would otherwise move nothing
    return Control(knobs, draw, caption)
