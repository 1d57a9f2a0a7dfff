"""From stored counts to a figure, its spread over seeds, and its interval over recordings."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from rescaps_lib.studies.views import unpack
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import STORED

# Each metric's place in a view (tags or segments), and its measure of ``Counts``.
METRICS = {
    "tagging_f": (0, "f"),
    "tagging_precision": (0, "precision"),
    "tagging_recall": (0, "recall"),
    "segment_f": (1, "f"),
    "segment_er": (1, "error_rate"),
    "segment_macro_f": (1, "macro_f"),
    "segment_precision": (1, "precision"),
    "segment_recall": (1, "recall"),
}


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, their standard deviation, and a 95% bootstrap interval over recordings."""

    mean: float
    spread: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """One row's mean minus another's, with an interval over recordings and another over seeds."""

    mean: float
    low: float
    high: float
    seed_low: float
    seed_high: float

    @property
    def span(self) -> tuple[float, float]:
        """The values that either interval allows."""
        return float(np.fmin(self.low, self.seed_low)), float(np.fmax(self.high, self.seed_high))

    @property
    def sign(self) -> int:
        """1 or −1 if both intervals lie on that side of 0, and otherwise 0."""
        return int(self.span[0] > 0) - int(self.span[1] < 0)

    def __str__(self) -> str:
        return f"{self.mean:+.3f} ({'clear' if self.sign else 'within noise'})"


@dataclass(frozen=True, eq=False)
class Outcome:
    """A row's counts, as ``(seeds, tags or segments, recordings, packed counts)``, and their runs."""

    counts: NDArray[Any]
    folders: frozenset[Path]
    shares: NDArray[np.float64] | None = None  # from ``source_shares``; without it, recordings are resampled
    figures: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)  # other metrics, by seed

    def by_seed(self, metric: str) -> NDArray[np.float64]:
        """A metric for each seed, over all the recordings together."""
        if metric in self.figures:
            return self.figures[metric]
        level, measure = METRICS[metric]
        return getattr(unpack(self.counts[:, level]), measure)

    def resampled(self, metric: str, draws: int = 2000) -> NDArray[np.float64]:
        """The mean over seeds for each resampling of the recordings. All rows share the resamplings."""
        if metric in self.figures:
            return np.full(draws, np.nan)
        level, measure = METRICS[metric]
        totals = _times_drawn(self._units.shape[2], draws) @ self._units[:, level]
        return getattr(unpack(totals[:, :, None]), measure).mean(axis=0)

    def estimate(self, metric: str) -> Estimate:
        values = self.by_seed(metric)
        low, high = _middle(self.resampled(metric), 0.95)
        return Estimate(float(values.mean()), float(values.std(ddof=1)), low, high)

    def minus(self, other: "Outcome", metric: str, confidence: float = 0.95) -> Difference:
        """The difference, paired by recording. Two views of the same runs are paired by seed as well."""
        check_alike([self.counts[0], other.counts[0]])
        ours, theirs = self.by_seed(metric), other.by_seed(metric)
        draws = 2000 if confidence <= 0.95 else 20_000  # enough to reach the interval's ends
        over_recordings = _middle(self.resampled(metric, draws) - other.resampled(metric, draws), confidence)
        over_seeds = _t_interval(ours, theirs, confidence, paired=bool(self.folders & other.folders))
        return Difference(float(ours.mean() - theirs.mean()), *over_recordings, *over_seeds)

    def of_class(self, index: int) -> "Outcome":
        """One class alone, in which nothing can be a substitution."""
        n_classes = self.counts.shape[-1] // 3
        columns = [index, n_classes + index, 2 * n_classes + index, -1]
        shares = None if self.shares is None else self.shares[:, columns]
        return replace(self, counts=self.counts[..., columns] * [1, 1, 1, 0], shares=shares, figures={})

    @cached_property
    def _units(self) -> NDArray[Any]:
        """The counts of what is resampled: of each source, or else of each recording."""
        if self.shares is None:
            return self.counts
        return np.einsum("slrc,rcu->sluc", self.counts, self.shares[: self.counts.shape[2]], optimize=True)


@cache
def source_shares(data: str, scenes: str = "test") -> NDArray[np.float64] | None:
    """For scenes that reuse recordings, each one's share of each count: ``(scenes, packed counts, sources)``.

    A class's counts in a scene go to that class's source. Those of a class that is not in the scene, and the
    substitutions, are shared among all of its sources.
    """
    if not (path := STORED / f"{data}_sources.csv").exists():
        return None
    events = pd.read_csv(path).query("scenes == @scenes")
    places = events["scene"], events["class"], events["source"].factorize()[0]
    heard = np.zeros([place.max() + 1 for place in places])
    heard[places] = 1
    anywhere = heard.sum(axis=1, keepdims=True)
    by_class = np.where(heard.any(axis=2, keepdims=True), heard, anywhere)
    shares = np.concatenate([by_class, by_class, by_class, anywhere], axis=1)
    return shares / shares.sum(axis=2, keepdims=True)


def check_alike(counts: list[NDArray[Any]]) -> None:
    if len({array.shape for array in counts}) > 1:
        raise InputError(
            "These runs were not all tested on the same recordings: the data set changed between them. "
            "Run the study again with --fresh, into a new folder (--runs)."
        )


def _t_interval(ours: NDArray[Any], theirs: NDArray[Any], confidence: float, *, paired: bool) -> list[float]:
    with warnings.catch_warnings(action="ignore"):  # a system that learns nothing is the same for every seed
        ends = (stats.ttest_rel if paired else stats.ttest_ind)(ours, theirs).confidence_interval(confidence)
    return np.where(np.isnan(ends), [-np.inf, np.inf], ends).tolist()


def _middle(resampled: NDArray[np.float64], confidence: float) -> list[float]:
    defined = resampled[~np.isnan(resampled)]  # a draw that lacks a class has no error rate for it
    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    return np.quantile(defined, tails).tolist() if len(defined) else [np.nan, np.nan]


@cache
def _times_drawn(units: int, draws: int) -> NDArray[np.float64]:
    return np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), draws).astype(np.float64)
