"""One job, from its settings to its record and counts. This is what a core or a cluster's worker runs."""

import shutil
from pathlib import Path

import numpy as np

from rescaps_lib.datasets import MIXED, overlap_split
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.detector import Detector
from rescaps_lib.events import to_tags
from rescaps_lib.metrics import psds
from rescaps_lib.scores import Scores
from rescaps_lib.studies import evidence
from rescaps_lib.studies.folds import dataset_of, load_fold
from rescaps_lib.studies.grid import Job
from rescaps_lib.training import train


def run_job(job: Job, folder: Path, *, progress: bool) -> None:
    """Train, or resume, and write ``counts.npz`` beside the run's own files."""
    variant, recipe = job.variant, job.recipe
    dataset = dataset_of(job)
    peeks = job.data == "tut2017" and variant.model.startswith("capsnet")

    def keep_test_scores(epoch: int, detector: Detector) -> None:
        detector.score_split(dataset.test).save(folder / "epochs" / f"{epoch}.npz")

    run = train(
        variant.model,
        dataset,
        out=folder,
        seed=job.seed,
        fold=job.fold,
        labels=variant.labels,
        options=dict(variant.options),
        recipe=recipe,
        precision=variant.precision,
        progress=progress,
        after_epoch=keep_test_scores if peeks else None,
    )
    detector, test = run.detector, run.scores("test")
    if run.record["settings"]["labels"] == "weak":
        dataset = in_clips(dataset, detector.network.frames)  # the validation split that the run scored
    thresholds = detector.tag_thresholds, detector.decoding
    views = evidence.views(run.scores("validation"), test, dataset, *thresholds)
    if peeks:
        epochs = [Scores.load(folder / "epochs" / f"{epoch}.npz") for epoch in run.history["epoch"]]
        views |= evidence.peeking_views(epochs, run.record["best_epochs"][0] - 1, dataset.test)
    if job.data in MIXED and variant.model == "rescapsnet":
        split = overlap_split(job.data, detector.front_end)
        both = evidence.view(detector.score_split(split), split, *thresholds)
        polyphony = to_tags(split.labels, split.filenames, dataset.classes).sum(axis=1)
        for count in np.unique(polyphony):
            views[f"{count} at once"] = evidence.only(both, polyphony == count)
    if job.second_fold:
        is_in_first = np.isin(test.filenames, load_fold(job, job.fold).test.filenames)
        views[f"fold {job.fold}"] = evidence.only(views["recipe"], is_in_first)
        views[f"fold {job.second_fold}"] = evidence.only(views["recipe"], ~is_in_first)
    figures = psds(test, dataset.test.labels) if job.data in MIXED else {}
    evidence.save(folder / "counts.npz", views, figures)
    shutil.rmtree(folder / "epochs", ignore_errors=True)
