"""From stored counts to a figure, its spread over seeds, and its interval over recordings."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rescaps_lib.studies.grid import Job, Row, Study
from rescaps_lib.studies.running import find
from rescaps_lib.studies.views import unpack
from rescaps_lib.support.errors import InputError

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


@dataclass(frozen=True)
class Difference:
    """One row's mean less another's, with a 95% interval over recordings and another over seeds."""

    mean: float
    low: float
    high: float
    seed_low: float
    seed_high: float

    @property
    def sign(self) -> int:
        """1 or −1 if both intervals lie on that side of 0, and otherwise 0."""
        return int(self.low > 0 and self.seed_low > 0) - int(self.high < 0 and self.seed_high < 0)

    def __str__(self) -> str:
        return f"{self.mean:+.3f} ({'clear' if self.sign else 'within noise'})"


@dataclass(frozen=True, eq=False)
class Outcome:
    """A row's counts, as ``(seeds, tags or segments, recordings, packed counts)``, and their runs."""

    counts: NDArray[Any]
    folders: frozenset[Path]

    def by_seed(self, metric: str) -> NDArray[np.float64]:
        """A metric for each seed, over all the recordings together."""
        level, measure = METRICS[metric]
        return getattr(unpack(self.counts[:, level]), measure)

    def resampled(self, metric: str) -> NDArray[np.float64]:
        """The mean over seeds for each resampling of the recordings. All rows share the resamplings."""
        level, measure = METRICS[metric]
        return getattr(unpack(self._resampled_totals[:, level, :, None]), measure).mean(axis=0)

    def estimate(self, metric: str) -> Estimate:
        values = self.by_seed(metric)
        return Estimate(float(values.mean()), float(values.std(ddof=1)), *_middle(self.resampled(metric)))

    def minus(self, other: "Outcome", metric: str) -> Difference:
        """The difference, paired by recording. Two views of the same runs are paired by seed as well."""
        _check_alike([self.counts[0], other.counts[0]])
        ours, theirs = self.by_seed(metric), other.by_seed(metric)
        mean = float(ours.mean() - theirs.mean())
        margin = seed_margin(ours - theirs) if self.folders == other.folders else seed_margin(ours, theirs)
        low, high = _middle(self.resampled(metric) - other.resampled(metric))
        return Difference(mean, low, high, mean - margin, mean + margin)

    def of_class(self, index: int) -> "Outcome":
        """One class alone, in which nothing can be a substitution."""
        n_classes = self.counts.shape[-1] // 3
        columns = [index, n_classes + index, 2 * n_classes + index, -1]
        return Outcome(self.counts[..., columns] * [1, 1, 1, 0], self.folders)

    @cached_property
    def _resampled_totals(self) -> NDArray[Any]:
        return _times_drawn(self.counts.shape[2]) @ self.counts


def seed_margin(*samples: NDArray[np.float64]) -> float:
    """Half of Student's 95% interval, for the mean of one sample or the difference of two samples' means."""
    freedom = sum(len(sample) - 1 for sample in samples)
    variance = sum(len(sample) * sample.var() for sample in samples) / freedom
    error = np.sqrt(sum(variance / len(sample) for sample in samples))
    return float(stdtrit(freedom, 0.975) * error)


def _middle(resampled: NDArray[np.float64]) -> list[float]:
    defined = resampled[~np.isnan(resampled)]  # a draw that lacks a class has no error rate for it
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else [np.nan, np.nan]


@cache
def _times_drawn(recordings: int) -> NDArray[np.float64]:
    equal = np.full(recordings, 1 / recordings)
    return np.random.default_rng(0).multinomial(recordings, equal, RESAMPLES).astype(np.float64)


def finished(job: Job, runs: Path) -> Path:
    """The folder of a job that must have been run."""
    if folder := find(job, runs):
        return folder
    raise InputError(
        f"The run {job.folder} is missing. Make it with `rescaps reproduce`, with the same options."
    )


def folders_of(study: Study, row: Row, budget: str, runs: Path) -> list[list[list[Path]]]:
    """A row's finished runs, by variant, seed and fold."""
    return [
        [[finished(job, runs) for job in folds] for folds in study.jobs_of(variant, budget)]
        for variant in row.variants
    ]


def outcome(study: Study, row: Row, budget: str, runs: Path) -> Outcome:
    """Pool a row's folds. Its variants are added up, or the best of them is taken for each seed."""

    def pooled(folds: list[Path]) -> NDArray[np.int64]:
        return np.concatenate([read_view(folder, row.view) for folder in folds], axis=1)

    variants = folders_of(study, row, budget, runs)
    each = [folds for seeds in variants for folds in seeds]
    _check_alike(arrays := list(map(pooled, each)))
    counts = np.reshape(arrays, (len(variants), study.seeds, *arrays[0].shape))
    folders = frozenset().union(*each)
    if not row.best:
        return Outcome(counts.sum(axis=0), folders)
    winners = unpack(counts[:, :, 1]).error_rate.argmin(axis=0)
    return Outcome(counts[winners, np.arange(study.seeds)], folders)


def inner_outcome(study: Study, row: Row, budget: str, runs: Path, fold: int) -> Outcome:
    """Cross-validation within one fold's training recordings. Its test recordings play no part."""
    (variant,) = row.variants
    seeds = [
        {  # each run that held this fold out, and the other fold that it held out
            finished(job, runs): job.second_fold if job.fold == fold else job.fold
            for job in jobs
            if fold in (job.fold, job.second_fold)
        }
        for jobs in study.jobs_of(variant, budget)
    ]
    views = [[read_view(folder, f"fold {other}") for folder, other in seed.items()] for seed in seeds]
    return Outcome(np.array([np.concatenate(each, axis=1) for each in views]), frozenset().union(*seeds))


def _check_alike(counts: list[NDArray[np.int64]]) -> None:
    if len({array.shape for array in counts}) > 1:
        raise InputError(
            "These runs were not all tested on the same recordings: the data set changed between them. "
            "Run the study again with --fresh, into a new folder (--runs)."
        )


def read_view(folder: Path, view: str) -> NDArray[np.int64]:
    """One view of a run, as ``(tags or segments, recordings, packed counts)``."""
    with np.load(folder / "counts.npz") as stored:
        return stored[view].astype(np.int64)


def read_figure(folder: Path, name: str) -> float:
    """A figure of a run that counts cannot give."""
    with np.load(folder / "counts.npz") as stored:
        return float(stored[name])
