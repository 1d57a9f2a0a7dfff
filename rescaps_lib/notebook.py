"""What every chapter needs: set up, show a figure, a sentence or the library's source, and play a sound."""

import inspect
import os
import textwrap
from html import escape
from typing import Any

import matplotlib
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rescaps_lib.plots import STYLE
from rescaps_lib.widgets.media import audio_html, figure_html


def setup() -> None:
    """Use the book's style for figures and tables."""
    matplotlib.rcParams.update(STYLE)
    pd.set_option("display.precision", 3, "display.max_colwidth", None)


def data_name() -> str:
    """The data set for a chapter to use: ``RESCAPS_BOOK_DATA``, or the built-in ``synthetic``."""
    return os.environ.get("RESCAPS_BOOK_DATA") or "synthetic"


def show(figure: Figure, alt: str) -> None:
    """Show a figure. ``alt`` says what it shows to a reader who cannot see it."""
    display(HTML(figure_html(figure, alt)))


def show_text(text: str) -> None:
    """Show Markdown. A sentence that holds a computed number cannot go stale."""
    display(Markdown(inspect.cleandoc(text)))


def listen(samples: NDArray, sample_rate: int, caption: str, *, normalize: bool = True) -> None:
    """Show a player for mono samples. Without ``normalize``, a quiet sound stays quiet."""
    player = audio_html(samples, sample_rate, caption, normalize=normalize)
    display(HTML(f'<div class="rescaps-sound"><div>{escape(caption)}</div>{player}</div>'))


def source(*things: Any) -> None:
    """Show the library's own code for some functions, methods or classes."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in things)
    display(Markdown(f"````python\n# {inspect.unwrap(things[0]).__module__}\n{code}````"))
