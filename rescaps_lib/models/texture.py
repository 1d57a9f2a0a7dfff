"""Our model for a few long recordings: fixed statistics in place of a trunk, and a small head."""

from keras import layers

from rescaps_lib.layers import Textures
from rescaps_lib.layers.fast import BatchNorm, Dropout, EventCapsules
from rescaps_lib.layers.types import Tensor
from rescaps_lib.models.parts import Outputs, flatten_frames, primary_capsules, sigmoid_head
from rescaps_lib.support.errors import InputError


def texture(
    log_mels: Tensor,
    n_classes: int,
    precision: str,
    *,
    capsules: bool = False,
    units: int = 128,
    patch_frames: int = 50,
    context: int = 7,
    swells: bool = True,
    pooling: str = "linear",
) -> Outputs:
    """A score for each ``patch_frames`` frames, from their textures and the mean of ``context`` patches."""
    if patch_frames < 1 or log_mels.shape[1] % patch_frames:
        raise InputError(
            f"patch_frames must divide a window of {log_mels.shape[1]} frames. {patch_frames} does not."
        )
    x = Textures(patch_frames, swells)(log_mels)
    x = layers.Concatenate()([x, layers.AveragePooling1D(context, strides=1, padding="same")(x)])
    x = layers.Dense(units)(Dropout(0.5)(BatchNorm()(x)))
    if capsules:
        u = Dropout(0.3)(primary_capsules(x, size=8))
        x = BatchNorm()(flatten_frames(EventCapsules(n_classes)(u)))
    else:
        x = Dropout(0.3)(layers.Activation("tanh")(x))
    # Most classes are mostly silent, and a run is too short for a bias to learn that.
    return sigmoid_head(x, n_classes, pooling, bias=-1.5)
