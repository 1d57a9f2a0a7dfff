"""The package's other records: a detector's scores on ``esc10`` and the benchmarks."""

import json
from typing import Any

import pandas as pd

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.records import Run
from rescaps_lib.support.files import STORED


def stored_esc10_test() -> tuple[Scores, pd.DataFrame]:
    """The shipped ResCapsnet's scores on the 400 ``esc10`` test soundscapes, and their labels."""
    run = Run.load(STORED / "detectors" / "rescapsnet-esc10")
    return run.scores("test"), run.reference("test")


def benchmark(machine: str) -> dict[str, Any] | None:
    """The record of ``python -m benchmarks`` on the "cpu" or the "gpu", or of "encoder" or "explorer"."""
    path = STORED / "benchmarks" / f"{machine}.json"
    return json.loads(path.read_bytes()) if path.exists() else None
