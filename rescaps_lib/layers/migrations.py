"""The layers that ``.keras`` files of rescaps 0.2.1 and earlier name, so that those files still open."""

from typing import Any

import keras

from rescaps_lib.layers.recurrent import bigru
from rescaps_lib.layers.types import Tensor

keras.saving.get_custom_objects()["rescaps>MaxPooling2D"] = keras.layers.MaxPooling2D


def by_direction(kernel: Tensor, recurrent_kernel: Tensor, bias: Tensor) -> list[Tensor]:
    """The weights of a :func:`bigru`, from ones that have the two directions on their first axis."""
    return [weight for way in range(2) for weight in (kernel[way], recurrent_kernel[way], bias[way, 0])]


@keras.saving.register_keras_serializable("rescaps")
class BiGRU(keras.Layer):
    def __init__(self, units: int, activation: str = "tanh", merge: str = "concat", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.activation, self.merge = units, activation, merge

    def build(self, shape: Any) -> None:
        self.stacked = [self.add_weight((2, rows, 3 * self.units)) for rows in (shape[-1], self.units, 1)]
        stock = bigru(self.units, self.activation, self.merge)
        stock.build(shape)
        # In a function, so that Keras does not look in the file for the stock layer's own weights.
        self.run = lambda weights, x: stock.stateless_call(weights, stock.non_trainable_variables, x)[0]

    def call(self, x: Tensor) -> Tensor:
        return self.run(by_direction(*self.stacked), x)

    def compute_output_shape(self, shape: Any) -> Any:
        return (*shape[:2], self.units * (1 if self.merge == "mul" else 2))
