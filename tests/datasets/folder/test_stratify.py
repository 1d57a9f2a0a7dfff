import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rescaps_lib.datasets.folder.stratify import TEST, TRAIN, VALIDATION, stratify


@given(arrays(bool, st.tuples(st.integers(2, 12), st.integers(1, 4)), fill=st.nothing()), st.integers(0, 99))
def test_training_and_validation_are_never_empty(tags, seed):
    split = stratify(tags, np.random.default_rng(seed).lognormal(2, 3, len(tags)))
    assert {TRAIN, VALIDATION} <= set(split) <= {TRAIN, VALIDATION, TEST}
    assert tags[split == TRAIN].any(axis=0)[tags.sum(axis=0) > 1].all()


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5), st.integers(0, 99))
def test_a_class_reaches_as_many_splits_as_it_has_recordings(counts, seed):
    counts = [2, *counts]
    tags = np.repeat(np.eye(len(counts), dtype=bool), counts, axis=0)
    split = stratify(tags, np.random.default_rng(seed).lognormal(2, 3, len(tags)))
    for holders, count in zip(tags.T, counts, strict=True):
        assert set(split[holders]) == set([TRAIN, VALIDATION, TEST][:count])


def test_each_class_is_divided_70_15_15():
    tags = np.random.default_rng(0).random((2000, 5)) < [0.02, 0.05, 0.1, 0.3, 0.5]
    split = stratify(tags, np.full(2000, 10.0))
    for part, share in enumerate([0.7, 0.15, 0.15]):
        np.testing.assert_allclose(tags[split == part].sum(axis=0) / tags.sum(axis=0), share, atol=0.03)


def test_training_leaves_a_recording_that_validation_needs():
    tags = np.array([[1, 0], [1, 1], [0, 1]], bool)
    assert stratify(tags, np.ones(3)).tolist() == [TRAIN, VALIDATION, TRAIN]


def test_one_very_long_recording_is_trained_on():
    assert stratify(np.ones((4, 1), bool), np.array([60.0, 60, 36_000, 60]))[2] == TRAIN
