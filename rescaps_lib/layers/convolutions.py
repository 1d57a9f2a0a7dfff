"""Keras's convolutions and pooling. Only the way to their gradients differs."""

from collections.abc import Callable

import keras
import numpy as np
from keras import ops

from rescaps_lib.layers.fast_paths import Tensor, stored, tracing_for_cpu
from rescaps_lib.support.hardware import fastest_precision


class BiasInFloat32(keras.Layer):
    """A bias's gradient is a sum over every position, which a back end takes in the addition's type.

    Before a batch norm, that sum's small terms all but cancel its large ones. In 16 bits they are lost.
    """

    def call(self, x: Tensor) -> Tensor:
        # oneDNN sums in float32 already, inside a traced 2-D convolution.
        by_one_dnn = self.rank == 2 and tracing_for_cpu() and self.compute_dtype == fastest_precision()
        if by_one_dnn or self.compute_dtype == "float32" or not self.use_bias:
            return super().call(x)
        y = self.convolution_op(x, self.kernel)
        everywhere = ops.broadcast_to(ops.cast(self.bias, "float32"), ops.shape(y))  # maps on the last axis
        return self.activation(y + ops.cast(everywhere, y.dtype))


@keras.saving.register_keras_serializable("rescaps")
class Conv1D(BiasInFloat32, keras.layers.Conv1D):
    pass


@keras.saving.register_keras_serializable("rescaps")
class Conv2D(BiasInFloat32, keras.layers.Conv2D):
    pass


@keras.saving.register_keras_serializable("rescaps")
class MaxPooling2D(keras.layers.MaxPooling2D):
    """On JAX it notes each winner's place in one byte, for the gradient. XLA's own pooling takes sixteen."""

    def call(self, x: Tensor) -> Tensor:
        tiles = (self.strides, self.padding, self.data_format) == (self.pool_size, "valid", "channels_last")
        if keras.backend.backend() != "jax" or not tiles:
            return super().call(x)
        (_, frames, bands, maps), (tall, wide) = x.shape, self.pool_size
        rows, columns = frames // tall, bands // wide
        blocks = ops.reshape(x[:, : rows * tall, : columns * wide], (-1, rows, tall, columns, wide, maps))
        blocks = ops.reshape(ops.swapaxes(blocks, 2, 3), (-1, rows, columns, tall * wide, maps))
        places = np.arange(tall * wide, dtype=np.min_scalar_type(-tall * wide))[:, None]

        @ops.custom_gradient
        def maxima(blocks: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
            # Not ``blocks == maximum``: XLA may compute the blocks twice, and round them differently.
            winners = stored(ops.cast(ops.argmax(blocks, 3, keepdims=True), places.dtype.name))
            return ops.max(blocks, 3), lambda up: ops.where(winners == places, up[..., None, :], 0)

        return maxima(blocks)
