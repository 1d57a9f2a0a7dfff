"""One drawing function, two kinds of control.

A live notebook calls the function whenever a knob moves. A static page has no Python, so the function is
called beforehand at every position, and a few lines of JavaScript show the one that the knobs point at.
"""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from importlib.resources import files
from itertools import product
from typing import Any

import ipywidgets
from IPython.display import HTML, display
from matplotlib.figure import Figure

from rescaps_lib.widgets.media import figure_html


def asset(name: str) -> str:
    """A style sheet or a script that lies beside this module."""
    return (files(__package__) / name).read_text("utf-8")


def is_static() -> bool:
    """Whether the output is for a page that will have no kernel. The book's build sets this."""
    return bool(os.environ.get("RESCAPS_STATIC"))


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

    def widget(self) -> Any:
        return ipywidgets.Dropdown(options=self.texts, index=self.start)


class Slider(Choice):
    """A slider that stops at each of ``values``."""

    def html(self, name: str) -> str:
        return (
            f'<input type="range" name="{name}" max="{len(self.values) - 1}" value="{self.start}" '
            f'data-texts="{escape(json.dumps(self.texts))}" autocomplete="off" data-lm-suppress-shortcuts>'
            f"<output>{escape(self.texts[self.start])}</output>"
        )

    def widget(self) -> Any:
        return ipywidgets.SelectionSlider(options=self.texts, index=self.start)


@dataclass(frozen=True)
class Control:
    """Knobs, and panels that follow them. As a cell's last line it shows itself.

    A panel is a function that returns a figure or HTML, and whose parameters name the knobs it follows.
    So a panel that is costly to draw or to store can follow few.
    """

    knobs: Mapping[str, Choice]
    panels: Sequence[Callable[..., Figure | str]]
    alt: str
    css_class: str = ""
    css: str = ""

    def html(self) -> str:
        """The static control. It holds every position of every panel, each distinct one once."""
        start = {name: knob.start for name, knob in self.knobs.items()}
        stored, panels = [], ""
        for panel in self.panels:
            names = self._followed(panel)
            distinct: dict[str, int] = {}
            shown = {}
            for positions in product(*(range(len(self.knobs[name].values)) for name in names)):
                drawn = self._draw(panel, dict(zip(names, positions, strict=True)))
                shown[positions] = distinct.setdefault(drawn, len(distinct))
            sizes = [len(self.knobs[name].values) for name in names]
            stored.append(
                {"knobs": names, "sizes": sizes, "shown": list(shown.values()), "html": list(distinct)}
            )
            first = list(distinct)[shown[tuple(start[name] for name in names)]]
            panels += f'<div class="{_css_classes(panel)}">{first}</div>'
        knobs = "".join(
            f'<label class="{_css_classes(type(knob), "knob")}">'
            f"<span>{escape(knob.label)}</span>{knob.html(name)}</label>"
            for name, knob in self.knobs.items()
        )
        data = json.dumps(stored, separators=(",", ":"), ensure_ascii=False)
        data = data.replace("</", "<\\/").replace("<!", "<\\u0021")  # nothing in it may end the script
        return (
            f"{self._style()}"
            f'<div class="rescaps-control {self.css_class}" role="group" aria-label="{escape(self.alt)}">'
            f'<div class="rescaps-body"><div class="rescaps-knobs">{knobs}</div>{panels}</div>'
            f'<script type="application/json">{data}</script></div><script>{asset("controls.js")}</script>'
        )

    def page(self, title: str) -> str:
        """A whole web page that holds the static control and needs no other file."""
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width,initial-scale=1">'
            f'<title>{escape(title)}</title><body class="rescaps-page">'
            f"<h1>{escape(title)}</h1>{self.html()}</html>"
        )

    def widget(self) -> Any:
        """The live control, which draws a position when a knob reaches it."""
        inputs = {name: knob.widget() for name, knob in self.knobs.items()}

        def redraw(panel: Callable[..., Figure | str], view: Any, _change: object = None) -> None:
            view.value = self._draw(panel, {name: inputs[name].index for name in self._followed(panel)})

        views = []
        for panel in self.panels:
            views.append(_classed(ipywidgets.HTML(), _css_classes(panel)))
            redraw(panel, views[-1])
            for name in self._followed(panel):
                inputs[name].observe(partial(redraw, panel, views[-1]), "index")
        for name, knob in self.knobs.items():
            inputs[name].description = knob.label
            _classed(inputs[name], _css_classes(type(knob), "knob"))
        knobs = _classed(ipywidgets.Box(list(inputs.values())), "rescaps-knobs")
        body = _classed(ipywidgets.Box([knobs, *views]), "rescaps-body")
        style = ipywidgets.HTML(self._style(), layout={"display": "none"})
        return _classed(ipywidgets.Box([style, body]), f"rescaps-control {self.css_class}")

    def _ipython_display_(self) -> None:
        display(HTML(self.html()) if is_static() else self.widget())

    def _followed(self, panel: Callable[..., Any]) -> list[str]:
        return [name for name in inspect.signature(panel).parameters if name in self.knobs]

    def _draw(self, panel: Callable[..., Figure | str], positions: Mapping[str, int]) -> str:
        drawn = panel(**{name: self.knobs[name].values[i] for name, i in positions.items()})
        if isinstance(drawn, str):
            return drawn
        settings = (
            f"{self.knobs[name].label}: {self.knobs[name].texts[i]}." for name, i in positions.items()
        )
        return figure_html(drawn, " ".join([self.alt, *settings]))

    def _style(self) -> str:
        return f"<style>{asset('controls.css')}{self.css}</style>"


def control(draw: Callable[..., Figure | str], *, alt: str, **knobs: Choice) -> Control:
    """Give each of ``draw``'s parameters a knob. ``alt`` says what the picture shows.

    Examples
    --------
    >>> areas = control(lambda side: f"{side**2}", alt="A square's area.", side=Slider("Side", [1, 2, 3]))
    """
    inspect.signature(draw).bind(**knobs)  # a misspelt knob would otherwise move nothing
    return Control(knobs, [draw], alt)


def _css_classes(named: Any, kind: str = "panel") -> str:
    return f"rescaps-{kind} rescaps-{kind}-{getattr(named, '__name__', 'draw').strip('<>').lower()}"


def _classed(widget: Any, classes: str) -> Any:
    for name in classes.split():
        widget.add_class(name)
    return widget
