"""Squash and routing by agreement. Equation numbers are those of the ResCapsnet paper."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.types import Tensor

EPSILON = 1e-7  # keeps the value and the gradient finite at the zero vector


def length(v: Tensor, axis: int = -1) -> Tensor:
    """The length of each capsule, which is read as a probability."""
    return ops.sqrt(ops.sum(v * v, axis=axis) + EPSILON)


def squash(s: Tensor, axis: int = -1) -> Tensor:
    """Eq. 1, with its missing square: keep each vector's direction, and bring its length below 1."""
    squared = ops.sum(s * s, axis=axis, keepdims=True)
    return s * (squared / (1 + squared) / ops.sqrt(squared + EPSILON))


def routing_steps(
    u: Tensor, weights: Tensor, *, iterations: int, step_size: float | None = None
) -> Iterator[tuple[Tensor, Tensor]]:
    """Route input capsules ``i`` to output capsules ``j``, yielding ``(c, v)`` at each iteration.

    Parameters
    ----------
    u : (frames, inputs, input size)
        Each frame ``t`` is routed by itself.
    weights : (inputs, outputs, output size, input size)
    iterations
        How many times the outputs are computed.
    step_size
        With 0.1, Eq. 5 becomes ``b ← 0.9 b + 0.1 agreement``, as in Parallel CapsNet.

    Yields
    ------
    c : the couplings, (frames, inputs, outputs)
    v : the output capsules, (frames, outputs, output size)
    """
    votes = ops.einsum("ijdk,tik->tijd", weights, u)  # Eq. 3
    b = ops.zeros_like(votes[..., 0])
    for _ in range(iterations):
        c = ops.softmax(b, axis=-1)  # Eq. 4: each input shares itself out among the outputs
        s = ops.einsum("tij,tijd->tjd", c, votes)  # Eq. 2
        v = squash(s)  # Eq. 1
        yield c, v
        agreement = ops.einsum("tijd,tjd->tij", votes, v)
        b = b + agreement if step_size is None else (1 - step_size) * b + step_size * agreement  # Eq. 5


def route(u: Tensor, weights: Tensor, *, iterations: int, step_size: float | None = None) -> Tensor:
    """The output capsules ``v`` of the last of :func:`routing_steps`."""
    *_, (_, v) = routing_steps(u, weights, iterations=iterations, step_size=step_size)
    return v


@keras.saving.register_keras_serializable("rescaps")
class Squash(keras.Layer):
    """:func:`squash` over the last axis. From here on, capsules are in float32."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(self, s: Tensor) -> Tensor:
        return squash(ops.cast(s, "float32"))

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
