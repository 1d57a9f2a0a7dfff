"""Small heads for a frozen encoder. They are what a reader would write: see "Your own model" in the book."""

from keras import layers

from rescaps_lib.layers import bigru
from rescaps_lib.layers.fast import EventCapsules
from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.parts import Outputs, flatten_frames, primary_capsules, sigmoid_head


def whisper_head(
    features: Tensor,
    n_classes: int,
    precision: str,
    *,
    capsules: bool = False,
    units: int = 256,
    recurrent: bool = True,
    pooling: str = "linear",
) -> Outputs:
    """A dense layer or capsules on each frame, then context in time. All of it is in float32.

    Without ``recurrent``, a frame's context is the four frames on each side of it. Trained from tags, such
    a head spreads far less score over the silence round a sound than a BiGRU. That makes it the teacher.
    """
    if capsules:
        x = EventCapsules(n_classes, 16)(primary_capsules(layers.Dense(units)(features), size=8))
        x = layers.BatchNormalization(momentum=0.9)(flatten_frames(x))
    else:
        x = layers.Dense(units, activation="relu")(features)
    x = layers.Dropout(0.3)(x)
    if recurrent:
        x = bigru(64)(x)
    else:
        for dilation in (1, 3):
            context = layers.Conv1D(x.shape[-1], 3, padding="same", dilation_rate=dilation, activation="relu")
            x = x + context(x)
    return sigmoid_head(layers.Dropout(0.3)(x), n_classes, pooling, bias=-3.0)
