"""Scores of an estimate against a reference."""

from rescaps_lib.metrics.report import Report, score

__all__ = ["Report", "score"]
