"""The recordings that one job trains and is scored on."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from rescaps_lib.datasets import load_dataset
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.studies.grid import Job


def load_fold(job: Job, fold: int | None) -> Dataset:
    """One fold of a job's data set, as it is published."""
    return load_dataset(job.data, front_end=job.front_end, fold=fold, clips=job.variant.clips)


def dataset_of(job: Job) -> Dataset:
    """A job's fold, with validation added to training for a refit, and any second fold held out too."""
    dataset = load_fold(job, job.fold)
    if job.variant.refit:
        train = joined(dataset.train, dataset.validation)
        dataset = replace(dataset, train=train, digest=f"{dataset.digest}+validation")
    if job.second_fold is None:
        return dataset
    second = load_fold(job, job.second_fold).test
    train = without(dataset.train, second)
    # The recipe of a refit leaves nothing to choose, so validation only follows the fit.
    return replace(
        dataset,
        train=train,
        validation=train,
        test=joined(dataset.test, second),
        digest=f"{dataset.digest}-fold{job.second_fold}",
    )


def joined(first: Split, second: Split) -> Split:
    return Split(
        first.filenames + second.filenames,
        [*first.features, *second.features],
        np.concatenate([first.durations, second.durations]),
        pd.concat([first.labels, second.labels], ignore_index=True),
        np.concatenate([first.strong, second.strong]),
    )


def without(split: Split, other: Split) -> Split:
    kept = ~np.isin(split.filenames, other.filenames)
    return Split(
        tuple(compress(split.filenames, kept)),
        list(compress(split.features, kept)),
        split.durations[kept],
        split.labels[~split.labels["filename"].isin(other.filenames)],
        split.strong[kept],
    )
