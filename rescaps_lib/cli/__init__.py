"""The ``rescaps`` command. Each subcommand imports what it needs when it runs, so ``--help`` is quick."""

import faulthandler
import os
import platform
import sys
import warnings
from pathlib import Path

import typer

from rescaps_lib.cli import detect, fetch, review, score, studies, train
from rescaps_lib.support.errors import InputError

app = typer.Typer(
    help="Capsule networks for sound event detection.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    train.train,
    review.review,
    detect.detect,
    score.score,
    fetch.fetch,
    studies.reproduce,
    studies.results,
):
    app.command()(command)


def main() -> None:
    """Run the command line. An expected error is one message and exit status 1."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    loads_keras = sys.argv[1:2] in (["train"], ["review"], ["detect"], ["reproduce"])
    # Not only when it is unset: a notebook that has imported TensorFlow hands its commands a 1.
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "0" and loads_keras:
        _silence_native_logs()
    if sys.argv[1:2] in (["train"], ["reproduce"]) and platform.machine() == "x86_64":
        # Not on import: it would make a reader's own convolutions of a single clip very slow.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename2 or error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}")


def _silence_native_logs() -> None:
    """Keep standard error for Python alone: some of TensorFlow's C++ lines ignore its log level.

    Set ``TF_CPP_MIN_LOG_LEVEL=0`` to see them.
    """
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace", closefd=False)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    faulthandler.enable(sys.stderr)  # a crash still says where it happened
