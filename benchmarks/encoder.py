"""What the frozen encoder gains and costs on a reader's own folder: ``python -m benchmarks.encoder``.

UrbanSound8K, in the data folder, stands for that folder. Each command runs as a reader would type it.
"""

import json
import os
import resource
import tempfile
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.__main__ import execute, rescaps
from rescaps_lib.annotations.events import to_tags
from rescaps_lib.records import Run, code_version
from rescaps_lib.support.files import STORED, data_folder, write_text

FOLDER = data_folder() / "urbansound8k"
FOLDS = ("1", "2", "3")
LENGTHS = {"five seconds": 5, "ten minutes": 600}
RATE = 44_100


def cost(*arguments: str) -> dict[str, float]:
    """A command's processor time, on all cores together, and its peak memory."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    *_, peak_gb = execute(rescaps(*arguments))
    return {
        "core_seconds": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
        "peak_gb": peak_gb,
    }


def figures_of(run: Run) -> dict[str, float]:
    """The tagging F that the command prints, and how often the top class is right."""
    scores = run.scores("test")
    true = to_tags(run.reference("test"), scores.filenames, scores.classes)
    accuracy = true[np.arange(len(true)), scores.clips.argmax(axis=1)].mean()
    return {"clips": len(true), "tagging_f": run.record["metrics"]["tagging_f"], "accuracy": accuracy}


def measure(scratch: Path) -> dict[str, Any]:
    os.environ["RESCAPS_CACHE"] = str(scratch / "cache")  # so the first fold pays for the clips' features
    training, detection = [], []
    for name, seconds in LENGTHS.items():
        noise = np.random.default_rng(0).integers(-3000, 3000, (seconds * RATE, 2), np.int16)
        soundfile.write(scratch / f"{name}.wav", noise, RATE)
    for model in ("whisper", "compact"):
        for fold in FOLDS:
            out = scratch / model / fold
            spent = cost("train", model, "--data", str(FOLDER), "--fold", fold, "--out", str(out))
            training.append({"model": model, "fold": fold, **figures_of(Run.load(out)), **spent})
            print(training[-1], flush=True)
        for name in LENGTHS:
            spent = cost("detect", str(scratch / f"{name}.wav"), "--run", str(out))
            detection.append({"model": model, "recording": name, **spent})
    about = {"date": str(date.today()), "code_version": code_version()}
    return about | {"hardware": Run.load(out).record["hardware"], "train": training, "detect": detection}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_text(STORED / "benchmarks" / "encoder.json", json.dumps(measure(Path(folder)), indent=1))
