"""The colours and the matplotlib settings of every figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's palette: blue, orange, green, vermilion, purple, sky blue, black. Yellow is too pale.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
INK, GREY, PALE = "#222832", "#8A919C", "#E4E7EB"
HIT, MISS, FALSE_ALARM = "#2A8FD4", "#E69F00", "#DC267F"  # these three also stand out on a dark page
WIDTH_INCHES = 7.2

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",  # its own paper, so that it reads the same on a dark page
    "figure.figsize": (WIDTH_INCHES, 3),
    "font.size": 10,
    "grid.color": PALE,
    "image.cmap": "magma",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 9,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 9,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the style, and leave the caller's own settings as they were."""
    with matplotlib.rc_context(STYLE):
        yield


@styled()
def figure(rows: int = 1, columns: int = 1, *, height: float = 3.0, **options: Any) -> tuple[Figure, Any]:
    """Like ``pyplot.subplots``, at the page's width. ``height`` is the whole figure's, in inches."""
    made = Figure(figsize=(WIDTH_INCHES, height), dpi=150)
    return made, made.subplots(rows, columns, **options)


def plain(text: str) -> str:
    """Keep matplotlib from reading a user's label or file name as maths."""
    return text.replace("$", r"\$")
