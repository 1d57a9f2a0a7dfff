"""One job, from its settings to its record and counts. This is what a core or a cluster's worker runs."""

import shutil
from pathlib import Path

import numpy as np

from rescaps_lib.annotations.events import to_tags
from rescaps_lib.datasets import MIXED, overlap_split
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.detector import Detector
from rescaps_lib.metrics import psds
from rescaps_lib.studies import views
from rescaps_lib.studies.folds import dataset_of, load_fold
from rescaps_lib.studies.grid import Job
from rescaps_lib.support.files import replacing
from rescaps_lib.support.formats import read_arrays
from rescaps_lib.training import train


def run_job(job: Job, folder: Path, *, progress: bool) -> None:
    """Train, or resume, and write ``counts.npz`` beside the run's own files."""
    variant, recipe = job.variant, job.recipe
    dataset = dataset_of(job)
    scores_every_epoch = job.data == "tut2017" and variant.model.startswith("capsnet")

    def keep_weights(epoch: int, detector: Detector) -> None:
        with replacing(folder / "epochs" / f"{epoch}.npz") as scratch:
            np.savez(scratch, *detector.members[0])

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
        after_epoch=keep_weights if scores_every_epoch else None,
    )
    detector, test = run.detector, run.scores("test")
    if run.record["settings"]["labels"] == "weak":
        dataset = in_clips(dataset, detector.network.frames)  # the validation split that the run scored
    thresholds = detector.tag_thresholds, detector.decoding
    found = views.standard_views(run.scores("validation"), test, dataset, *thresholds)
    if scores_every_epoch:
        scorer, epochs = Detector.load(folder), []
        for epoch in run.history["epoch"]:
            scorer.network.model.set_weights(read_arrays(folder / "epochs" / f"{epoch}.npz"))
            epochs.append(scorer.score_split(dataset.test))
        found |= views.views_picked_on_test(epochs, run.record["best_epochs"][0] - 1, dataset.test)
    if job.data in MIXED and variant.model == "rescapsnet":
        split = overlap_split(job.data, detector.front_end)
        both = views.view(detector.score_split(split), split, *thresholds)
        polyphony = to_tags(split.labels, split.filenames, dataset.classes).sum(axis=1)
        for count in np.unique(polyphony):
            found[f"{count} at once"] = views.only(both, polyphony == count)
    if job.second_fold:
        is_in_first = np.isin(test.filenames, load_fold(job, job.fold).test.filenames)
        found[f"fold {job.fold}"] = views.only(found["recipe"], is_in_first)
        found[f"fold {job.second_fold}"] = views.only(found["recipe"], ~is_in_first)
    figures = psds(test, dataset.test.labels) if job.data in MIXED else {}
    views.save(folder / "counts.npz", found, figures)
    shutil.rmtree(folder / "epochs", ignore_errors=True)
