"""One recording against time. Most functions draw on the axes they are given, so that they stack."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from rescaps_lib.annotations.events import timed
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.plots.style import COLOURS, GREY, PALE, figure, plain, styled

MOST_COLUMNS = 2000  # more than a figure has pixels


def peaks(values: NDArray, most: int = MOST_COLUMNS) -> NDArray:
    """Shorten the first axis to at most ``most``, keeping each stretch's largest value."""
    starts = np.linspace(0, len(values), min(most, len(values)), endpoint=False).astype(int)
    return np.maximum.reduceat(values, starts)


@styled()
def waveform(ax: Axes, samples: NDArray, sample_rate: int) -> None:
    """Amplitude against seconds. A long sound is drawn as its envelope."""
    duration = len(samples) / sample_rate
    top, bottom = peaks(samples), -peaks(-samples)
    seconds = np.linspace(0, duration, len(top), endpoint=False)
    ax.fill_between(seconds, bottom, top, color=COLOURS[0], linewidth=0.8)
    ax.set(xlim=(0, duration), xlabel="Time (s)", ylabel="Amplitude")
    _label_time_once(ax)


@styled()
def spectrogram(
    ax: Axes,
    values: NDArray,
    frame_seconds: float,
    *,
    unit: str | None = "Level (dB)",
    ylabel: str = "Mel band",
    limits: tuple[float, float] | None = None,
) -> AxesImage:
    """A ``(frames, bands)`` array as a picture. ``unit`` names the colour bar; ``None`` leaves it out."""
    extent = (0, len(values) * frame_seconds, -0.5, values.shape[1] - 0.5)
    image = ax.imshow(peaks(values).T.astype(np.float32), origin="lower", aspect="auto", extent=extent)
    if limits:
        image.set_clim(*limits)
    ax.set(xlabel="Time (s)", ylabel=ylabel)
    _label_time_once(ax)
    if unit:
        # Inset, so that the time axis stays in line with the axes above and below.
        bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.015, 0, 0.018, 1)), label=unit)
        bar.outline.set_visible(False)
    return image


@styled()
def frame_scores(ax: Axes, frames: NDArray, classes: Sequence[str], frame_seconds: float) -> AxesImage:
    """``(frames, classes)`` scores as one row of colour for each class, the first on top."""
    image = spectrogram(ax, frames, frame_seconds, unit="Score", ylabel="", limits=(0, 1))
    image.set(cmap="Blues", interpolation="nearest")
    _label_rows(ax, classes)
    return image


@styled()
def timeline(
    ax: Axes,
    events: pd.DataFrame,
    *,
    reference: pd.DataFrame | None = None,
    classes: Sequence[str] | None = None,
    duration: float | None = None,
) -> None:
    """One recording's events as bars, a row for each class. ``reference`` is drawn above them in grey."""
    layers = [("detected", timed(events), COLOURS[0], -0.3, 0.6)]
    if reference is not None:
        layers = [
            ("reference", timed(reference), GREY, -0.38, 0.36),
            ("detected", timed(events), COLOURS[0], 0.02, 0.36),
        ]
    if classes is None:
        classes = sorted({label for _, table, *_ in layers for label in table["event_label"]})
    for name, table, colour, shift, height in layers:
        for row, label in enumerate(classes):
            own = table[table["event_label"] == label]
            spans = list(zip(own["onset"], own["offset"] - own["onset"], strict=True))
            ax.broken_barh(spans, (row + shift, height), color=colour, linewidth=0.3)
        ax.fill([], [], color=colour, label=name)
    if reference is not None:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0, borderaxespad=0.3)
    ax.set(xlim=(0, duration), xlabel="Time (s)")
    ax.hlines(np.arange(1, len(classes)) - 0.5, 0, 1, PALE, lw=0.8, transform=ax.get_yaxis_transform())
    ax.grid(axis="x")
    _label_rows(ax, classes)
    _label_time_once(ax)


@styled()
def detections(scores: Scores, events: pd.DataFrame) -> Figure:
    """One recording's frame scores, above its events."""
    made, (above, below) = figure(2, height=1.6 + 0.42 * len(scores.classes), sharex=True)
    frame_scores(above, scores.frames[0], scores.classes, scores.frame_seconds)
    timeline(below, events, classes=scores.classes, duration=scores.durations[0])
    above.set_title(plain(scores.filenames[0][-60:]))
    below.set_title("Detected events")
    return made


def _label_rows(ax: Axes, classes: Sequence[str]) -> None:
    ax.set_yticks(range(len(classes)), [plain(label) for label in classes])
    ax.set_ylim(max(len(classes), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def _label_time_once(ax: Axes) -> None:
    """In a stack that shares its time axis, only the lowest axes names it."""
    place = ax.get_subplotspec()
    if place and not place.is_last_row() and len(ax.get_shared_x_axes().get_siblings(ax)) > 1:
        ax.set_xlabel("")
