"""Figures in one colour-blind-safe style. None of them touches pyplot's state or needs a screen."""

from rescaps_lib.plots.diagrams import diagram
from rescaps_lib.plots.sound import detections, frame_scores, spectrogram, timeline, waveform
from rescaps_lib.plots.style import COLOURS, FALSE_ALARM, GREY, HIT, INK, MISS, STYLE, figure, plain
from rescaps_lib.plots.training import learning_curves

__all__ = [
    "COLOURS",
    "FALSE_ALARM",
    "GREY",
    "HIT",
    "INK",
    "MISS",
    "STYLE",
    "detections",
    "diagram",
    "figure",
    "frame_scores",
    "learning_curves",
    "plain",
    "spectrogram",
    "timeline",
    "waveform",
]
