from functools import partial

import numpy as np
import pytest
from keras import ops

from rescaps_lib.layers import EventCapsules, Length, Squash, fast, routing_steps, squash
from rescaps_lib.models.parts import primary_capsules
from tests import oracle
from tests.gradients import assert_matches, normal, value_and_gradients, with_weights


def test_squash_follows_equation_1():
    assert_matches(Squash(), oracle.squash, *normal((2, 3, 4)))


def test_squash_keeps_direction_and_never_shortens_a_longer_vector_more():
    norms = np.array([0.1, 1, 3, 1e4], np.float32)[:, None]
    direction = np.array([0.6, -0.8], np.float32)
    expected = np.array([1 / 101, 0.5, 0.9, 1])[:, None] * direction
    np.testing.assert_allclose(squash(ops.convert_to_tensor(norms * direction)), expected, rtol=1e-4)


def test_length():
    assert_matches(Length(), oracle.length, *normal((2, 3, 4)))


@pytest.mark.parametrize("layer", [Squash, Length])
def test_the_zero_vector_has_a_finite_gradient(layer):
    upstream = np.ones(layer().compute_output_shape((2, 3, 4)))
    value, (gradient,) = value_and_gradients(layer(), [np.zeros((2, 3, 4))], upstream)
    assert abs(value).max() < 1e-3 and not gradient.any()


def test_primary_capsules_are_neighbouring_maps_of_one_frame():
    assert_matches(
        lambda maps: primary_capsules(maps, size=4),
        partial(oracle.primary_capsules, size=4),
        *normal((2, 3, 2, 8)),
    )


# Sums over more than 16 inputs take another fast path than shorter ones.
@pytest.mark.parametrize(("inputs", "iterations", "step_size"), [(5, 1, None), (5, 3, None), (17, 3, 0.1)])
@pytest.mark.parametrize("kind", [EventCapsules, fast.EventCapsules], ids=["plain", "fast"])
def test_event_capsules_follow_equations_2_to_5(inputs, iterations, step_size, kind, xla):
    u, weights = normal((2, 3, inputs, 4), (inputs, 3, 2, 4), scale=0.7)
    layer = kind(3, size=2, iterations=iterations, step_size=step_size)
    layer.build(u.shape)
    expected = partial(oracle.event_capsules, iterations=iterations, step_size=step_size)
    for training in (True, False):
        assert_matches(with_weights(layer, training=training), expected, u, weights, probes=4)


@pytest.mark.parametrize("step_size", [None, 0.1])
def test_every_iteration_yields_the_oracles_couplings_and_capsules(step_size):
    u, weights = normal((6, 5, 4), (5, 3, 2, 4))
    tensors = (ops.convert_to_tensor(array, "float32") for array in (u, weights))
    steps = routing_steps(*tensors, iterations=3, step_size=step_size)
    for (c, v), (true_c, true_v) in zip(steps, oracle.route(u, weights, 3, step_size), strict=True):
        np.testing.assert_allclose(c, true_c, atol=1e-5)
        np.testing.assert_allclose(v, true_v, atol=1e-5)


@pytest.mark.parametrize("kind", [EventCapsules, fast.EventCapsules], ids=["plain", "fast"])
def test_huge_agreements_do_not_overflow_the_softmax(kind):
    u, weights = normal((2, 3, 5, 4), (5, 3, 2, 4), scale=30)
    layer = kind(3, size=2)
    layer.build(u.shape)
    value, gradients = value_and_gradients(
        with_weights(layer, training=True), [u, weights], np.ones((2, 3, 3, 2))
    )
    assert all(np.isfinite(array).all() for array in (value, *gradients))
