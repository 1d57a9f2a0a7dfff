"""From stored counts to a figure, its spread over seeds, and its interval over recordings."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescaps_lib.errors import InputError
from rescaps_lib.studies.evidence import unpack
from rescaps_lib.studies.grid import Job, Row, Study
from rescaps_lib.studies.running import find

RESAMPLES = 2000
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

    @classmethod
    def of(cls, mean: float, spread: float, resampled: NDArray[np.floating]) -> "Estimate":
        return cls(float(mean), float(spread), *np.nanpercentile(resampled, [2.5, 97.5]).tolist())


@dataclass(frozen=True, eq=False)
class Outcome:
    """A row's counts, as ``(seeds, tags or segments, recordings, packed counts)``."""

    counts: NDArray[np.int64]

    def by_seed(self, metric: str) -> NDArray[np.float64]:
        level, measure = METRICS[metric]
        return getattr(unpack(self.counts[:, level]), measure)

    def resampled(self, metric: str) -> NDArray[np.float64]:
        """The mean over seeds for each resampling of the recordings. All rows share the resamplings."""
        level, measure = METRICS[metric]
        return getattr(unpack(self._resampled_totals[:, level, :, None]), measure).mean(axis=0)

    def estimate(self, metric: str) -> Estimate:
        values = self.by_seed(metric)
        return Estimate.of(values.mean(), values.std(ddof=1), self.resampled(metric))

    def minus(self, other: "Outcome", metric: str) -> Estimate:
        """The paired difference. Its ``spread`` is the standard error that the seeds alone would give it."""
        ours, theirs = self.by_seed(metric), other.by_seed(metric)
        error = np.sqrt(ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs))
        return Estimate.of(
            ours.mean() - theirs.mean(), error, self.resampled(metric) - other.resampled(metric)
        )

    def of_class(self, index: int) -> "Outcome":
        """One class alone, in which nothing can be a substitution."""
        n_classes = self.counts.shape[-1] // 3
        return Outcome(self.counts[..., [index, n_classes + index, 2 * n_classes + index, -1]] * [1, 1, 1, 0])

    @cached_property
    def _resampled_totals(self) -> NDArray[np.float64]:
        return _times_drawn(self.counts.shape[2]) @ self.counts


@cache
def _times_drawn(recordings: int) -> NDArray[np.float64]:
    equal = np.full(recordings, 1 / recordings)
    return np.random.default_rng(0).multinomial(recordings, equal, RESAMPLES).astype(np.float64)


def folders_of(study: Study, row: Row, budget: str, runs: Path) -> list[list[list[Path]]]:
    """A row's finished runs, by variant, seed and fold."""

    def found(job: Job) -> Path:
        if folder := find(job, runs):
            return folder
        raise InputError(
            f"The run {job.folder} is missing. Make it with `rescaps reproduce`, with the same options."
        )

    return [[list(map(found, folds)) for folds in study.jobs_of(variant, budget)] for variant in row.variants]


def outcome(study: Study, row: Row, budget: str, runs: Path) -> Outcome:
    """Pool a row's folds. Its variants are added up, or the best of them is taken for each seed."""

    def pooled(folds: list[Path]) -> NDArray[np.int64]:
        return np.concatenate([read_view(folder, row.view) for folder in folds], axis=1)

    counts = np.array([list(map(pooled, seeds)) for seeds in folders_of(study, row, budget, runs)])
    if not row.best:
        return Outcome(counts.sum(axis=0))
    winners = unpack(counts[:, :, 1]).error_rate.argmin(axis=0)
    return Outcome(counts[winners, np.arange(study.seeds)])


def read_view(folder: Path, view: str) -> NDArray[np.int64]:
    with np.load(folder / "counts.npz") as stored:
        return stored[view].astype(np.int64)
