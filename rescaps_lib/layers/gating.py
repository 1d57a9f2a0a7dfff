"""The gate of a gated convolution."""

from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.types import Tensor


def gate(content: Tensor, attention: Tensor) -> Tensor:
    """Eq. 6: one set of maps, let through by the sigmoid of another."""
    return content * ops.sigmoid(attention)


@keras.saving.register_keras_serializable("rescaps")
class Gate(keras.Layer):
    """:func:`gate` as a layer, on ``[content, attention]``."""

    def call(self, maps: list[Tensor]) -> Tensor:
        return gate(*maps)

    def compute_output_shape(self, shapes: list[Any]) -> Any:
        return shapes[0]
