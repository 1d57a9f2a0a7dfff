"""``rescaps train``."""

import shlex
import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from rescaps_lib.support.errors import choose


def train(
    model: Annotated[str, Argument(help="compact or whisper (for your own sounds), rescapsnet, ...")],
    data: Annotated[
        str, Option(help="synthetic, esc10, esc10-varied, tut2017, desed, dcase2017-task4, or a folder.")
    ] = "synthetic",
    out: Annotated[
        Path | None, Option(help="The run's folder.  [default: runs/MODEL-DATA, with any fold and seed]")
    ] = None,
    epochs: Annotated[int | None, Option(min=1, help="In place of the recipe's.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same run on the same CPU.")] = 0,
    fold: Annotated[
        int | None, Option(help="The fold to test on. A folder has its own, or 1 to 5. tut2017 has 0 to 4.")
    ] = None,
    labels: Annotated[
        str | None, Option(help="weak (tags only, and no mixing) or strong.  [default: the data's own]")
    ] = None,
    label_column: Annotated[
        str | None, Option(help="The column of your tables that holds the labels.")
    ] = None,
    start_from: Annotated[
        str | None, Option(help="A run to take the first weights from, or 'shipped'.")
    ] = None,
    precision: Annotated[str, Option(help="auto, float32, bfloat16 or float16.")] = "auto",
) -> None:
    """Train a detector and print its scores. The same command resumes a run that was stopped."""
    from rescaps_lib.datasets import DATASETS, check_name
    from rescaps_lib.recipes import RECIPES
    from rescaps_lib.support.files import data_folder

    choose("model", model, RECIPES)  # before the seconds that Keras takes to load
    check_name(data)
    if data in DATASETS and Path(data).is_dir() and Path.cwd() != data_folder().resolve():
        warnings.warn(f"{data} means the data set. For the folder here, write ./{data}", stacklevel=1)
    from rescaps_lib import training

    variant = ("" if fold is None else f"-fold{fold}") + (f"-seed{seed}" if seed else "")
    out = out or Path("runs") / f"{model}-{Path(data).resolve().name}{variant}"
    settings: dict[str, Any] = {"epochs": epochs, "seed": seed, "fold": fold, "labels": labels}
    settings |= {"label_column": label_column, "start_from": start_from, "precision": precision}
    try:
        run = training.train(model, data, out=out, **settings)
    except KeyboardInterrupt:
        echo("Stopped. The same command goes on from the last finished epoch.", err=True)
        raise
    print(f"Scores on the {run.record['scored_on']} split:")
    for name, value in run.record["metrics"].items():
        print(f"  {name:<18}{value:7.4f}")
    print(f"The run is in {out}")
    echo(f"To see and hear what it gets wrong: rescaps review {shlex.quote(str(out))}", err=True)
