"""Ways of scoring that flatter a system. They exist to measure that bias, and nothing else may use them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets.base import Split
from rescaps_lib.decoding import Decoding
from rescaps_lib.metrics.counts import Counts, segment_counts
from rescaps_lib.metrics.tuning import THRESHOLDS
from rescaps_lib.studies.views import View, view


def wrong_formula(counts: Counts) -> Counts:
    """Counts whose ER is max(false alarms, misses) / N: any miss cancels any false alarm in the fold."""
    fewer = min(counts.false_alarms, counts.misses, key=np.sum)
    return replace(counts, substitutions=fewer.sum(axis=-1))


def flattering_views(epochs: Sequence[Scores], chosen: int, split: Split) -> dict[str, View]:
    """One fold, with and without the epoch picked on it and the wrong formula, which then does the picking.

    ``epochs`` are the fold's scores after each epoch, and ``chosen`` is the index that validation picked.
    """
    fair = [view(scores, split, [0.5], Decoding()) for scores in epochs]
    wrong = [replace(one, segments=wrong_formula(one.segments)) for one in fair]
    found = {}
    for (formula, each), picked in product((("", fair), (", wrong formula", wrong)), (False, True)):
        best = min(each, key=lambda one: one.segments.error_rate) if picked else each[chosen]
        found[("test epoch" if picked else "fair epoch") + formula] = best
    return found


def thresholds_picked_on_test(epochs: Sequence[Scores], chosen: int, split: Split) -> dict[str, View]:
    """One fold, with τ₂ picked on it, and with the epoch too."""
    errors = np.array(
        [segment_counts(one, split.labels, Decoding(), THRESHOLDS).error_rate for one in epochs]
    )
    picks = {"test threshold": chosen, "test both": int(errors.min(axis=1).argmin())}
    return {
        name: view(epochs[epoch], split, [0.5], Decoding(float(THRESHOLDS[errors[epoch].argmin()])))
        for name, epoch in picks.items()
    }
