"""From frame scores ``(batch, frames, classes)`` to clip scores: how weak labels reach the frames."""

from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.types import Tensor
from rescaps_lib.support.errors import choose


def weighted_mean(y: Tensor, weights: Tensor) -> Tensor:
    """Each pooling but the maximum is a mean over frames. They differ in the weights."""
    return ops.sum(y * weights, axis=1) / (ops.sum(weights, axis=1) + 1e-7)


def softmax_pooling(y: Tensor) -> Tensor:
    """Eq. 12: a frame's weight is the exponential of its score."""
    return weighted_mean(y, ops.exp(y))


def linear_pooling(y: Tensor) -> Tensor:
    """A frame's weight is its score, so a silent frame has none."""
    return weighted_mean(y, y)


def mean_pooling(y: Tensor) -> Tensor:
    return ops.mean(y, axis=1)


def max_pooling(y: Tensor) -> Tensor:
    return ops.max(y, axis=1)


POOLINGS = {"softmax": softmax_pooling, "linear": linear_pooling, "mean": mean_pooling, "max": max_pooling}


@keras.saving.register_keras_serializable("rescaps")
class ClipPooling(keras.Layer):
    """One of ``POOLINGS``, as a layer."""

    def __init__(self, pooling: str = "softmax", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pool = choose("pooling", pooling, POOLINGS)

    def call(self, y: Tensor) -> Tensor:
        return self.pool(y)


@keras.saving.register_keras_serializable("rescaps")
class AttentionPooling(keras.Layer):
    """A mean over frames with weights that another layer has learned."""

    def call(self, y: Tensor, weights: Tensor) -> Tensor:
        return weighted_mean(y, weights)
