"""A study's table: as numbers, and as text with the paper's figures beside ours."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rescaps_lib.records import Run
from rescaps_lib.studies.grid import BUDGETS, Row, Study
from rescaps_lib.studies.statistics import METRICS, Estimate, Outcome, folders_of, outcome

OUR_DATA = {
    "esc10": "our soundscapes of ESC-10 sounds, test split (the paper's YouTube audio cannot be shared)",
    "synthetic": "our synthetic street soundscapes, test split",
    "tut2017": "TUT Sound Events 2017, development set, the four official test folds pooled",
    "desed": "DESED, public evaluation set",
    "dcase2017-task4": "DCASE 2017 Task 4, evaluation set",
}
FROM_RECORDS = ("event_f", "event_macro_f")  # which segment counts cannot give


@dataclass(frozen=True)
class Table:
    """``rows`` has ``system``, ``seeds`` (a count), and for each metric its mean, ``_sd``, ``_low`` and ``_high``.

    ``difference`` is the first metric's paired difference from the row ``against``. The paper's
    figures are in the ``paper_`` columns.
    """

    study: Study
    budget: str
    rows: pd.DataFrame

    @property
    def caption(self) -> str:
        """Whose figures these are, on which data, and how to read them."""
        study = self.study
        changes = ", ".join(
            f"{name} {value}" for name, value in BUDGETS[self.budget][study.data == "tut2017"].items()
        )
        lines = [
            f"Ours: {OUR_DATA[study.data]}; {study.seeds} seeds; {changes or 'each recipe at full length'}."
        ]
        if study.layout == "curves":
            lines = [
                lines[0].replace("test split", "validation split"),
                "Each figure is the mean ± sd over seeds.",
            ]
        else:
            lines.append("Each figure is the mean ± sd over seeds [95% bootstrap interval over recordings].")
        if self.rows.columns.str.startswith("paper_").any():
            lines.insert(1, f"The paper's: {study.paper_data}.")
        return "\n".join([*lines, study.note]).strip()

    def formatted(self) -> pd.DataFrame:
        """The printed metrics as text, indexed by system."""
        columns = {}
        for metric in self.study.metrics:
            columns[metric] = [_text(row, metric) for row in self.records()]
            if metric == self.study.metrics[0] and "against" in self.rows:
                columns["paired difference"] = [_difference(row) for row in self.records()]
            if f"paper_{metric}" in self.rows:
                columns[f"paper's {metric}"] = [
                    "" if np.isnan(x) else f"{x:g}" for x in self.rows[f"paper_{metric}"]
                ]
        return pd.DataFrame(columns, index=pd.Index(self.rows["system"], name=None).rename(None))

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain data, with ``None`` for a blank."""
        return json.loads(self.rows.to_json(orient="records"))

    def __str__(self) -> str:
        return f"{self.study.title}\n{self.caption}\n\n{self.formatted().to_string()}"


def _text(row: dict[str, Any], metric: str) -> str:
    if row.get(metric) is None:
        return ""
    low, high = row.get(f"{metric}_low"), row.get(f"{metric}_high")
    return f"{row[metric]:.3f} ± {row[f'{metric}_sd']:.3f}" + (
        "" if low is None else f" [{low:.2f}, {high:.2f}]"
    )


def _difference(row: dict[str, Any]) -> str:
    if row["against"] is None:
        return ""
    return "{difference:+.3f} [{difference_low:+.3f}, {difference_high:+.3f}] from {against}".format(**row)


def table(study: Study, budget: str, runs: Path) -> Table:
    """Compute a study's table from its runs' records."""
    make = {"systems": _systems, "classes": _classes, "curves": _curves}[study.layout]
    rows = pd.DataFrame(make(study, budget, runs))
    rows.insert(1, "seeds", study.seeds)
    return Table(study, budget, rows.assign(data=study.data))


def runs_of(study: Study, row: Row, budget: str, runs: Path) -> list[list[Run]]:
    """The runs of a row's first variant, by seed and fold."""
    return [list(map(Run.load, folds)) for folds in folders_of(study, row, budget, runs)[0]]


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(
        zip((name, f"{name}_sd", f"{name}_low", f"{name}_high"), asdict(estimate).values(), strict=True)
    )


def _mean_and_spread(name: str, values: list[float]) -> dict[str, float]:
    return {name: float(np.mean(values)), f"{name}_sd": float(np.std(values, ddof=1))}


def _line(row: Row, found: Outcome) -> dict[str, Any]:
    line: dict[str, Any] = {"system": row.system}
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
        if row.view == "recipe" and len(row.variants) == 1:
            seeds = runs_of(study, row, budget, runs)
            for metric in FROM_RECORDS:  # a mean over folds, not pooled
                values = [float(np.mean([run.record["metrics"][metric] for run in folds])) for folds in seeds]
                line |= _mean_and_spread(metric, values)
            line["parameters"] = seeds[0][0].record["parameters"]
        lines.append(line)
    return lines


def _classes(study: Study, budget: str, runs: Path) -> list[dict[str, Any]]:
    (row,) = study.rows
    found, classes = (
        outcome(study, row, budget, runs),
        runs_of(study, row, budget, runs)[0][0].record["classes"],
    )
    lines = [
        _line(replace(row, system=name, paper=study.paper_by_class.get(name, {})), found.of_class(index))
        for index, name in enumerate(classes)
    ]
    return [*lines, _line(replace(row, system="All classes (micro average)"), found)]


def _curves(study: Study, budget: str, runs: Path) -> list[dict[str, Any]]:
    lines = []
    for row in study.rows:
        histories = [run.history for (run,) in runs_of(study, row, budget, runs)]
        figures = {
            "best_accuracy": [history["validation_accuracy"].max() for history in histories],
            "last_accuracy": [history["validation_accuracy"].iloc[-1] for history in histories],
            "lowest_loss": [history["validation_loss"].min() for history in histories],
            "last_loss": [history["validation_loss"].iloc[-1] for history in histories],
        }
        lines.append({"system": row.system})
        for name, values in figures.items():
            lines[-1] |= _mean_and_spread(name, values)
    return lines
