"""One job, from its settings to its record and counts. This is what a core or a cluster's worker runs."""

import shutil
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.annotations.events import to_tags
from rescaps_lib.datasets import MIXED, overlap_split
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.detector import Detector
from rescaps_lib.metrics import psds
from rescaps_lib.records import Run
from rescaps_lib.studies import shortcuts, views
from rescaps_lib.studies.folds import dataset_of, load_fold
from rescaps_lib.studies.grid import TUT_FOLDS, Job
from rescaps_lib.support.files import replacing
from rescaps_lib.support.formats import read_arrays
from rescaps_lib.training import train


class KeepWeights(keras.callbacks.Callback):
    """Saves each epoch's weights, so that the test fold is only scored once training is over."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def on_epoch_end(self, epoch: int, logs: Any) -> None:
        with replacing(self.folder / f"{epoch + 1}.npz") as scratch:
            np.savez(scratch, *self.model.get_weights())


def run_job(job: Job, folder: Path, *, progress: bool) -> None:
    """Train, or resume, and write ``counts.npz`` beside the run's own files."""
    variant, dataset = job.variant, dataset_of(job)
    run = train(
        variant.model,
        dataset,
        out=folder,
        seed=job.seed,
        fold=job.fold,
        labels=variant.labels,
        options=dict(variant.options),
        recipe=job.recipe,
        precision=variant.precision,
        progress=progress,
        callbacks=[KeepWeights(folder / "epochs")] if variant.every_epoch else [],
    )
    detector, test = run.detector, run.scores("test")
    if run.record["settings"]["labels"] == "weak":
        dataset = in_clips(dataset, detector.network.frames)  # the validation split that the run scored
    thresholds = detector.tag_thresholds, detector.decoding
    found = views.standard_views(run.scores("validation"), test, dataset, *thresholds)
    more: dict[str, NDArray[Any]] = {}
    if variant.every_epoch:
        biased, more = _biased_views(job, run, found["tuned"])
        found |= biased
    if variant.overlap and job.data in MIXED:
        split = overlap_split(job.data, detector.front_end)
        packed = views.view(detector.score_split(split), split, *thresholds).packed
        polyphony = to_tags(split.labels, split.filenames, dataset.classes).sum(axis=1)
        more |= {f"{count} at once": packed[:, polyphony == count] for count in np.unique(polyphony)}
    if job.second_fold:
        is_in_first = np.isin(test.filenames, load_fold(job, job.fold).test.filenames)
        more[f"fold {job.fold}"] = found["recipe"].packed[:, is_in_first]
        more[f"fold {job.second_fold}"] = found["recipe"].packed[:, ~is_in_first]
    figures = {f"{name}: τ₂": one.threshold for name, one in found.items()}
    figures |= psds(test, dataset.test.labels) if job.data in MIXED else {}
    views.save(folder / "counts.npz", {name: one.packed for name, one in found.items()} | more, figures)
    shutil.rmtree(folder / "epochs", ignore_errors=True)


def _biased_views(job: Job, run: Run, tuned: views.View) -> tuple[dict[str, views.View], dict[str, Any]]:
    """The views of a run's own fold and, for the last fold's run, its counts on all four."""
    folds = TUT_FOLDS if job.fold == TUT_FOLDS[-1] else [job.fold]
    splits = [load_fold(job, fold).test for fold in folds]
    scorer, epochs = Detector.load(run.folder), []
    for epoch in run.history["epoch"]:
        scorer.network.model.set_weights(read_arrays(run.folder / "epochs" / f"{epoch}.npz"))
        epochs.append([scorer.score_split(split) for split in splits])
    chosen, by_fold = run.record["best_epochs"][0] - 1, list(zip(*epochs, strict=True))
    each = [shortcuts.flattering_views(e, chosen, split) for e, split in zip(by_fold, splits, strict=True)]
    own = each[-1] | shortcuts.thresholds_picked_on_test(by_fold[-1], chosen, splits[-1])
    wrong = shortcuts.wrong_formula(tuned.segments)
    own["tuned, wrong formula"] = views.View(tuned.tags, wrong, tuned.threshold)
    names = each[0] if len(each) > 1 else ()
    return own, {f"{name}, all folds": np.hstack([fold[name].packed for fold in each]) for name in names}
