"""Ways of scoring that flatter a system. They exist to measure that bias, and nothing else may use them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets.base import Split
from rescaps_lib.decoding import Decoding
from rescaps_lib.metrics.counts import segment_counts
from rescaps_lib.metrics.tuning import THRESHOLDS
from rescaps_lib.studies.views import View, unpack, view


def miscounted(fold: View) -> View:
    """Counts whose ER is max(false alarms, misses) / N: any miss cancels any false alarm in the fold."""
    wrong, segments = fold.copy(), unpack(fold[1])
    wrong[1, :, -1] = min(segments.false_alarms, segments.misses, key=np.sum).sum(axis=-1)
    return wrong


def flattering_views(epochs: Sequence[Scores], chosen: int, split: Split) -> dict[str, Any]:
    """One fold's counts, if it may pick the epoch, τ₂ or both, or is scored by the wrong formula.

    ``epochs`` are its scores after each epoch, and ``chosen`` is the index that validation picked.
    """
    fair = [view(scores, split, [0.5], Decoding()) for scores in epochs]
    found: dict[str, Any] = {}
    for formula, each in (("", fair), (", wrong formula", list(map(miscounted, fair)))):
        found[f"fair epoch{formula}"] = each[chosen]
        found[f"test epoch{formula}"] = min(each, key=lambda one: unpack(one[1]).error_rate)
    errors = np.array(
        [segment_counts(one, split.labels, Decoding(), THRESHOLDS).error_rate for one in epochs]
    )
    for name, epoch in (("test threshold", chosen), ("test both", int(errors.min(axis=1).argmin()))):
        found[f"{name}: τ₂"] = threshold = float(THRESHOLDS[errors[epoch].argmin()])
        found[name] = view(epochs[epoch], split, [0.5], Decoding(threshold))
    return found
