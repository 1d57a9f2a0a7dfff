"""The papers' tables and figures, as grids of runs. Their records ship in the package."""

from pathlib import Path

import pandas as pd

from rescaps_lib.records import Run
from rescaps_lib.studies import tables
from rescaps_lib.studies.papers import beyond, claims, parallel_tables, rescaps_tables
from rescaps_lib.studies.running import find, run_jobs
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

STUDIES = rescaps_tables.STUDIES | parallel_tables.STUDIES | beyond.STUDIES


def results(study: str, *, data: str | None = None, budget: str = "paper", runs: str | Path = RUNS) -> Table:
    """A study's table, from your own runs in ``runs`` where there are any, and otherwise from the package's.

    Examples
    --------
    >>> results("parallel-table-2").rows["system"][0]
    'Always "car"'
    """
    return tables.table(choose("study", study, STUDIES).on(data), budget, Path(runs))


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
    missing = [job for job in jobs if not find(job, Path(runs), fresh=fresh)]
    inform(f"{len(jobs) - len(missing)} of {len(jobs)} runs are done.")
    if missing:
        run_jobs(missing, Path(runs), workers=workers, scheduler=scheduler)
    return results(study, data=data, budget=budget, runs=runs)


def scorecard(*, budget: str = "paper", runs: str | Path = RUNS) -> pd.DataFrame:
    """Each claim of the two papers, judged by ``claims.RULE``."""
    return claims.scorecard(budget, Path(runs))


def runs_of(study: str, system: str, *, budget: str = "paper", runs: str | Path = RUNS) -> list[list[Run]]:
    """The runs behind a row, by seed and fold. The package's have a record and a history, but no detector."""
    found = choose("study", study, STUDIES)
    row = choose("system", system, {row.system: row for row in found.rows})
    return tables.runs_of(found, row, budget, Path(runs))
