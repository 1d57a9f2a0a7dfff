"""Gated convolutions, and the residual block that ResCapsnet makes of them."""

from keras import layers

from rescaps_lib.layers.fast import BatchNorm, Conv2D, Dropout, Gate
from rescaps_lib.layers.types import Tensor


def gated_conv(x: Tensor, filters: int) -> Tensor:
    """Two 3×3 convolutions, one gating the other, then batch norm."""
    content = Conv2D(filters, 3, padding="same")(x)
    attention = Conv2D(filters, 3, padding="same")(x)
    return BatchNorm()(Gate()([content, attention]))


def gated_block(x: Tensor, filters: int, dropout: float) -> Tensor:
    """The block of GCCaps: two gated convolutions, then half the frames and half the bands."""
    y = Dropout(dropout)(gated_conv(x, filters))
    z = Dropout(dropout)(gated_conv(y, filters))
    return layers.MaxPooling2D(2)(z)


def cram_block(x: Tensor, filters: int, dropout: float) -> Tensor:
    """CRAM: the same block, with ReLUs and a skip connection."""
    y = layers.ReLU()(Dropout(dropout)(gated_conv(x, filters)))  # Eq. 6
    z = Dropout(dropout)(gated_conv(y, filters))  # Eq. 7
    return layers.ReLU()(layers.MaxPooling2D(2)(layers.Add()([x, z])))  # Eq. 8
