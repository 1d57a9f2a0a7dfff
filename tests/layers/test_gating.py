from functools import partial

import keras
import numpy as np
import pytest

from rescaps_lib.layers import cram_block, gate, gated_block, gated_conv
from tests import oracle
from tests.gradients import assert_matches, normal, random_weights, with_weights


def test_gate_follows_equation_6_even_where_the_sigmoid_saturates():
    content, attention = normal((3, 4), (3, 4))
    assert_matches(gate, oracle.gate, content, attention * np.array([[1], [10], [100]]))


@pytest.mark.parametrize(
    ("block", "expected", "maps", "training"),
    [
        (gated_conv, oracle.gated_conv, 3, False),
        (partial(gated_block, dropout=0.0), oracle.gated_block, 3, True),
        (partial(cram_block, dropout=0.0), oracle.cram_block, 3, True),
        (partial(cram_block, dropout=0.2), oracle.cram_block, 1, False),  # the skip spreads one map over all
    ],
    ids=["gated convolution", "GCCaps block", "CRAM in training", "first CRAM"],
)
def test_blocks(block, expected, maps, training):
    image = keras.Input((4, 6, maps))
    model = keras.Model(image, block(image, 3))
    assert_matches(
        with_weights(model, training=training),
        lambda x, *weights: expected(x, iter(weights), training),
        *normal((2, 4, 6, maps)),
        *random_weights(model),
    )
