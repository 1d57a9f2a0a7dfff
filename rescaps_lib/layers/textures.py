"""How a spectrogram fluctuates, as statistics with no weights to learn."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import keras
from keras import ops

from rescaps_lib.layers.fast_paths import Tensor

TIME_WIDTHS = (3, 9, 27, 81)  # frames: from 0.06 s to 1.6 s, at 50 a second
BAND_WIDTHS = (3, 9)
PATCH_BANDS = 4
SMALLEST_ENERGY = 1e-4  # keeps the logarithm of a flat patch finite


def scales(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    """Split ``x`` along its middle axis into parts that add up to it, from the finest to the smoothest."""
    blurred = [x, *(ops.average_pool(x, width, strides=1, padding="same") for width in widths)]
    return [*(sharp - blunt for sharp, blunt in pairwise(blurred)), blurred[-1]]


def split_by_scale(log_mels: Tensor) -> list[Tensor]:
    """``(batch, frames, bands)`` as a sum of 15 parts: five scales in time, each in three across bands."""
    band_filters = scales(ops.eye(log_mels.shape[2])[None], BAND_WIDTHS)
    return [part @ ops.transpose(one[0]) for part in scales(log_mels, TIME_WIDTHS) for one in band_filters]


def textures(log_mels: Tensor, patch_frames: int) -> Tensor:
    """In each patch of frames and bands, the energy of each part, and the level against the other bands."""

    def patch_means(x: Tensor) -> Tensor:
        by_time = ops.average_pool(x, patch_frames)
        return ops.average_pool(by_time[..., None], (1, PATCH_BANDS), padding="same")[..., 0]

    *details, _ = split_by_scale(log_mels)  # the smoothest is little but the level
    energies = [ops.log(patch_means(detail * detail) + SMALLEST_ENERGY) for detail in details]
    levels = patch_means(log_mels)
    return ops.concatenate([*energies, levels - ops.mean(levels, axis=2, keepdims=True)], axis=2)


@keras.saving.register_keras_serializable("rescaps")
class Textures(keras.Layer):
    """:func:`textures`, from ``(batch, frames, bands)`` to ``(batch, frames / patch_frames, statistics)``."""

    def __init__(self, patch_frames: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.patch_frames = patch_frames

    def call(self, log_mels: Tensor) -> Tensor:
        return textures(log_mels, self.patch_frames)
