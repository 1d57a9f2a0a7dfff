"""A study is a declared grid: rows of a table, each made of runs, which rows and studies share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal

from rescaps_lib.datasets.published.tut2017 import challenge_front_end
from rescaps_lib.features import FRONT_ENDS, FrontEnd
from rescaps_lib.recipes import RECIPES, Recipe
from rescaps_lib.support.errors import InputError, choose

TUT_FOLDS = (1, 2, 3, 4)
WEAK_DATA = ("esc10", "synthetic", "desed", "dcase2017-task4")
# What a budget changes in every row's recipe: on clips, and on TUT. Short rows all take the same steps.
BUDGETS: dict[str, tuple[dict[str, int], dict[str, int]]] = {
    "paper": ({}, {}),
    "short": ({"epochs": 8}, {"epochs": 6, "batch_size": 10}),
}


@dataclass(frozen=True)
class Variant:
    """A model and how it is trained. Variants with the same ``key`` share their runs."""

    key: str
    model: str
    options: Mapping[str, Any] = field(default_factory=dict)  # of ``build_model``
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the model's recipe
    labels: Literal["weak", "strong"] | None = None
    precision: str = "auto"
    refit: bool = False  # train on the validation split too; the recipe must leave it nothing to choose
    every_epoch: bool = False  # also score each epoch on the test fold, for the studies of biases
    overlap: bool = False  # also score the soundscapes of ``overlap_split``
    clips: int | None = None  # of ``load_dataset``
    data: str | None = None  # if it does not follow the study's


@dataclass(frozen=True)
class Job:
    """One run."""

    variant: Variant
    data: str
    budget: str
    seed: int
    fold: int | None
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
        asked = FRONT_ENDS[self.recipe.front_end]
        return challenge_front_end(asked) if self.data == "tut2017" else asked


@dataclass(frozen=True)
class Row:
    """One line of a table: some variants' runs, seen in one of the views that every run stores."""

    system: str
    variants: tuple[Variant, ...]
    view: str = "recipe"  # see ``views.standard_views``
    paper: Mapping[str, float] = field(default_factory=dict)  # the paper's figures, by metric
    best: bool = False  # of several variants, take the one with the lowest ER, not all together
    against: str | None = None  # the row that its paired difference is taken from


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
    layout: Literal["systems", "classes", "curves", "inner folds"] = "systems"
    paper_by_class: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    other_data: tuple[str, ...] = ()

    def on(self, data: str | None) -> "Study":
        """The same study on another data set."""
        if data in (None, self.data):
            return self
        if data not in self.other_data:
            raise InputError(
                f"This study runs on {' or '.join(dict.fromkeys((self.data, *self.other_data)))}."
            )
        return replace(self, data=str(data))

    def jobs_of(self, variant: Variant, budget: str) -> list[list[Job]]:
        """For each seed, the runs whose test sets are pooled."""
        choose("budget", budget, BUDGETS)
        data = variant.data or self.data
        at_once = 2 if self.layout == "inner folds" else 1
        held_out = list(combinations(TUT_FOLDS if data == "tut2017" else [None], at_once))
        return [
            [Job(variant, data, budget, seed, *folds) for folds in held_out] for seed in range(self.seeds)
        ]

    def jobs(self, budget: str) -> list[Job]:
        """Every run of the study, once."""
        variants = {variant.key: variant for row in self.rows for variant in row.variants}
        return [
            job for variant in variants.values() for jobs in self.jobs_of(variant, budget) for job in jobs
        ]
