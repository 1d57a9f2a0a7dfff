"""What every chapter needs: its data, figures, sentences, sounds, the library's source, and solutions."""

import ast
import inspect
import os
import textwrap
from collections.abc import Iterable
from html import escape
from typing import Any

import ipywidgets
import matplotlib
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rescaps_lib.datasets.mixing.mixer import Placement, Soundscape
from rescaps_lib.datasets.published import esc10
from rescaps_lib.plots import STYLE
from rescaps_lib.support.errors import InputError
from rescaps_lib.widgets.media import audio_html, caption_html, credit_html, figure_html
from rescaps_lib.widgets.pages import is_static

SOLUTION = "# @title Solution\n"


def setup() -> None:
    """Use the book's style, and make each cell whose title is "Solution" wait for a click."""
    matplotlib.rcParams.update(STYLE)
    pd.set_option("display.precision", 3, "display.max_colwidth", None)
    if shell := get_ipython():
        shell.input_transformers_post.append(_hold_back)


def data_name() -> str:
    """``esc10``, downloaded on first use, or else ``synthetic``. ``RESCAPS_BOOK_DATA`` overrides it."""
    if chosen := os.environ.get("RESCAPS_BOOK_DATA"):
        return chosen
    try:
        esc10.recordings()
    except InputError as error:
        print(f"Using synthetic sounds in place of ESC-10's recordings. {error}")
        return "synthetic"
    return "esc10"


def show(figure: Figure, caption: str) -> None:
    """Show a figure above its caption, which is also its text for a reader who cannot see it."""
    display(HTML(f"<div>{figure_html(figure, caption)}</div>{caption_html(caption)}"))


def show_text(text: str) -> None:
    """Show Markdown. A sentence that holds a computed number cannot go stale."""
    display(Markdown(inspect.cleandoc(text)))


def listen(
    samples: NDArray,
    sample_rate: int,
    caption: str,
    *,
    normalize: bool = True,
    credit: Iterable[Placement] = (),
) -> None:
    """Show a player for mono samples, which were made from the sounds in ``credit``.

    Without ``normalize``, a quiet sound stays quiet.
    """
    player = audio_html(samples, sample_rate, caption, normalize=normalize)
    display(
        HTML(f'<div class="rescaps-sound"><div>{escape(caption)}</div>{player}{credit_html(credit)}</div>')
    )


def play(scene: Soundscape, caption: str, start: float = 0, stop: float = 10) -> None:
    """Play a scene, or the seconds from ``start`` to ``stop`` as loud as they are in it, with credits."""
    samples, rate = scene.samples, scene.sample_rate
    first, last = round(start * rate), round(stop * rate)
    heard = [part for part in scene.placements if part.start < last and part.start + len(part.sound) > first]
    listen(0.8 * samples[first:last] / abs(samples).max(), rate, caption, normalize=False, credit=heard)


def source(*things: Any) -> None:
    """Show the library's own code for some functions, methods or classes."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in things)
    display(Markdown(f"````python\n# {inspect.unwrap(things[0]).__module__}\n{code}````"))


def solution(code: str, variables: dict[str, Any]) -> None:
    """Run code when a button is pressed, on a copy of ``variables``, so that it replaces none of them."""
    variables = dict(variables)  # as they are now, whatever the reader goes on to do with the names
    if is_static():
        return _run(code, variables)
    button, answer = ipywidgets.Button(description="Show the solution"), ipywidgets.Output()

    def reveal(_: object) -> None:
        button.description, button.disabled = "Working…", True
        with answer:
            _run(code, variables)
        button.close()

    button.on_click(reveal)
    return display(button, answer)


def _hold_back(lines: list[str]) -> list[str]:
    if lines[:1] != [SOLUTION]:
        return lines
    return [f"import {__name__}; {__name__}.solution({''.join(lines)!r}, globals())\n"]


def _run(code: str, variables: dict[str, Any]) -> None:
    """As a cell runs: the value of the last line is shown."""
    cell = ast.parse(code)
    last = cell.body[-1]
    if isinstance(last, ast.Expr):
        cell.body.pop()
    exec(compile(cell, "<solution>", "exec"), variables)
    if isinstance(last, ast.Expr) and (value := eval(ast.unparse(last), variables)) is not None:
        display(value)
