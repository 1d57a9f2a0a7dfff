"""ResCapsnet-BiGRU (Sun et al. 2025), and the capsule models that it is compared with."""

from collections.abc import Callable

import numpy as np
from keras import layers

from rescaps_lib.layers import AttentionPooling, Length, bigru
from rescaps_lib.layers.blocks import cram_block, gated_block
from rescaps_lib.layers.fast import BatchNorm, Conv2D, Dropout, EventCapsules
from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.parts import (
    Outputs,
    as_image,
    computing_in,
    flatten_frames,
    primary_capsules,
    sigmoid_head,
)
from rescaps_lib.support.errors import InputError

Block = Callable[[Tensor, int, float], Tensor]


def gated_trunk(log_mels: Tensor, precision: str, block: Block, filters: int, dropout: float) -> Tensor:
    """Three blocks, then primary capsules of 4 numbers: ``(frames / 8, capsules, 4)``."""
    with computing_in(precision):
        x = as_image(log_mels)
        for _ in range(3):
            x = block(x, filters, dropout)
        x = Conv2D(filters, 3, strides=(1, 2), padding="same", activation="relu")(x)
    return primary_capsules(x, size=4)


def rescapsnet(
    log_mels: Tensor,
    n_classes: int,
    precision: str,
    *,
    filters: int = 64,
    dropout: float = 0.2,
    capsule_dropout: float = 0.5,
    iterations: int = 3,
    head: str = "capsules",
    units: int = 64,
    pooling: str = "softmax",
) -> Outputs:
    """CRAM blocks, capsules, a BiGRU and Eq. 12.

    ``head="dense"`` is the control: a dense layer with just as many weights replaces the routing.
    """
    u = Dropout(capsule_dropout)(BatchNorm()(gated_trunk(log_mels, precision, cram_block, filters, dropout)))
    if head == "capsules":
        v = flatten_frames(EventCapsules(n_classes, iterations=iterations)(u))
    elif head == "dense":
        v = layers.Dense(n_classes * 8, activation="relu", use_bias=False)(flatten_frames(u))
    else:
        raise InputError(f"The head is 'capsules' or 'dense', not {head!r}.")
    return sigmoid_head(bigru(units)(BatchNorm()(v)), n_classes, pooling)


def gccaps(
    log_mels: Tensor, n_classes: int, precision: str, *, cram: bool = False, filters: int = 64
) -> Outputs:
    """Iqbal et al. 2018: a frame's score is its capsule's length, and attention weighs the frames."""
    u = gated_trunk(log_mels, precision, cram_block if cram else gated_block, filters, dropout=0.2)
    u = BatchNorm()(Dropout(0.5)(u))
    frames = Length()(EventCapsules(n_classes)(u))
    attention = layers.Dense(n_classes, activation="sigmoid")(flatten_frames(u))
    return {"frames": frames, "clip": AttentionPooling()(frames, attention)}


def capsule_transformer(
    log_mels: Tensor, n_classes: int, precision: str, *, filters: int = 64, units: int = 64
) -> Outputs:
    """Our reading of Li et al. 2024, from its abstract alone: a transformer encoder for the BiGRU."""
    u = Dropout(0.5)(BatchNorm()(gated_trunk(log_mels, precision, cram_block, filters, dropout=0.2)))
    x = layers.Dense(units)(BatchNorm()(flatten_frames(EventCapsules(n_classes)(u))))
    angles = np.arange(x.shape[1])[:, None] / 10_000 ** (np.arange(0, units, 2) / units)
    x = x + np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype("float32")
    x = layers.LayerNormalization()(x + Dropout(0.1)(layers.MultiHeadAttention(4, units // 4)(x, x)))
    hidden = layers.Dense(4 * units, activation="relu")(x)
    x = layers.LayerNormalization()(x + Dropout(0.1)(layers.Dense(units)(hidden)))
    return sigmoid_head(x, n_classes, "softmax")
