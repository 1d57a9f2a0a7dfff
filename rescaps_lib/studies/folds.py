"""The recordings that one job trains and is scored on."""

from dataclasses import replace
from itertools import chain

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
    train, validation, test = dataset.train, dataset.validation, dataset.test
    if job.variant.refit:
        train = _joined(train, validation)
    if job.second_fold:
        second = load_fold(job, job.second_fold).test
        train = validation = _joined(train, without=second.filenames)  # a refit's validation chooses nothing
        test = _joined(test, second)
    return replace(
        dataset, train=train, validation=validation, test=test, digest=dataset.digest + job.resplit
    )


def _joined(*splits: Split, without: tuple[str, ...] = ()) -> Split:
    recordings = (zip(one.filenames, one.features, one.durations, one.strong, strict=True) for one in splits)
    names, features, durations, strong = zip(
        *(r for r in chain(*recordings) if r[0] not in without), strict=True
    )
    labels = pd.concat([split.labels for split in splits], ignore_index=True)
    return Split(
        names, features, np.array(durations), labels[labels["filename"].isin(names)], np.array(strong)
    )
