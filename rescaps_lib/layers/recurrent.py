"""The BiGRU of Eqs. 9–11."""

from typing import Any

import keras
import numpy as np
from keras import ops

from rescaps_lib.layers.fast_paths import Tensor


@keras.saving.register_keras_serializable("rescaps")
class BiGRU(keras.Layer):
    """Keras's ``Bidirectional(GRU(reset_after=False))``, with both directions in one loop.

    The loop is what a GPU waits for, so it holds only the work that depends on the state.
    ``merge`` is "concat" (Eq. 11) or "mul".
    """

    def __init__(self, units: int, activation: str = "tanh", merge: str = "concat", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.activation, self.merge = units, activation, merge

    def build(self, shape: Any) -> None:
        def each_direction(name: str, initializer: str, *size: int) -> keras.Variable:
            both = np.stack([keras.initializers.get(initializer)(size) for _ in range(2)])
            return self.add_weight(shape=both.shape, initializer=lambda *_, **__: both, name=name)

        self.kernel = each_direction("kernel", "glorot_uniform", shape[-1], 3 * self.units)
        self.recurrent_kernel = each_direction("recurrent_kernel", "orthogonal", self.units, 3 * self.units)
        self.bias = each_direction("bias", "zeros", 1, 3 * self.units)

    def call(self, x: Tensor) -> Tensor:
        activation, split = keras.activations.get(self.activation), 2 * self.units
        gate_kernel, candidate_kernel = self.recurrent_kernel[..., :split], self.recurrent_kernel[..., split:]

        def step(h: Tensor, drive: Tensor) -> tuple[Tensor, Tensor]:  # Eqs. 9 and 10
            update, reset = ops.split(ops.sigmoid(drive[..., :split] + h @ gate_kernel), 2, axis=-1)
            candidate = activation(drive[..., split:] + (reset * h) @ candidate_kernel)
            h = update * h + (1 - update) * candidate
            return h, h

        both_ways = ops.stack([x, ops.flip(x, axis=1)])
        drives = ops.einsum("dbti,dio->tdbo", both_ways, self.kernel) + self.bias
        _, states = ops.scan(step, ops.zeros_like(drives[0, ..., : self.units]), drives, unroll=10)
        forward, backward = states[:, 0], ops.flip(states[:, 1], axis=0)
        y = forward * backward if self.merge == "mul" else ops.concatenate([forward, backward], -1)  # Eq. 11
        return ops.transpose(y, (1, 0, 2))

    def compute_output_shape(self, shape: Any) -> Any:
        return (*shape[:2], self.units * (1 if self.merge == "mul" else 2))
