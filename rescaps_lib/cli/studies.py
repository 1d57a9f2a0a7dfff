"""``rescaps reproduce`` and ``rescaps results``."""

import json
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rescaps_lib.support.errors import InputError, choose
from rescaps_lib.support.files import RUNS

NAMES = (
    "rescaps-table-4 to -9, rescaps-figure-6 to -8, parallel-table-2 to -5, shortcuts, protocol, "
    "overlap, precision, beyond-tut, beyond-tut-inner or beyond-esc10"
)
Data = Annotated[str | None, Option(help="For a ResCapsnet study: desed, dcase2017-task4 or synthetic.")]
Budget = Annotated[str, Option(help="paper trains each recipe at full length, and short for a few epochs.")]
Runs = Annotated[Path, Option(help="The folder of your own runs, which come before the package's.")]


def reproduce(
    study: Annotated[str, Argument(help=f"{NAMES}; or all, which ends with the scorecard.")],
    data: Data = None,
    budget: Budget = "paper",
    runs: Runs = RUNS,
    fresh: Annotated[bool, Option("--fresh", help="Do not count the package's records as done.")] = False,
    workers: Annotated[
        int | None, Option(min=1, help="Runs at once.  [default: one a GPU, or one for 4 cores]")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler to send the runs to.")
    ] = None,
) -> None:
    """Run what is missing of a study, and print its table."""
    from rescaps_lib import studies

    names = list(studies.STUDIES) if study == "all" else [study]
    jobs = [job for name in names for job in choose("study", name, studies.STUDIES).on(data).jobs(budget)]
    studies.make_missing(jobs, runs, fresh=fresh, workers=workers, scheduler=scheduler)
    results("scorecard" if study == "all" else study, data, budget, runs)


def results(
    study: Annotated[str, Argument(help=f"{NAMES}; or scorecard, for the verdicts on the papers' claims.")],
    data: Data = None,
    budget: Budget = "paper",
    runs: Runs = RUNS,
    as_json: Annotated[bool, Option("--json", help="Print a list of rows, with every metric.")] = False,
) -> None:
    """Print a study's table, with the paper's figures beside ours."""
    from rescaps_lib import studies

    if study != "scorecard":
        table = studies.results(study, data=data, budget=budget, runs=runs)
        print(json.dumps(table.records(), indent=1) if as_json else table)
    elif data:
        raise InputError("The scorecard has its own data sets: leave out --data.")
    else:
        card = studies.scorecard(budget=budget, runs=runs)
        text = f"{studies.verdicts.text_table(card)}\n\n{textwrap.fill(studies.verdicts.RULE, 80)}"
        print(card.to_json(orient="records", indent=1) if as_json else text)
