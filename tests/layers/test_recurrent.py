from functools import partial

import keras
import numpy as np
import pytest

from rescaps_lib.layers import BiGRU
from tests import oracle
from tests.gradients import assert_matches, normal, random_weights, with_weights

(X,) = normal((2, 12, 3))  # more frames than the loop is unrolled by
ACTIVATIONS = {"tanh": np.tanh, "linear": lambda x: x, "sigmoid": oracle.sigmoid}


def built(**options):
    layer = BiGRU(4, **options)
    layer.build(X.shape)
    return layer


@pytest.mark.parametrize(
    ("activation", "merge"), [("tanh", "mul"), ("linear", "concat"), ("sigmoid", "concat")]
)
def test_equations_9_to_11(activation, merge):
    layer = built(activation=activation, merge=merge)
    expected = partial(oracle.bigru, activation=ACTIVATIONS[activation], merge=merge)
    assert_matches(with_weights(layer), expected, X, *random_weights(layer))


def test_it_is_the_bidirectional_gru_of_keras():
    ours = built()
    ours.set_weights(weights := random_weights(ours))
    theirs = keras.layers.Bidirectional(keras.layers.GRU(4, reset_after=False, return_sequences=True))
    theirs.build(X.shape)
    theirs.set_weights([array[direction].squeeze() for direction in range(2) for array in weights])
    np.testing.assert_allclose(ours(X), theirs(X), atol=1e-5)


def test_each_direction_starts_from_an_orthogonal_matrix_of_its_own():
    kernels, recurrent_kernels, biases = built().get_weights()
    for matrix in recurrent_kernels:
        np.testing.assert_allclose(matrix @ matrix.T, np.eye(4), atol=1e-5)
    assert not np.allclose(*kernels) and not np.allclose(*recurrent_kernels) and not biases.any()
