"""One job, from its settings to its record and counts. This is what a core or a cluster's worker runs."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rescaps_lib.datasets import MIXED, load_dataset, overlap_split
from rescaps_lib.datasets.base import Split
from rescaps_lib.datasets.clips import in_clips
from rescaps_lib.detector import Detector
from rescaps_lib.events import to_tags
from rescaps_lib.metrics import psds
from rescaps_lib.scores import Scores
from rescaps_lib.studies import evidence
from rescaps_lib.studies.grid import Job
from rescaps_lib.training import train


def joined(first: Split, second: Split) -> Split:
    return Split(
        first.filenames + second.filenames,
        [*first.features, *second.features],
        np.concatenate([first.durations, second.durations]),
        pd.concat([first.labels, second.labels], ignore_index=True),
        np.concatenate([first.strong, second.strong]),
    )


def run_job(job: Job, folder: Path, *, progress: bool) -> None:
    """Train, or resume, and write ``counts.npz`` beside the run's own files."""
    variant, recipe = job.variant, job.recipe
    dataset = load_dataset(job.data, front_end=recipe.front_end, fold=job.fold, clips=variant.clips)
    if variant.refit:
        dataset = replace(
            dataset, train=joined(dataset.train, dataset.validation), digest=f"{dataset.digest}+validation"
        )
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
            tags, segments = (evidence.unpack(evidence.pack(counts)[polyphony == count]) for counts in both)
            views[f"{count} at once"] = tags, segments
    figures = psds(test, dataset.test.labels) if job.data in MIXED else {}
    evidence.save(folder / "counts.npz", views, figures)
    shutil.rmtree(folder / "epochs", ignore_errors=True)
