"""Scores of an estimate against a reference."""

from rescaps_lib.metrics.polyphonic import psds
from rescaps_lib.metrics.report import Report, score

__all__ = ["Report", "psds", "score"]
