"""``rescaps review``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from rescaps_lib.support.errors import InputError


def review(
    run: Annotated[Path, Argument(help="A finished run's folder.")],
    data: Annotated[
        str | None, Option(metavar="FOLDER", help="Where its recordings are.  [default: where they were]")
    ] = None,
    split: Annotated[str | None, Option(help="test or validation.  [default: test, if there is one]")] = None,
    clips: Annotated[int, Option(help="How many of the worst clips to show.")] = 12,
    out: Annotated[
        Path | None, Option(dir_okay=False, help="The page to write.  [default: RUN/review.html]")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file that --out names.")] = False,
) -> None:
    """Write a page of a run's confusions between classes, and its worst clips to see and hear."""
    from rescaps_lib.records import Run

    finished = Run.load(run)
    if out and out.exists() and not overwrite:
        raise InputError(f"This would replace {out}. Choose another name, or add --overwrite.")
    from rescaps_lib.widgets.review import review_run

    out = out or finished.folder / "review.html"
    review_run(finished, data=data, split=split, clips=clips).save(out)
    echo(f"Open {out} in a browser.")
