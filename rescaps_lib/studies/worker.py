"""One job, from its settings to its record and counts. This is what a core or a cluster's worker runs."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from rescaps_lib.annotations.events import to_tags
from rescaps_lib.datasets import MIXED, overlap_split
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.detector import Detector
from rescaps_lib.metrics import psds
from rescaps_lib.metrics.tuning import best_decoding, reported_metrics
from rescaps_lib.records import Run
from rescaps_lib.studies import views
from rescaps_lib.studies.folds import dataset_of, load_fold
from rescaps_lib.studies.grid import TUT_FOLDS, Job
from rescaps_lib.studies.shortcuts import flattering_views
from rescaps_lib.support.files import replacing
from rescaps_lib.support.formats import read_arrays
from rescaps_lib.training import train


def run_job(job: Job, folder: Path, *, progress: bool) -> None:
    """Train, or resume, and write ``counts.npz`` beside the run's own files."""
    variant, dataset = job.variant, dataset_of(job)

    def keep_weights(epoch: int, _: Any) -> None:  # the test fold is scored only once training is over
        with replacing(folder / "epochs" / f"{epoch + 1}.npz") as scratch:
            np.savez(scratch, *keeper.model.get_weights())

    keeper = keras.callbacks.LambdaCallback(on_epoch_end=keep_weights)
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
        callbacks=[keeper] if variant.every_epoch else [],
    )
    detector, test = run.detector, run.scores("test")
    if run.record["settings"]["labels"] == "weak":
        dataset = in_clips(dataset, detector.network.frames)  # the validation split that the run scored
    thresholds = detector.tag_thresholds, detector.decoding
    found = views.standard_views(run.scores("validation"), test, dataset, *thresholds)
    if variant.every_epoch:
        found |= _views_of_epochs(job, run)
    if job.data in MIXED:
        found |= psds(test, dataset.test.labels)
    if detector.edge_seconds:
        found |= _without_edges(detector, dataset)
    if job.data in MIXED and variant.overlap:
        split = overlap_split(job.data, detector.front_end)
        counts = views.view(detector.score_split(split), split, *thresholds)
        polyphony = to_tags(split.labels, split.filenames, dataset.classes).sum(axis=1)
        found |= {f"{count} at once": counts[:, polyphony == count] for count in np.unique(polyphony)}
    if job.second_fold:
        for fold in (job.fold, job.second_fold):
            found[f"fold {fold}"] = found["recipe"][
                :, np.isin(test.filenames, load_fold(job, fold).test.filenames)
            ]
    views.save(folder / "counts.npz", found)
    shutil.rmtree(folder / "epochs", ignore_errors=True)


def _without_edges(detector: Detector, dataset: Dataset) -> dict[str, Any]:
    """The view and the figures of the same network, with its scores left as they are."""
    plain, split = replace(detector, edge_seconds=0), dataset.test
    decoding = best_decoding(plain.score_split(dataset.validation), dataset.validation)
    scores = plain.score_split(split)
    figures = reported_metrics(scores, plain.tags(scores), decoding, split) | psds(scores, split.labels)
    found = {f"no edges: {name}": figure for name, figure in (figures | {"τ₂": decoding.threshold}).items()}
    return found | {"no edges": views.view(scores, split, plain.tag_thresholds, decoding)}


def _views_of_epochs(job: Job, run: Run) -> dict[str, Any]:
    """A run's flattering views. The last fold's run may also be scored on the others, which it has met."""
    scorer, each = Detector.load(run.folder), []
    for fold in TUT_FOLDS if job.variant.every_fold and job.fold == TUT_FOLDS[-1] else [job.fold]:
        split, epochs = load_fold(job, fold).test, []
        for epoch in run.history["epoch"]:
            scorer.network.model.set_weights(read_arrays(run.folder / "epochs" / f"{epoch}.npz"))
            epochs.append(scorer.score_split(split))
        each.append(flattering_views(epochs, run.record["best_epochs"][0] - 1, split))
    pooled = [name for name, one in each[0].items() if np.ndim(one) and len(each) > 1]
    return each[-1] | {f"{name}, all folds": np.hstack([fold[name] for fold in each]) for name in pooled}
