"""How a spectrogram fluctuates, as statistics with no weights to learn."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import keras
import numpy as np
from keras import ops

from rescaps_lib.layers.pooling import weighted_mean
from rescaps_lib.layers.types import Tensor

TIME_WIDTHS = (3, 9, 27, 81)  # frames: from 0.06 s to 1.6 s, at 50 a second
BAND_WIDTHS = (3, 9)
PATCH_BANDS = 4
SMALLEST_ENERGY = 1e-4  # keeps the logarithm of a flat patch finite
SWELL_WIDTHS = (3, 9, 27)  # patches
SWELL_GROUPS = 12
SMALLEST_SWELL = 1e-2


def scales(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    """Split ``x`` along its middle axis into parts that add up to it, from the finest to the smoothest."""
    blurred = [x, *(ops.average_pool(x, width, strides=1, padding="same") for width in widths)]
    return [*(sharp - blunt for sharp, blunt in pairwise(blurred)), blurred[-1]]


def split_by_scale(log_mels: Tensor) -> list[Tensor]:
    """``(batch, frames, bands)`` as a sum of 15 parts: five scales in time, each in three across bands."""
    band_filters = scales(ops.eye(log_mels.shape[2])[None], BAND_WIDTHS)
    return [part @ ops.transpose(one[0]) for part in scales(log_mels, TIME_WIDTHS) for one in band_filters]


def balance(levels: Tensor) -> Tensor:
    """Each band's level against the others', which says nothing of how loud they all are."""
    return levels - ops.mean(levels, axis=2, keepdims=True)


def above_background(levels: Tensor) -> Tensor:
    """Each band less its background: the mean of its quieter frames."""
    is_quiet = ops.cast(levels <= ops.mean(levels, axis=1, keepdims=True), "float32")
    return levels - weighted_mean(levels, is_quiet)[:, None]


def textures(log_mels: Tensor, patch_frames: int) -> Tensor:
    """In each patch of frames and bands, the energy of each part, and the balance."""

    def patch_means(x: Tensor) -> Tensor:
        patch = (1, PATCH_BANDS)
        by_time = ops.average_pool(x, patch_frames, patch_frames)
        return ops.average_pool(by_time[..., None], patch, patch, padding="same")[..., 0]

    *details, _ = split_by_scale(log_mels)  # the last part is just the blurred levels
    energies = [ops.log(patch_means(detail * detail) + SMALLEST_ENERGY) for detail in details]
    return ops.concatenate([*energies, balance(patch_means(log_mels))], axis=2)


def swells(log_mels: Tensor, patch_frames: int) -> Tensor:
    """How levels rise and fall over seconds, in groups of bands that are narrowest where engines hum."""
    bands = log_mels.shape[2]
    group_of = (SWELL_GROUPS * np.sqrt(np.arange(bands) / bands)).astype(int)
    is_in = group_of[:, None] == np.unique(group_of)
    group_means = ops.cast(is_in / is_in.sum(axis=0), "float32")  # (bands, groups)
    levels = ops.average_pool(log_mels, patch_frames, patch_frames) @ group_means
    *details, _ = scales(levels, SWELL_WIDTHS)
    energies = [ops.log(detail * detail + SMALLEST_SWELL) for detail in details]
    return ops.concatenate([*energies, balance(levels), above_background(levels)], axis=2)


@keras.saving.register_keras_serializable("rescaps")
class Textures(keras.Layer):
    """From ``(batch, frames, bands)`` to ``(batch, frames / patch_frames, statistics)``."""

    def __init__(self, patch_frames: int, with_swells: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.patch_frames, self.with_swells = patch_frames, with_swells

    def call(self, log_mels: Tensor) -> Tensor:
        kinds = (textures, swells) if self.with_swells else (textures,)
        return ops.concatenate([kind(log_mels, self.patch_frames) for kind in kinds], axis=2)
