"""Substitutes for a few layers. Each takes the options of the layer that it replaces, and gives its results.

Routing, batch norm and dropout each save over a tenth of a training step, and the gate a fifth of a
prediction. The convolutions keep their biases' gradients right in reduced precision, and stay quick
with a batch of one. A float32 prediction uses only ordinary operations, so that it can be exported.
"""

from typing import Any

import keras

from rescaps_lib.layers.fast.batch_norm import BatchNorm
from rescaps_lib.layers.fast.convolutions import Conv1D, Conv2D
from rescaps_lib.layers.fast.dropout import Dropout
from rescaps_lib.layers.fast.gating import Gate
from rescaps_lib.layers.fast.routing import EventCapsules

__all__ = ["BatchNorm", "Conv1D", "Conv2D", "Dropout", "EventCapsules", "Gate", "without_substitutes"]


def without_substitutes(model: keras.Model) -> keras.Model:
    """A copy of a model, with its weights, in which each substitute gives way to the plain layer."""

    def plain(layer: keras.Layer) -> keras.Layer:
        kind: Any = next(kind for kind in type(layer).__mro__ if not kind.__module__.startswith(__name__))
        return kind.from_config(layer.get_config())

    copy = keras.models.clone_model(model, clone_function=plain)
    copy.set_weights(model.get_weights())
    return copy
