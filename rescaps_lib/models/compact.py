"""Our own model: ResCapsnet's outline, on a trunk of plain convolutions that costs a fraction as much."""

from collections.abc import Sequence

from keras import layers

from rescaps_lib.layers import bigru
from rescaps_lib.layers.fast import BatchNorm, Conv1D, Conv2D, Dropout, EventCapsules
from rescaps_lib.layers.textures import above_background
from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.parts import (
    Outputs,
    as_image,
    computing_in,
    flatten_frames,
    primary_capsules,
    sigmoid_head,
)


def compact(
    log_mels: Tensor,
    n_classes: int,
    precision: str,
    *,
    capsules: bool = False,
    filters: int = 16,
    time_pools: Sequence[int] = (2, 2, 1, 1),
    relative: bool = False,
    recurrent: bool = True,
    pooling: str = "linear",
) -> Outputs:
    """Convolutions that widen as the maps shrink, a dense layer or capsules, then context in time.

    The context comes from a BiGRU or, without ``recurrent``, from two convolutions along time.
    With ``relative``, the model hears only what stands out from each window's background.
    """
    if relative:
        log_mels = above_background(log_mels)
    with computing_in(precision):
        x = as_image(log_mels)
        for width, frames in zip((1, 2, 4, 4), time_pools, strict=True):
            x = Conv2D(width * filters, 3, padding="same", use_bias=False)(x)
            x = layers.MaxPooling2D((frames, 2))(x)  # pooling first saves work
            x = layers.ReLU()(BatchNorm()(x))
    if capsules:
        x = flatten_frames(EventCapsules(n_classes)(Dropout(0.3)(BatchNorm()(primary_capsules(x, size=8)))))
    else:
        x = layers.Dense(8 * filters, activation="relu")(Dropout(0.3)(flatten_frames(x)))
    x = BatchNorm()(x)
    if recurrent:
        x = bigru(64)(x)
    else:
        for dilation in (1, 3):
            context = Conv1D(x.shape[-1], 5, padding="same", dilation_rate=dilation, activation="relu")
            x = x + context(x)
    return sigmoid_head(Dropout(0.3)(x), n_classes, pooling)
