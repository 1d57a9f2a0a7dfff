"""A study's table: as numbers, and for reading, with the paper's figures beside ours."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rescaps_lib.records import Run
from rescaps_lib.studies.grid import BUDGETS, TUT_FOLDS, Row, Study
from rescaps_lib.studies.running import count_own, find
from rescaps_lib.studies.statistics import (
    METRICS,
    Difference,
    Estimate,
    Outcome,
    folders_of,
    inner_outcome,
    outcome,
    read_figure,
)
from rescaps_lib.studies.text_tables import TextTable, differences, written
from rescaps_lib.support.errors import choose

OUR_DATA = {
    "esc10": "esc10, test split (a stand-in for YouTube audio)",
    "synthetic": "synthetic street soundscapes, test split",
    "tut2017": "TUT 2017 development set, four test folds pooled",
    "desed": "DESED, public evaluation set",
    "dcase2017-task4": "DCASE 2017 Task 4, evaluation set",
}
# What an interval over recordings leaves out.
CAVEATS = {
    "esc10": "The test clips reuse 80 source recordings, so intervals over clips do not cover new sources.",
    "tut2017": "With only 24 recordings the intervals are rough, and they do not cover new training sets.",
}
FROM_RECORDS = ("event_f", "event_macro_f")  # which segment counts cannot give


@dataclass(frozen=True, eq=False)
class Table:
    """A study's results. Print it, or leave it as a notebook cell's last line.

    ``rows`` has ``system``, ``seeds`` (a count), and each metric's mean with its ``_sd`` over seeds and its
    ``_low`` and ``_high`` over recordings. The paper's figures are in the ``paper_`` columns.
    ``difference`` is the first metric's, from the row ``against``: see ``statistics.Difference``.
    Of a row's ``runs``, ``own_runs`` are the user's and the rest are the package's.
    """

    study: Study
    budget: str
    runs: Path  # the folder of the user's own
    rows: pd.DataFrame

    @property
    def our_data(self) -> str:
        """The data and the split behind our figures."""
        name = OUR_DATA[self.study.data]
        if self.study.layout == "inner folds":
            return "TUT 2017 development set, cross-validated within each fold's 18 training recordings"
        if self.study.layout == "curves":
            return (
                name.replace("test", "validation")
                if "test" in name
                else f"{self.study.data}, validation split"
            )
        return name

    @property
    def caption(self) -> str:
        """Whose figures these are, on which data, and how to read them."""
        study = self.study
        folders = list(filter(None, (find(job, self.runs) for job in study.jobs(self.budget))))
        own = count_own(folders)
        changes = BUDGETS[self.budget][study.data == "tut2017"]
        length = (
            ", ".join(f"{name} {value}" for name, value in changes.items()) or "each recipe at full length"
        )
        lines = [f"Ours: {self.our_data}; {study.seeds} seeds; {length}."]
        if any(self._paper(metric).notna().any() for metric in study.metrics):
            lines.append(f"The paper's: {study.paper_data}.")
        lines.append(f"Runs: {len(folders) - own} from the package, {own} of your own.")
        if study.layout != "curves":
            lines += [
                "The sd is over seeds; the interval is a bootstrap over recordings.",
                CAVEATS.get(study.data, ""),
            ]
        return "\n".join(filter(None, [*lines, study.note]))

    @staticmethod
    def label(metric: str) -> str:
        """A metric's name in words, such as "Segment ER"."""
        words = metric.capitalize().split("_")
        return " ".join(
            word.upper() if word.lower() in ("f", "er", "psds1", "psds2") else word for word in words
        )

    def only(self, *systems: str) -> "Table":
        """Some of the rows, in the order given."""
        places = {system: place for place, system in enumerate(self.rows["system"])}
        rows = self.rows.iloc[[choose("system", system, places) for system in systems]]
        return replace(self, rows=rows.reset_index(drop=True))

    def outcome(self, system: str) -> Outcome:
        """The counts behind one of the study's systems."""
        row = choose("system", system, {row.system: row for row in self.study.rows})
        return outcome(self.study, row, self.budget, self.runs)

    def minus(self, system: str, other: str, metric: str | None = None) -> Difference:
        """One system's figure less another's, by default in the study's first metric."""
        return self.outcome(system).minus(self.outcome(other), metric or self.study.metrics[0])

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain data, with ``None`` for a blank."""
        return json.loads(self.rows.to_json(orient="records"))

    def text_table(self) -> TextTable:
        """A block for each metric, and then the differences."""
        rows, blocks = self.rows.set_index("system"), {}
        for metric in self.study.metrics:
            block = {
                "ours ± sd": written(rows, "{:.3f} ± {:.3f}", metric, f"{metric}_sd"),
                "95% interval": written(rows, "[{:.3f}, {:.3f}]", f"{metric}_low", f"{metric}_high"),
                "the paper's": written(rows, "{:g}", f"paper_{metric}"),
            }
            blocks[self.label(metric)] = pd.DataFrame(block).dropna(axis="columns", how="all")
        if "against" in rows:
            for other, some in rows.groupby("against", sort=False):
                heading = f"{self.label(self.study.metrics[0])}, less that of {other} (95% intervals)"
                blocks[heading] = differences(some, "difference", "difference_")
        return TextTable(self.study.title, self.caption, blocks)

    def _paper(self, metric: str) -> pd.Series:
        return self.rows.get(f"paper_{metric}", pd.Series())

    def __str__(self) -> str:
        return str(self.text_table())

    def _repr_html_(self) -> str:
        return self.text_table()._repr_html_()


def table(study: Study, budget: str, runs: Path) -> Table:
    """Compute a study's table from its runs' records."""
    layouts = {"systems": _systems, "classes": _classes, "curves": _curves, "inner folds": _inner_folds}
    rows = pd.DataFrame(layouts[study.layout](study, budget, runs))
    rows.insert(1, "seeds", study.seeds)
    return Table(study, budget, runs, rows.assign(data=study.data))


def whose(folders: Collection[Path]) -> dict[str, int]:
    """The columns that say how many runs there are, and how many of them are the user's."""
    return {"runs": len(folders), "own_runs": count_own(folders)}


def runs_of(study: Study, row: Row, budget: str, runs: Path) -> list[list[Run]]:
    """The runs of a row's first variant, by seed and fold."""
    return [list(map(Run.load, folds)) for folds in folders_of(study, row, budget, runs)[0]]


def _columns(name: str, figures: Estimate | Difference) -> dict[str, float]:
    """``name`` for the mean, and ``name_low`` and so on for the rest."""
    suffixes = {"mean": "", "spread": "_sd"}
    return {name + suffixes.get(field, f"_{field}"): value for field, value in asdict(figures).items()}


def _mean_and_spread(name: str, values: list[float]) -> dict[str, float]:
    return {name: float(np.mean(values)), f"{name}_sd": float(np.std(values, ddof=1))}


def _line(row: Row, found: Outcome) -> dict[str, Any]:
    line: dict[str, Any] = {"system": row.system, **whose(found.folders)}
    for metric in METRICS:
        line |= _columns(metric, found.estimate(metric))
    return line | {f"paper_{metric}": value for metric, value in row.paper.items()}


def _systems(study: Study, budget: str, runs: Path) -> list[dict[str, Any]]:
    outcomes = {row.system: outcome(study, row, budget, runs) for row in study.rows}
    lines = []
    for row in study.rows:
        line = _line(row, outcomes[row.system])
        if row.against:
            difference = outcomes[row.system].minus(outcomes[row.against], study.metrics[0])
            line |= {"against": row.against, **_columns("difference", difference)}
            line["difference_sign"] = difference.sign
        if row.view == "recipe" and len(row.variants) == 1:
            seeds = runs_of(study, row, budget, runs)
            for metric in FROM_RECORDS:  # a mean over folds, not pooled
                values = [float(np.mean([run.record["metrics"][metric] for run in folds])) for folds in seeds]
                line |= _mean_and_spread(metric, values)
            line["parameters"] = seeds[0][0].record["parameters"]
        if row.view in ("recipe", "tuned"):  # PSDS is of the scores, whatever decodes them
            for metric in ("psds1", "psds2"):
                if metric in study.metrics:
                    line |= _mean_and_spread(
                        metric, [read_figure(folder, metric) for folder in outcomes[row.system].folders]
                    )
        lines.append(line)
    return lines


def _classes(study: Study, budget: str, runs: Path) -> list[dict[str, Any]]:
    (row,) = study.rows
    found = outcome(study, row, budget, runs)
    classes = runs_of(study, row, budget, runs)[0][0].record["classes"]
    lines = [
        _line(replace(row, system=name, paper=study.paper_by_class.get(name, {})), found.of_class(index))
        for index, name in enumerate(classes)
    ]
    return [*lines, _line(replace(row, system="All classes (micro average)"), found)]


def _inner_folds(study: Study, budget: str, runs: Path) -> list[dict[str, Any]]:
    lines = []
    for row in study.rows:
        outcomes = {fold: inner_outcome(study, row, budget, runs, fold) for fold in TUT_FOLDS}
        line: dict[str, Any] = {"system": row.system}
        line |= whose(frozenset().union(*(found.folders for found in outcomes.values())))
        for fold, found in outcomes.items():
            line |= _columns(f"fold_{fold}_er", found.estimate("segment_er"))
        lines.append(line)
    return lines


def _curves(study: Study, budget: str, runs: Path) -> list[dict[str, Any]]:
    lines: list[dict[str, Any]] = []
    for row in study.rows:
        found = [run for (run,) in runs_of(study, row, budget, runs)]
        histories = [run.history for run in found]
        figures = {
            "best_accuracy": [history["validation_accuracy"].max() for history in histories],
            "last_accuracy": [history["validation_accuracy"].iloc[-1] for history in histories],
            "lowest_loss": [history["validation_loss"].min() for history in histories],
            "last_loss": [history["validation_loss"].iloc[-1] for history in histories],
        }
        lines.append({"system": row.system, **whose([run.folder for run in found])})
        for name, values in figures.items():
            lines[-1] |= _mean_and_spread(name, values)
    return lines
