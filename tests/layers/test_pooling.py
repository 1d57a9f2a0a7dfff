import numpy as np
import pytest

from rescaps_lib.layers import POOLINGS, AttentionPooling, ClipPooling
from rescaps_lib.support.errors import InputError
from tests import oracle
from tests.gradients import assert_matches, normal

ORACLES = {
    "softmax": oracle.softmax_pooling,
    "linear": lambda y: (y**2).sum(axis=1) / y.sum(axis=1),
    "mean": lambda y: y.mean(axis=1),
    "max": lambda y: y.max(axis=1),
}
SCORES, WEIGHTS = map(oracle.sigmoid, normal((2, 5, 3), (2, 5, 3)))


@pytest.mark.parametrize("name", POOLINGS)
def test_clip_pooling(name):
    assert_matches(ClipPooling(name), ORACLES[name], SCORES)
    assert not np.any(ClipPooling(name)(0 * SCORES))


def test_attention_pooling():
    assert_matches(AttentionPooling(), lambda y, w: np.average(y, axis=1, weights=w), SCORES, WEIGHTS)


def test_an_unknown_pooling_is_refused():
    with pytest.raises(InputError, match="softmax, linear"):
        ClipPooling("median")
