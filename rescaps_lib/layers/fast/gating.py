"""The gate in one pass. On a CPU, TensorFlow's 16-bit sigmoid alone takes a fifth of a prediction."""

import keras
from keras import ops

from rescaps_lib.layers import gating
from rescaps_lib.layers.fast.compiling import fused
from rescaps_lib.layers.types import Tensor


@fused
def gate_in_float32(content: Tensor, attention: Tensor) -> Tensor:
    return ops.cast(gating.gate(ops.cast(content, "float32"), ops.cast(attention, "float32")), content.dtype)


@keras.saving.register_keras_serializable("rescaps.fast")
class Gate(gating.Gate):
    def call(self, maps: list[Tensor]) -> Tensor:
        return gate_in_float32(*maps) if "16" in self.compute_dtype else super().call(maps)
