"""Writing a finished run."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rescaps_lib.annotations.events import with_empty_clips
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.detector import Detector
from rescaps_lib.detector.network import Network
from rescaps_lib.exports import to_tsv
from rescaps_lib.metrics.tuning import reported_metrics
from rescaps_lib.models.parts import precision_of
from rescaps_lib.plots import learning_curves
from rescaps_lib.recipes import Recipe
from rescaps_lib.records import Run, code_version
from rescaps_lib.support import hardware
from rescaps_lib.support.files import replacing, write_text
from rescaps_lib.support.formats import FORMAT_VERSION
from rescaps_lib.training.checkpoints import Checkpoint
from rescaps_lib.training.validation import with_thresholds


def finish(
    folder: Path,
    detector: Detector,
    dataset: Dataset,
    recipe: Recipe,
    done: Checkpoint,
    identity: dict[str, Any],
) -> Run:
    """Fix the thresholds on the validation split, only then score the test split, and write the run."""
    model, history = detector.network.model, pd.DataFrame(done.history)
    best, *others = done.best.values()
    model.set_weights(best)
    detector = replace(detector, network=Network(model, others))
    scores = {"validation": detector.score_split(dataset.validation)}
    detector = with_thresholds(detector, scores["validation"], dataset.validation, recipe)
    if dataset.test.filenames:
        scores["test"] = detector.score_split(dataset.test)
    metrics = {}
    for name, found in scores.items():
        split = getattr(dataset, name)
        metrics[name] = reported_metrics(found, detector.tags(found), detector.decoding, split)
        found.save(folder / f"{name}_scores.npz")
        write_text(folder / f"{name}_reference.tsv", to_tsv(with_empty_clips(split.labels, split.filenames)))

    detector.save(folder)
    write_text(folder / "history.csv", history.to_csv(index=False, float_format="%.6g"))
    with replacing(folder / "curves.png") as scratch:
        learning_curves(history).savefig(scratch)
    scored_on = "test" if "test" in metrics else "validation"
    record = {
        "format_version": FORMAT_VERSION,
        **identity,
        "code_version": code_version(),
        "hardware": hardware.describe() | {"precision": precision_of(model)},
        "classes": dataset.classes,
        "parameters": model.count_params(),
        "best_epochs": list(done.best),
        "metrics": metrics[scored_on],
        "scored_on": scored_on,
        "validation_metrics": metrics["validation"],
    }
    write_text(folder / "record.json", json.dumps(record, indent=1))  # last: it is what makes a run finished
    return Run.load(folder)
