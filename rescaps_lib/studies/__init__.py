"""The papers' tables and figures, as grids of runs. Their records ship in the package."""

from pathlib import Path

import pandas as pd

from rescaps_lib.records import Run
from rescaps_lib.studies import verdicts
from rescaps_lib.studies.finding import SHIPPED, find
from rescaps_lib.studies.grid import Job
from rescaps_lib.studies.outcomes import Records
from rescaps_lib.studies.papers import beyond, claims, parallel_tables, rescaps_tables
from rescaps_lib.studies.running import run_jobs
from rescaps_lib.studies.stored import benchmark, stored_esc10_test
from rescaps_lib.studies.tables import Table
from rescaps_lib.support.errors import choose
from rescaps_lib.support.files import RUNS
from rescaps_lib.support.progress import inform

__all__ = [
    "STUDIES",
    "Table",
    "benchmark",
    "reproduce",
    "results",
    "runs_of",
    "scorecard",
    "stored_esc10_test",
]

STUDIES = parallel_tables.STUDIES | rescaps_tables.STUDIES | beyond.STUDIES


def results(study: str, *, data: str | None = None, budget: str = "paper", runs: str | Path = RUNS) -> Table:
    """A study's table, from your own runs in ``runs`` where there are any, and otherwise from the package's.

    Examples
    --------
    >>> results("parallel-table-2").rows["system"][0]
    'Always "car"'
    """
    return Table.of(Records.of(choose("study", study, STUDIES).on(data), budget, Path(runs)))


def reproduce(
    study: str,
    *,
    data: str | None = None,
    budget: str = "paper",
    runs: str | Path = RUNS,
    fresh: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Run what is missing of a study, and return its table.

    Parameters
    ----------
    data
        For the ResCapsnet studies: "desed", "dcase2017-task4" or "synthetic", in place of "esc10".
    budget
        "paper" trains each recipe at full length, and "short" for a few epochs.
    runs
        The folder for new runs. A run that was stopped resumes there.
    fresh
        Do not count the package's records as done.
    workers, scheduler
        How many runs to make at once on this machine, or the address of a Dask scheduler.
    """
    jobs = choose("study", study, STUDIES).on(data).jobs(budget)
    make_missing(jobs, Path(runs), fresh=fresh, workers=workers, scheduler=scheduler)
    return results(study, data=data, budget=budget, runs=runs)


def make_missing(
    jobs: list[Job], runs: Path, *, fresh: bool, workers: int | None, scheduler: str | None
) -> None:
    """Run each of some jobs that has no sound run yet, once."""
    unique = {job.folder: job for job in jobs}.values()
    missing = [job for job in unique if not find(job, runs, *[SHIPPED] * (not fresh))]
    inform(f"{len(unique) - len(missing)} of {len(unique)} runs are done.")
    if missing:
        run_jobs(missing, runs, workers=workers, scheduler=scheduler)


def scorecard(*, budget: str = "paper", runs: str | Path = RUNS) -> pd.DataFrame:
    """A row for each claim of the two papers, with its verdict by ``verdicts.RULE``."""
    return verdicts.scorecard(claims.CLAIMS, budget, Path(runs))


def runs_of(study: str, system: str, *, budget: str = "paper", runs: str | Path = RUNS) -> list[list[Run]]:
    """The runs behind a row, by seed and fold. The package's have a record and a history, but no detector."""
    records = Records.of(choose("study", study, STUDIES), budget, Path(runs))
    return records.runs(records.row(system))
