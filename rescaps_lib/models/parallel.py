"""Parallel CapsNet (Liang, Tseng and Chang): every row of its tables is one call of one function."""

from collections.abc import Sequence

from keras import layers

from rescaps_lib.layers import ClipPooling, Length
from rescaps_lib.layers.fast import BatchNorm, Conv2D, Dropout, EventCapsules
from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.parts import Outputs, as_image, computing_in, primary_capsules
from rescaps_lib.support.errors import InputError, choose

POOLS = {"max": layers.MaxPooling2D, "average": layers.AveragePooling2D}


def branch(image: Tensor, kernel: Sequence[int], pool: str, filters: Sequence[int] = (4, 16)) -> Tensor:
    """Convolutions with a (time, frequency) kernel. Each halves the bands and keeps every frame."""
    x = image
    for count in filters:
        x = Conv2D(count, tuple(kernel), padding="same", activation="relu")(x)
        x = choose("pool", pool, POOLS)((1, 2))(BatchNorm()(Dropout(0.2)(x)))
    return x


def capsnet(
    log_mels: Tensor,
    n_classes: int,
    precision: str,
    *,
    kernels: Sequence[Sequence[int]] = ((7, 3),),
    pools: Sequence[str] | None = None,
    early_fusion: bool = False,
    iterations: int = 2,
    pooling: str = "softmax",
) -> Outputs:
    """A branch for each kernel, joined before the primary capsules (early) or after them (late).

    ``pools`` has "max" (the default) or "average" for each branch. One more event capsule than there
    are classes stands for the background.
    """
    pools = pools or ["max"] * len(kernels)
    if len(pools) != len(kernels):
        raise InputError(f"{len(kernels)} kernels need as many pools, not {len(pools)}.")
    with computing_in(precision):
        image = as_image(log_mels)
        branches = [branch(image, kernel, pool) for kernel, pool in zip(kernels, pools, strict=True)]
        if early_fusion:
            branches = [layers.Concatenate()(branches)]
        maps = [Dropout(0.2)(Conv2D(7 * 16, 3, padding="same")(x)) for x in branches]
    u = layers.Concatenate(axis=2)([BatchNorm()(primary_capsules(x, size=16)) for x in maps])
    lengths = Length()(EventCapsules(n_classes + 1, iterations=iterations, step_size=0.1)(u))
    frames = lengths[..., :n_classes]
    return {"frames": frames, "clip": ClipPooling(pooling)(frames), "background": lengths[..., n_classes:]}
