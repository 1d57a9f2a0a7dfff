"""Scores of an estimate against a reference."""

from rescaps_lib.metrics.counts import segment_counts, tag_counts
from rescaps_lib.metrics.polyphonic import psds
from rescaps_lib.metrics.report import Report, score
from rescaps_lib.metrics.tuning import THRESHOLDS, best_decoding

__all__ = ["THRESHOLDS", "Report", "best_decoding", "psds", "score", "segment_counts", "tag_counts"]
