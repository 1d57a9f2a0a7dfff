"""How much of the spectrogram one output can see: by Parallel CapsNet's equations, and by measurement."""

import keras
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.anatomy import gradient
from rescaps_lib.support.errors import InputError


def covered_area(kernel: int, depth: int, *, pooling: bool = False) -> int:
    """The inputs along one axis that reach one output of ``depth`` convolutions of size ``kernel``.

    With ``pooling``, each convolution is followed by a pool of two.

    Examples
    --------
    >>> covered_area(3, 2), covered_area(3, 2, pooling=True)
    (5, 10)
    """
    if kernel < 1 or depth < 0:
        raise InputError(f"The kernel must be at least 1 and the depth at least 0, not {kernel} and {depth}.")
    if not pooling:
        return kernel + (depth - 1) * (kernel - 1)  # Eq. 1
    return 2**depth + sum(2 ** (i - 1) * (kernel - 1) for i in range(1, depth + 1))  # Eq. 2, with i for l


def influence(model: keras.Model, tensor: Tensor, *, trials: int = 16) -> NDArray[np.float32]:
    """How much each input moves the middle of an inner tensor: the gradient's mean size, ``(frames, bands)``.

    The middle is the middle frame and, if the tensor has four axes, the middle band. A ReLU or a maximum
    shuts some paths for any one input, so the gradient is taken at ``trials`` random ones.
    """
    part = keras.Model(model.input, tensor)
    middle = [size // 2 for size in tensor.shape[1:-1]]
    noise = np.random.default_rng(0).standard_normal((trials, *model.input_shape[1:]))
    slopes = gradient(lambda windows: part(windows, training=False)[:, *middle], noise)
    return np.abs(slopes).mean(axis=0)


def extent(influences: NDArray[np.floating]) -> tuple[int, int]:
    """The receptive field: how many frames, and how many bands, have any :func:`influence` at all."""
    return int(influences.any(axis=1).sum()), int(influences.any(axis=0).sum())
