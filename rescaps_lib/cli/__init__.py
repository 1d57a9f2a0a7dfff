"""The ``rescaps`` command. Each subcommand imports what it needs when it runs, so ``--help`` is quick."""

import os
import sys

import typer

from rescaps_lib.cli import detect, score, studies, train
from rescaps_lib.errors import InputError

app = typer.Typer(
    help="Capsule networks for sound event detection.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train.train, detect.detect, score.score, studies.reproduce, studies.results):
    app.command()(command)


def main() -> None:
    """Run the command line. An expected error is one message and exit status 1."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
