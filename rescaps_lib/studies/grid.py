"""A study is a declared grid: rows of a table, each made of runs, which rows and studies share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal

from rescaps_lib.datasets.published.tut2017 import challenge_front_end
from rescaps_lib.features import FrontEnd, as_front_end
from rescaps_lib.recipes import RECIPES, Recipe
from rescaps_lib.support.errors import InputError, choose

TUT_FOLDS = (1, 2, 3, 4)
# What a budget changes in every row's recipe: on clips, and on TUT. Short rows all take the same steps.
BUDGETS: dict[str, tuple[dict[str, int], dict[str, int]]] = {
    "paper": ({}, {}),
    "short": ({"epochs": 8}, {"epochs": 6, "batch_size": 10}),
}


@dataclass(frozen=True)
class Variant:
    """A model and how it is trained. ``key`` names its folder."""

    key: str
    model: str
    options: Mapping[str, Any] = field(default_factory=dict)  # of ``build_model``
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the model's recipe
    labels: Literal["weak", "strong"] | None = None
    precision: str = "auto"
    first_seed: int = 0
    refit: bool = False  # train on the validation split too; the recipe must leave it nothing to choose
    every_epoch: bool = False  # also score each epoch on the test fold, for the studies of biases
    every_fold: bool = False  # and score the last fold's run on all four, for the second short cut
    overlap: bool = False  # also score the soundscapes of ``overlap_split``
    clips: int | None = None  # of ``load_dataset``


@dataclass(frozen=True)
class Job:
    """One run."""

    variant: Variant
    data: str
    budget: str
    seed: int
    fold: int | None = None
    second_fold: int | None = None  # held out as well, so that each of the two validates for the other

    @property
    def folder(self) -> str:
        """Where the run is kept, within a folder of runs."""
        folds = "".join(f"-fold{fold}" for fold in (self.fold, self.second_fold) if fold is not None)
        return f"{self.data}/{self.variant.key}/{self.budget}-seed{self.seed}{folds}"

    @property
    def recipe(self) -> Recipe:
        budget = BUDGETS[self.budget][self.data == "tut2017"]
        return replace(RECIPES[self.variant.model], **{**self.variant.changes, **budget})

    @property
    def front_end(self) -> FrontEnd:
        """TUT is studied on the challenge's own features, which can be had without the audio."""
        asked = as_front_end(self.recipe.front_end)
        return challenge_front_end(asked) if self.data == "tut2017" else asked

    @property
    def resplit(self) -> str:
        """How its splits differ from the data set's own. The run's data digest ends with this."""
        return "+validation" * self.variant.refit + f"-fold{self.second_fold}" * bool(self.second_fold)


@dataclass(frozen=True)
class Row:
    """One line of a table: some variants' runs, seen in one of the views that they store.

    Without variants, it holds only the paper's figures.
    """

    name: str
    variants: tuple[Variant, ...]
    view: str = "recipe"  # see ``worker.run_job``
    paper: Mapping[str, float] = field(default_factory=dict)  # the paper's figures, by metric
    against: str | None = None  # the system that its paired difference is taken from
    series: str = ""  # what tells it from other rows of the same name, such as "tuned"
    best: bool = False  # of several variants, take the one with the lowest ER, not all together
    miscounted: bool = False  # by the wrong formula for ER, to measure its bias
    folds: tuple[int, ...] = TUT_FOLDS  # whose runs it pools
    scenes: str = "test"  # which mixed scenes the view counts, for ``source_shares``

    @property
    def system(self) -> str:
        return f"{self.name}, {self.series}" if self.series else self.name


@dataclass(frozen=True)
class Study:
    """One table or figure."""

    title: str
    data: str
    seeds: int
    rows: tuple[Row, ...]
    metrics: tuple[str, ...]  # to print; the first is the one that differences are taken in
    paper_data: str = ""  # the data and the split behind the paper's figures
    note: str = ""
    split: str = "test"  # that its figures are of: "test", "validation", or TUT's "inner folds"
    paper_by_class: Mapping[str, Mapping[str, float]] | None = None  # makes a line of each class
    other_data: tuple[str, ...] = ()
    partial: bool = False  # show the rows that have sound runs, and never an outdated run

    def on(self, data: str | None) -> "Study":
        """The same study on another data set."""
        if data and data not in (allowed := (self.data, *self.other_data)):
            raise InputError(f"This study runs on {' or '.join(allowed)}.")
        return replace(self, data=data or self.data)

    def row(self, system: str) -> Row:
        return choose("system", system, {row.system: row for row in self.rows})

    def jobs_of(self, row: Row, budget: str) -> list[list[Job]]:
        """For each of a row's variants and then each seed, the runs whose test sets are pooled."""
        choose("budget", budget, BUDGETS)
        at_once = 2 if self.split == "inner folds" else 1
        held_out = list(combinations(row.folds, at_once)) if self.data == "tut2017" else [()]
        return [
            [Job(variant, self.data, budget, variant.first_seed + seed, *folds) for folds in held_out]
            for variant in row.variants
            for seed in range(self.seeds)
        ]

    def jobs(self, budget: str) -> list[Job]:
        """Every run of the study, once."""
        every = (job for row in self.rows for jobs in self.jobs_of(row, budget) for job in jobs)
        return list({job.folder: job for job in every}.values())
