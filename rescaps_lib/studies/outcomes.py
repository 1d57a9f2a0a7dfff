"""Reading the runs behind a study's rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rescaps_lib.records import Run
from rescaps_lib.studies.finding import count_own, flaws, runs_for
from rescaps_lib.studies.grid import TUT_FOLDS, Row, Study
from rescaps_lib.studies.shortcuts import miscounted
from rescaps_lib.studies.statistics import METRICS, Outcome, check_alike, source_shares
from rescaps_lib.studies.views import read, unpack
from rescaps_lib.support.errors import choose


@dataclass(frozen=True, eq=False)
class Records:
    """A study, with the folder of each of its runs."""

    study: Study
    budget: str
    folders: Mapping[str, Path]

    @classmethod
    def of(cls, study: Study, budget: str, runs: Path) -> "Records":
        return cls(study, budget, runs_for(study, budget, runs))

    @cached_property
    def flaws(self) -> dict[Path, list[str]]:
        """What is wrong with each run, which is nothing for a sound one."""
        found = ((job, self.folders.get(job.folder)) for job in self.study.jobs(self.budget))
        return {folder: flaws(job, folder) or [] for job, folder in found if folder}

    def has(self, row: Row) -> bool:
        """Whether all the runs of a row's variants are there."""
        seeds = self.study.jobs_of(replace(row, folds=TUT_FOLDS), self.budget)
        return all(job.folder in self.folders for jobs in seeds for job in jobs)

    def row(self, system: str) -> Row:
        """One of the rows that have runs."""
        return choose("system", system, {r.system: r for r in self.study.rows if r.variants and self.has(r)})

    def whose(self, folders: Collection[Path]) -> dict[str, int]:
        """How many runs there are, and how many of them are the user's, or are outdated."""
        outdated = sum(bool(self.flaws[folder]) for folder in folders)
        return {"runs": len(folders), "own_runs": count_own(folders), "outdated_runs": outdated}

    def runs(self, row: Row) -> list[list[Run]]:
        """A row's runs, by seed and fold."""
        seeds = self.study.jobs_of(row, self.budget)
        return [[Run.load(self.folders[job.folder]) for job in jobs] for jobs in seeds]

    def outcome(self, row: Row) -> Outcome:
        """Pool a row's folds. Its variants are added up, or the best of them is taken for each seed."""
        runs, seeds = self.runs(row), self.study.seeds
        as_scored = miscounted if row.miscounted else np.asarray
        each = [np.hstack([as_scored(read(run.folder, row.view)) for run in folds]) for folds in runs]
        check_alike(each)
        counts = np.reshape(each, (len(row.variants), seeds, *each[0].shape))
        winners = unpack(counts[:, :, 1]).error_rate.argmin(axis=0)
        counts = counts[winners, np.arange(seeds)] if row.best else counts.sum(axis=0)
        shares = source_shares(self.study.data, row.scenes)
        folders = frozenset(run.folder for folds in runs for run in folds)
        if len(row.variants) > 1:
            return Outcome(counts, folders, shares)
        found = [[self._figures(run, row) for run in folds] for folds in runs]
        means = {name: np.mean([[one[name] for one in folds] for folds in found], 1) for name in found[0][0]}
        return Outcome(counts, folders, shares, means)

    def inner_outcome(self, row: Row, fold: int) -> Outcome:
        """Cross-validation within one fold's training recordings. Its test recordings play no part."""
        counts, folders = [], set()
        for jobs in self.study.jobs_of(row, self.budget):
            pairs = {self.folders[job.folder]: {job.fold, job.second_fold} for job in jobs}
            others = {folder: (pair - {fold}).pop() for folder, pair in pairs.items() if fold in pair}
            counts.append(np.hstack([read(folder, f"fold {other}") for folder, other in others.items()]))
            folders |= set(others)
        return Outcome(np.array(counts), frozenset(folders))

    def _figures(self, run: Run, row: Row) -> dict[str, Any]:
        """What counts cannot give. Over folds, these are averaged and not pooled."""
        if self.study.split == "validation":
            accuracy, loss = run.history["validation_accuracy"], run.history["validation_loss"]
            last = {"last_accuracy": accuracy.iloc[-1], "last_loss": loss.iloc[-1]}
            return {"best_accuracy": accuracy.max(), "lowest_loss": loss.min(), **last}
        stored = ((name, read(run.folder, f"{row.view}: {name}")) for name in self.study.metrics)
        found = {name: figure for name, figure in stored if figure is not None and name not in METRICS}
        if row.view in ("recipe", "tuned"):  # PSDS is of the scores, whatever decodes them
            found = {name: read(run.folder, name) for name in self.study.metrics if name.startswith("psds")}
        if row.view == "recipe":
            found |= {name: run.record["metrics"][name] for name in ("event_f", "event_macro_f")}
        return found
