import numpy as np
import pytest

from rescaps_lib.layers import bigru
from rescaps_lib.layers.migrations import BiGRU
from tests import oracle
from tests.gradients import assert_matches, normal, random_weights, with_weights

(X,) = normal((2, 12, 3))
ACTIVATIONS = {"tanh": np.tanh, "linear": lambda x: x, "sigmoid": oracle.sigmoid}


@pytest.mark.parametrize("kind", [bigru, BiGRU], ids=["Keras's", "as 0.2.1 saved it"])
@pytest.mark.parametrize(
    ("activation", "merge"), [("tanh", "mul"), ("linear", "concat"), ("sigmoid", "concat")]
)
def test_equations_9_to_11(kind, activation, merge, xla):
    layer = kind(4, activation=activation, merge=merge)
    layer.build(X.shape)

    def expected(x, *weights):
        if kind is BiGRU:
            weights = [array[way] for way in range(2) for array in weights]
        return oracle.bigru(x, *weights, activation=ACTIVATIONS[activation], merge=merge)

    assert_matches(with_weights(layer), expected, X, *random_weights(layer), probes=3)
