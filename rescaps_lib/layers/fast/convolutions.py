"""Keras's convolutions, steered round two faults of the back ends."""

import keras
from keras import ops

from rescaps_lib.layers.fast.compiling import eagerly_on_cpu, tracing_for_cpu
from rescaps_lib.layers.types import Tensor
from rescaps_lib.support.hardware import fastest_precision


class BiasInFloat32(keras.Layer):
    """A bias's gradient is a sum over every position, which a back end takes in the addition's type.

    Before a batch norm, that sum's small terms all but cancel its large ones. In 16 bits they are lost.
    """

    def call(self, inputs: Tensor) -> Tensor:
        # oneDNN sums in float32 already, inside a traced 2-D convolution.
        by_one_dnn = self.rank == 2 and tracing_for_cpu() and self.compute_dtype == fastest_precision()
        if by_one_dnn or "16" not in self.compute_dtype or not self.use_bias:
            return super().call(inputs)
        y = self.convolution_op(inputs, self.kernel)
        along_maps = (-1,) + (1,) * self.rank * (self.data_format == "channels_first")
        everywhere = ops.broadcast_to(ops.reshape(ops.cast(self.bias, "float32"), along_maps), ops.shape(y))
        return self.activation(y + ops.cast(everywhere, y.dtype))


class NeverAlone(keras.Layer):
    """A batch of one is convolved as two copies.

    Given a single example, TensorFlow asks oneDNN for a layout of the kernel that has fast code only for
    AVX-512. On other CPUs, the convolution then takes hundreds of times as long.
    """

    def call(self, inputs: Tensor) -> Tensor:
        if inputs.shape[0] == 1 and eagerly_on_cpu():  # a graph may be exported, so it is left as it is
            return super().call(ops.concatenate([inputs, inputs]))[:1]
        return super().call(inputs)


@keras.saving.register_keras_serializable("rescaps")
class Conv1D(BiasInFloat32, NeverAlone, keras.layers.Conv1D):
    pass


@keras.saving.register_keras_serializable("rescaps")
class Conv2D(BiasInFloat32, NeverAlone, keras.layers.Conv2D):
    pass
