"""Squash and routing by agreement. Equation numbers are those of the ResCapsnet paper."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.fast_paths import Tensor, fused, sum_of_products

EPSILON = 1e-7  # keeps the value and the gradient finite at the zero vector
INPUTS, OUTPUTS, SIZE = range(3)  # the votes' axes i, j and d; the frames come last


def length(v: Tensor, axis: int = -1) -> Tensor:
    """The length of each capsule, which is read as a probability."""
    return ops.sqrt(ops.sum(v * v, axis=axis) + EPSILON)


def squash(s: Tensor, axis: int = -1) -> Tensor:
    """Eq. 1, with its missing square: keep each vector's direction, and bring its length below 1."""
    squared = ops.sum(s * s, axis=axis, keepdims=True)
    return s * (squared / (1 + squared) * ops.rsqrt(squared + EPSILON))


@fused
def couplings(b: Tensor) -> Tensor:
    """Eq. 4: a softmax over the output capsules, so that each input shares itself out among them."""
    odds = ops.exp(b - ops.stop_gradient(ops.max(b, axis=OUTPUTS, keepdims=True)))
    return odds / ops.sum(odds, axis=OUTPUTS, keepdims=True)


def routing_steps(
    u: Tensor, weights: Tensor, *, iterations: int, step_size: float | None = None
) -> Iterator[tuple[Tensor, Tensor]]:
    """Route input capsules ``i`` to output capsules ``j``, yielding ``(c, v)`` at each iteration.

    Frames are routed independently. They lie along the last axis, where the processor's vectors run.

    Parameters
    ----------
    u : (inputs, input size, frames)
    weights : (inputs, outputs, output size, input size)
    step_size
        With 0.1, Eq. 5 becomes ``b ← 0.9 b + 0.1 agreement``, as in Parallel CapsNet.

    Yields
    ------
    c : the couplings, (inputs, outputs, 1, frames); in the first iteration, one number for all
    v : the output capsules, (1, outputs, output size, frames)
    """
    keep, add = (1, 1) if step_size is None else (1 - step_size, step_size)
    n_inputs, n_outputs, size, input_size = weights.shape
    votes = ops.reshape(weights, (n_inputs, -1, input_size)) @ u  # Eq. 3
    votes = ops.reshape(votes, (n_inputs, n_outputs, size, -1))

    # While b is 0 every coupling is equal, so Eqs. 3 and 2 together are a single matrix product.
    b, c = 0.0, ops.convert_to_tensor(1 / n_outputs)
    side_by_side = ops.reshape(ops.transpose(weights, (1, 2, 0, 3)), (n_outputs * size, -1))
    s = c * side_by_side @ ops.reshape(u, (n_inputs * input_size, -1))
    v = squash(ops.reshape(s, (1, n_outputs, size, -1)), axis=SIZE)  # Eq. 1
    yield c, v
    for _ in range(iterations - 1):
        b = keep * b + add * sum_of_products(votes, v, over=SIZE, shared_along=INPUTS)  # Eq. 5
        c = couplings(b)  # Eq. 4
        v = squash(sum_of_products(votes, c, over=INPUTS, shared_along=SIZE), axis=SIZE)  # Eqs. 2 and 1
        yield c, v


def route(u: Tensor, weights: Tensor, *, iterations: int, step_size: float | None = None) -> Tensor:
    """The last ``v`` of :func:`routing_steps`, from and to ``(frames, capsules, size)``."""
    *_, (_, v) = routing_steps(
        ops.transpose(u, (1, 2, 0)), weights, iterations=iterations, step_size=step_size
    )
    return ops.transpose(v[0], (2, 0, 1))


@fused
def squash_in_float32(s: Tensor) -> Tensor:
    return squash(ops.cast(s, "float32"))


@keras.saving.register_keras_serializable("rescaps")
class Squash(keras.Layer):
    """:func:`squash` over the last axis. From here on, capsules are in float32."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32", "autocast": False})

    def call(self, s: Tensor) -> Tensor:
        return squash_in_float32(s)

    def compute_output_shape(self, shape: Any) -> Any:
        return shape


@keras.saving.register_keras_serializable("rescaps")
class Length(keras.Layer):
    """:func:`length` over the last axis."""

    def call(self, v: Tensor) -> Tensor:
        return length(v)

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[:-1]


@keras.saving.register_keras_serializable("rescaps")
class EventCapsules(keras.Layer):
    """Routes ``(batch, frames, inputs, input size)`` to ``(batch, frames, capsules, size)``."""

    def __init__(
        self, capsules: int, size: int = 8, iterations: int = 3, step_size: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.capsules, self.size, self.iterations, self.step_size = capsules, size, iterations, step_size

    def build(self, shape: Any) -> None:
        self.kernel = self.add_weight(shape=(shape[2], self.capsules, self.size, shape[3]), name="kernel")

    def call(self, u: Tensor) -> Tensor:
        frames = ops.reshape(u, (-1, *u.shape[2:]))
        v = route(frames, self.kernel, iterations=self.iterations, step_size=self.step_size)
        return ops.reshape(v, (-1, u.shape[1], self.capsules, self.size))

    def compute_output_shape(self, shape: Any) -> Any:
        return (*shape[:2], self.capsules, self.size)
