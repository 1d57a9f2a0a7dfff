"""Batch norm in which each step is one pass over memory, in float32 whatever the maps' type."""

from collections.abc import Callable
from math import prod
from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.fast.compiling import fused, tracing_for_cpu
from rescaps_lib.layers.types import Tensor


@keras.saving.register_keras_serializable("rescaps")
class BatchNorm(keras.layers.BatchNormalization):
    """Keras's batch norm, with a momentum of 0.9: its 0.99 lags by epochs on a small data set."""

    def __init__(self, axis: int = -1, momentum: float = 0.9, **kwargs: Any) -> None:
        super().__init__(axis=axis, momentum=momentum, **kwargs)

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        is_usual = self.axis == -1 and self.scale and self.center and mask is None
        is_exotic = self.synchronized or getattr(self, "renorm", False) or self.compute_dtype == "float64"
        learns = training and self.trainable
        if is_exotic or not is_usual or (self.compute_dtype == "float32" and not learns):
            return super().call(inputs, training=training, mask=mask)
        gamma, beta = ops.convert_to_tensor(self.gamma), ops.convert_to_tensor(self.beta)
        if not learns:
            scale = gamma * ops.rsqrt(self.moving_variance + self.epsilon)
            return scale_and_shift(inputs, scale, beta - self.moving_mean * scale)
        y, mean, variance = normalise_batch(inputs, gamma, beta, self.epsilon)
        for running, now in ((self.moving_mean, mean), (self.moving_variance, variance)):
            running.assign(self.momentum * running + (1 - self.momentum) * now)
        return y


@fused
def scale_and_shift(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return ops.cast(ops.cast(x, "float32") * scale + shift, x.dtype)


@fused
def channel_sums(a: Tensor, b: Tensor) -> Tensor:
    """The sums of ``a`` and of ``a * b`` over all but the last axis."""
    a, b, axes = ops.cast(a, "float32"), ops.cast(b, "float32"), tuple(range(len(a.shape) - 1))
    return ops.stack([ops.sum(a, axes), ops.sum(a * b, axes)])


@fused
def blend(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, shift: Tensor) -> Tensor:
    return ops.cast(ops.cast(a, "float32") * a_scale + ops.cast(b, "float32") * b_scale + shift, a.dtype)


def normalise_batch(x: Tensor, gamma: Tensor, beta: Tensor, epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """Batch norm over all but the last axis: the result, the batch's mean and its variance."""
    count = ops.cast(prod(ops.shape(x)[:-1]), "float32")
    if tracing_for_cpu() and len(x.shape) == 4 and x.shape[-1] >= 16:  # oneDNN is slow on fewer maps
        import tensorflow as tf

        y, mean, unbiased = tf.compat.v1.nn.fused_batch_norm(x, gamma, beta, epsilon=epsilon)
        return y, mean, unbiased * (1 - 1 / count)
    fixed = ops.stop_gradient(x)
    mean, mean_square = ops.unstack(channel_sums(fixed, fixed) / count)
    variance = ops.relu(mean_square - mean * mean)
    scale = gamma * ops.rsqrt(variance + epsilon)

    @ops.custom_gradient
    def normalise(x: Tensor, scale: Tensor, shift: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        # The statistics' share of the gradient is small, so it joins the rest before anything is rounded.
        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            of_shift, of_scale = ops.unstack(channel_sums(upstream, x))
            slope = scale * (mean * of_shift - of_scale) / (count * (variance + epsilon))
            of_x = blend(upstream, x, scale, slope, -scale * of_shift / count - slope * mean)
            return of_x, of_scale, of_shift

        return scale_and_shift(x, scale, shift), gradient

    return normalise(x, scale, beta - mean * scale), mean, variance
