"""Comparing a function of Keras tensors with its oracle, in value and in gradient, on either back end."""

import keras
import numpy as np
from keras import ops

USE_XLA = False  # on TensorFlow; see the ``xla`` fixture


def normal(*shapes, scale=1.0):
    """Seeded arrays whose numbers float32 holds exactly."""
    rng = np.random.default_rng(0)
    return [(scale * rng.normal(size=shape)).astype(np.float32).astype(np.float64) for shape in shapes]


def random_weights(layer):
    """Weights that leave no term at 0 or at 1, where a mistake would not show."""
    arrays = normal(*(weight.shape for weight in layer.weights), scale=0.4)
    return [
        0.5 + abs(array) if weight.name in ("gamma", "moving_variance") else array
        for weight, array in zip(layer.weights, arrays, strict=True)
    ]


def with_weights(layer, **options):
    """A layer as a function of its input and its weights."""

    def call(x, *weights):
        with keras.StatelessScope(list(zip(layer.weights, weights, strict=True))):
            return layer(x, **options)

    return call


def value_and_gradients(function, arrays, upstream):
    """The result, and the gradient of ``sum(result * upstream)`` with respect to each array."""
    tensors = [ops.convert_to_tensor(np.asarray(array, np.float32)) for array in arrays]
    upstream = ops.convert_to_tensor(np.asarray(upstream, np.float32))
    if keras.backend.backend() == "jax":
        import jax

        def both(*tensors):
            value, pull_back = jax.vjp(function, *tensors)
            return value, pull_back(upstream)

        value, gradients = jax.jit(both)(*tensors)
    else:
        import tensorflow as tf

        @tf.function(autograph=False, jit_compile=USE_XLA)  # as in training, so that the fast paths are taken
        def both(*tensors):
            with tf.GradientTape() as tape:
                tape.watch(tensors)
                value = function(*tensors)
            return value, tape.gradient(value, tensors, upstream, unconnected_gradients="zero")

        value, gradients = both(*tensors)
    return np.asarray(value), [np.asarray(ops.convert_to_numpy(gradient)) for gradient in gradients]


def assert_matches(function, oracle, *arrays, tolerance=1e-4, probes=12):
    """The oracle's gradient is taken by central differences, at up to ``probes`` elements of each array."""
    rng = np.random.default_rng(1)
    expected = oracle(*arrays)
    upstream = rng.normal(size=np.shape(expected))
    value, gradients = value_and_gradients(function, arrays, upstream)
    assert value.shape == np.shape(expected)
    np.testing.assert_allclose(value, expected, rtol=tolerance, atol=tolerance)

    def nudged(which, element, step):
        moved = arrays[which].copy()
        moved.flat[element] += step
        return np.sum(upstream * oracle(*arrays[:which], moved, *arrays[which + 1 :]))

    for which, gradient in enumerate(gradients):
        assert gradient.shape == arrays[which].shape
        elements = rng.permutation(gradient.size)[:probes]
        slopes = [(nudged(which, at, 1e-7) - nudged(which, at, -1e-7)) / 2e-7 for at in elements]
        allowed = tolerance * max(abs(gradient).max(), 0.1)
        np.testing.assert_allclose(gradient.flat[elements], slopes, atol=allowed, err_msg=f"array {which}")
