"""Dropout without a random number generator's pass over memory."""

from math import prod

import keras
from keras import ops

from rescaps_lib.layers.fast.compiling import fused
from rescaps_lib.layers.types import Tensor


def scramble(keys: Tensor) -> Tensor:
    """MurmurHash3's last step: consecutive 32-bit integers come out unrelated."""
    for shift, factor in ((16, -0x7A143595), (13, -0x3D4D51CB), (16, 1)):
        keys = (keys ^ (ops.right_shift(keys, shift) & (2 ** (32 - shift) - 1))) * factor
    return keys


@fused
def random_keys(seed: Tensor, places: Tensor) -> Tensor:
    """A random 32-bit integer for each place. Unlike a generator's, it is computed where it is used."""
    stream, step = ops.unstack(ops.cast(seed, "int32"))
    return scramble(scramble(places) + scramble(scramble(stream) + step))


@fused
def drop(x: Tensor, position_keys: Tensor, channel_keys: Tensor, *, rate: float) -> Tensor:
    # A random 32-bit integer times an odd one wraps round to another that is just as random.
    keep = position_keys * (2 * channel_keys + 1) >= int((rate - 0.5) * 2**32)
    return ops.cast(ops.where(keep, ops.cast(x, "float32") / (1 - rate), 0.0), x.dtype)


@keras.saving.register_keras_serializable("rescaps")
class Dropout(keras.layers.Dropout):
    """Dropout that hashes one random number a position and one a channel into one for each element."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not (training and 0 < self.rate < 1 and self.noise_shape is None and len(inputs.shape) > 1):
            return super().call(inputs, training=training)
        *positions, channels = ops.shape(inputs)
        keys = random_keys(self.seed_generator.next(), ops.arange(channels + prod(positions), dtype="int32"))
        position_keys, channel_keys = ops.reshape(keys[channels:], (*positions, 1)), keys[:channels]

        def masked(x: Tensor) -> Tensor:
            return drop(x, position_keys, channel_keys, rate=self.rate)

        # Masking is its own gradient, so ``x`` need not be kept.
        return ops.custom_gradient(lambda x: (masked(x), masked))(inputs)
