"""The systems without capsules that the two papers compare themselves with."""

from keras import layers

from rescaps_lib.layers import AttentionPooling, bigru
from rescaps_lib.layers.fast import BatchNorm, Conv1D, Conv2D, Dropout, Gate
from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.parts import Outputs, as_image, computing_in, flatten_frames, sigmoid_head


def gcrnn(
    log_mels: Tensor, n_classes: int, precision: str, *, filters: int = 64, recurrent: bool = True
) -> Outputs:
    """Xu et al. 2018: gated convolutions, a gated BiGRU and attention. Without the BiGRU it is GCNN."""
    with computing_in(precision):
        x = as_image(log_mels)
        for _ in range(4):
            for _ in range(2):
                maps = [Conv2D(filters, 3, padding="same", use_bias=False)(x) for _ in range(2)]
                x = Gate()([BatchNorm()(half) for half in maps])
            x = layers.MaxPooling2D((1, 2))(x)
        x = Conv2D(4 * filters, 3, padding="same", activation="relu")(x)
        x = flatten_frames(layers.MaxPooling2D((1, x.shape[2]))(x))
    if recurrent:
        x = layers.Multiply()([bigru(2 * filters, activation)(x) for activation in ("linear", "sigmoid")])
    frames = layers.Dense(n_classes, activation="sigmoid")(x)
    attention = layers.Dense(n_classes, activation="softmax")(x)
    return {"frames": frames, "clip": AttentionPooling()(frames, attention)}


def mlp(log_mels: Tensor, n_classes: int, precision: str, *, pooling: str = "softmax") -> Outputs:
    """The DCASE 2017 baseline. A dense layer on 5 frames of context is a convolution of width 5."""
    with computing_in(precision):
        x = Dropout(0.2)(Conv1D(50, 5, padding="same", activation="relu")(log_mels))
    x = Dropout(0.2)(layers.Dense(50, activation="relu")(x))
    return sigmoid_head(x, n_classes, pooling)


def crnn(
    log_mels: Tensor, n_classes: int, precision: str, *, filters: int = 128, pooling: str = "softmax"
) -> Outputs:
    """Adavanne and Virtanen 2017, first in the DCASE 2017 challenge."""
    with computing_in(precision):
        x = as_image(log_mels)
        for pool in (5, 2, 2):
            x = layers.ReLU()(BatchNorm()(Conv2D(filters, 3, padding="same")(x)))
            x = Dropout(0.5)(layers.MaxPooling2D((1, pool))(x))
        x = flatten_frames(x)
    for _ in range(2):
        x = Dropout(0.5)(bigru(32, merge="mul")(x))
    return sigmoid_head(Dropout(0.5)(layers.Dense(32)(x)), n_classes, pooling)
