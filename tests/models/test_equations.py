"""Whole models against the oracle. This also pins the order in which saved detectors hold their weights."""

from functools import partial

import numpy as np
import pytest
from keras import ops

from rescaps_lib.detector.network import Network
from rescaps_lib.models import build_model
from tests import oracle
from tests.gradients import assert_matches, normal, random_weights, with_weights

SMALL = {"frames": 16, "bands": 16, "filters": 4}


def side_by_side(outputs, concatenate):
    return concatenate([outputs["frames"], outputs["clip"][:, None]], 1)


def test_rescapsnet_in_training():
    model = build_model("rescapsnet", 2, precision="float32", units=3, dropout=0, capsule_dropout=0, **SMALL)
    ours, expected = with_weights(model, training=True), partial(oracle.rescapsnet, training=True)
    assert_matches(
        lambda x, *weights: side_by_side(ours(x, *weights), ops.concatenate),
        lambda x, *weights: side_by_side(expected(x, iter(weights)), np.concatenate),
        *normal((3, 16, 16)),
        *random_weights(model),
        tolerance=1e-3,
        probes=1,
    )


@pytest.mark.parametrize(
    ("name", "expected", "options"),
    [
        ("rescapsnet", oracle.rescapsnet, SMALL),
        ("gccaps", oracle.gccaps, SMALL),
        ("capsnet-late", oracle.capsnet_late, {"frames": 8, "bands": 4}),
        ("texture", oracle.texture, {"frames": 250, "units": 8}),
        ("texture-caps", partial(oracle.texture, capsules=True), {"frames": 250, "units": 16}),
    ],
)
def test_prediction(name, expected, options):
    model = build_model(name, 2, precision="float32", **options)
    weights, (x,) = random_weights(model), normal((8, *model.input_shape[1:]))
    model.set_weights(weights)
    frames, clip = Network(model)(x)
    outputs = expected(x, iter(weights))
    np.testing.assert_allclose(frames, outputs["frames"], atol=1e-4)
    np.testing.assert_allclose(clip, outputs["clip"], atol=1e-4)
