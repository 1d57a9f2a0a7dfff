"""A study's table: as numbers, and for reading, with the paper's figures beside ours."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from rescaps_lib.metrics.tuning import is_at_grid_end
from rescaps_lib.studies.finding import count_own, warning_about
from rescaps_lib.studies.grid import BUDGETS, TUT_FOLDS, Row, Study
from rescaps_lib.studies.outcomes import Records
from rescaps_lib.studies.statistics import METRICS, Difference, Estimate, Outcome
from rescaps_lib.studies.text_tables import TextTable, written
from rescaps_lib.studies.views import read
from rescaps_lib.support.errors import choose

OUR_DATA = {
    ("esc10", "test"): "esc10, test split (a stand-in for YouTube audio)",
    ("esc10", "validation"): "esc10, validation split (a stand-in for YouTube audio)",
    ("tut2017", "test"): "TUT 2017 development set, four test folds pooled",
    ("tut2017", "inner folds"): "TUT 2017 development set, cross-validated within each fold's training set",
    ("desed", "test"): "DESED, public evaluation set",
    ("dcase2017-task4", "test"): "DCASE 2017 Task 4, evaluation set",
}
RESAMPLED = {"esc10": "the 57 recordings that the scenes are mixed from", "tut2017": "only 24 recordings"}


@dataclass(frozen=True, eq=False)
class Table:
    """A study's results. Print it, or leave it as a notebook cell's last line.

    ``rows`` has ``system``, ``seeds`` (a count), and each metric's mean with its ``_sd`` over seeds and its
    ``_low`` and ``_high`` over recordings. The paper's figures are in the ``paper_`` columns.
    ``difference`` is the first metric's, from the row ``against``: see ``statistics.Difference``.
    Of a row's ``runs``, ``own_runs`` are the user's, ``outdated_runs`` must be made again, and in
    ``at_grid_end`` the τ₂ that was chosen is the lowest or the highest that was tried.
    """

    source: Records
    rows: pd.DataFrame

    @classmethod
    def of(cls, source: Records) -> "Table":
        rows = pd.DataFrame(
            line for row in source.study.rows if source.has(row) for line in _lines(source, row)
        )
        return cls(
            source, (rows if len(rows) else pd.DataFrame(columns=["system"])).assign(data=source.study.data)
        )

    @property
    def study(self) -> Study:
        return self.source.study

    @property
    def our_data(self) -> str:
        """The data and the split behind our figures."""
        data, split = self.study.data, self.study.split
        return OUR_DATA.get((data, split), f"{data}, {split} split")

    @property
    def warning(self) -> str:
        """What is wrong with the study's runs. It is empty if they are all sound."""
        return warning_about(self.source.flaws.values())

    @property
    def owed(self) -> list[str]:
        """The names of the rows that are left out, because their runs are still to be made."""
        return list(dict.fromkeys(row.name for row in self.study.rows if not self.source.has(row)))

    @property
    def caption(self) -> str:
        """Whose figures these are, on which data, and how to read them."""
        study, rows, folders = self.study, self.rows, self.source.folders.values()
        changes = BUDGETS[self.source.budget][study.data == "tut2017"]
        length = ", ".join(f"{name} {value}" for name, value in changes.items())
        lines = [f"Ours: {self.our_data}; {study.seeds} seeds; {length or 'each recipe at full length'}."]
        if rows.reindex(columns=[f"paper_{metric}" for metric in study.metrics]).notna().any(axis=None):
            lines.append(f"The paper's: {study.paper_data}.")
        lines.append(
            f"Runs: {len(folders) - count_own(folders)} from the package, {count_own(folders)} of your own."
        )
        if study.split != "validation":
            resampled = RESAMPLED.get(study.data, "recordings")
            lines.append(f"The sd is over seeds; the interval is a bootstrap over {resampled}.")
        if any(row.view == "tuned" for row in study.rows) and None in (
            read(one, "tuned: τ₂") for one in folders
        ):
            lines.append("Runs from before version 0.3 tuned τ₂ only between 0.05 and 0.95.")
        if "at_grid_end" in rows and len(ends := rows.query("at_grid_end > 0")["system"]):
            lines.append(f"A better τ₂ may lie beyond those that were tried, for: {'; '.join(ends)}.")
        if self.owed:
            lines.append(f"Still to be run, with `rescaps reproduce`: {', '.join(self.owed)}.")
        return "\n".join(filter(None, [*lines, self.warning, study.note]))

    @staticmethod
    def label(metric: str) -> str:
        """A metric's name in words, such as "Segment ER"."""
        words = metric.capitalize().split("_")
        return " ".join(one.upper() if one.lower() in ("f", "er", "psds1", "psds2") else one for one in words)

    def only(self, *systems: str) -> "Table":
        """Some of the rows, in the order given."""
        places = {system: place for place, system in enumerate(self.rows["system"])}
        rows = self.rows.iloc[[choose("system", system, places) for system in systems]]
        return replace(self, rows=rows.reset_index(drop=True))

    def outcome(self, system: str) -> Outcome:
        """The counts behind one of the study's systems."""
        return self.source.outcome(self.source.row(system))

    def minus(self, system: str, other: str, metric: str | None = None) -> Difference:
        """One system's figure minus another's, by default in the study's first metric."""
        return self.outcome(system).minus(self.outcome(other), metric or self.study.metrics[0])

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain data, with ``None`` for a blank."""
        return json.loads(self.rows.to_json(orient="records"))

    def text_table(self) -> TextTable:
        """A block for each metric, and then the differences."""
        rows, blocks = self.rows.set_index("system"), {}
        for metric in self.study.metrics:
            blocks[self.label(metric)] = {
                "ours ± sd": written(rows, "{:.3f} ± {:.3f}", metric, f"{metric}_sd"),
                "95% interval": written(rows, "[{:.3f}, {:.3f}]", f"{metric}_low", f"{metric}_high"),
                "the paper's": written(rows, "{:g}", f"paper_{metric}"),
            }
        for other, some in rows.groupby("against", sort=False) if "against" in rows else ():
            blocks[f'Change in {self.label(self.study.metrics[0])} from "{other}" (95% intervals)'] = {
                "mean": written(some, "{:+.3f}", "difference"),
                "over recordings": written(some, "[{:+.3f}, {:+.3f}]", "difference_low", "difference_high"),
                "over seeds": written(
                    some, "[{:+.3f}, {:+.3f}]", "difference_seed_low", "difference_seed_high"
                ),
            }
        return TextTable(self.study.title, self.caption, blocks)

    def __str__(self) -> str:
        return str(self.text_table())

    def _repr_html_(self) -> str:
        return self.text_table()._repr_html_()


def _lines(source: Records, row: Row) -> Iterator[dict[str, Any]]:
    """A row's line of the table, after one for each class if the study goes by class."""
    study = source.study
    if not row.variants:
        yield _line(source, row, {})
    elif study.split == "inner folds":
        outcomes = {f"fold_{fold}_er": (source.inner_outcome(row, fold), "segment_er") for fold in TUT_FOLDS}
        yield _line(source, row, outcomes)
    else:
        found, first = source.outcome(row), source.runs(row)[0][0].record
        for index, name in enumerate(first["classes"] if study.paper_by_class else ()):
            one, paper = found.of_class(index), (study.paper_by_class or {}).get(name, {})
            yield _line(source, replace(row, name=name, paper=paper), {m: (one, m) for m in METRICS})
        metrics = [*METRICS, *found.figures] if study.split == "test" else found.figures
        line = _line(source, row, {metric: (found, metric) for metric in metrics})
        if row.against:
            difference = found.minus(source.outcome(study.row(row.against)), study.metrics[0])
            line |= {"against": row.against, **_columns("difference", difference)}
            line["difference_sign"] = difference.sign
        yield line | ({"parameters": first["parameters"]} if "event_f" in found.figures else {})


def _line(source: Records, row: Row, columns: dict[str, tuple[Outcome, str]]) -> dict[str, Any]:
    folders = frozenset().union(*(found.folders for found, _ in columns.values()))
    thresholds = filter(None, (read(folder, f"{row.view}: τ₂") for folder in folders))
    line: dict[str, Any] = {"system": row.system, "name": row.name, "series": row.series}
    line |= {"seeds": source.study.seeds * bool(folders), **source.whose(folders)}
    line["at_grid_end"] = sum(map(is_at_grid_end, thresholds))
    for name, (found, metric) in columns.items():
        line |= _columns(name, found.estimate(metric))
    return line | {f"paper_{metric}": value for metric, value in row.paper.items()}


def _columns(name: str, figures: Estimate | Difference) -> dict[str, Any]:
    """``name`` for the mean, and ``name_low`` and so on for the rest."""
    suffixes = {"mean": "", "spread": "_sd"}
    return {name + suffixes.get(field, f"_{field}"): value for field, value in asdict(figures).items()}
