"""The two papers' losses, for weak labels, strong labels, or a mix of both in one batch."""

from collections.abc import Collection
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from rescaps_lib.layers.types import Tensor
from rescaps_lib.training.examples import Examples

Arrays = dict[str, NDArray[np.float32]]


@keras.saving.register_keras_serializable("rescaps")
def crossentropy(target: Tensor, score: Tensor) -> Tensor:
    """Binary cross-entropy, averaged over the classes."""
    score = ops.clip(score, 1e-7, 1 - 1e-7)
    return -ops.mean(target * ops.log(score) + (1 - target) * ops.log(1 - score), axis=-1)


@keras.saving.register_keras_serializable("rescaps")
def margin_loss(target: Tensor, score: Tensor) -> Tensor:
    """Sabour et al.: a present class's capsule should be longer than 0.9, an absent one's under 0.1."""
    too_short, too_long = ops.relu(0.9 - score), ops.relu(score - 0.1)
    return ops.sum(target * too_short**2 + 0.5 * (1 - target) * too_long**2, axis=-1)


LOSSES = {"crossentropy": crossentropy, "margin": margin_loss}


def targets_and_weights(batch: Examples, outputs: Collection[str]) -> tuple[Arrays, Arrays]:
    """A strongly labelled window is judged frame by frame, and any other by its clip scores."""
    by_frame = np.broadcast_to(batch.strong[:, None], batch.frames.shape[:2])
    pairs: dict[str, Any] = {
        "clip": (batch.tags, ~batch.strong),
        "frames": (batch.frames, by_frame),
        "background": (~batch.frames.any(axis=-1, keepdims=True), by_frame),
    }
    targets, weights = ({name: pairs[name][side].astype(np.float32) for name in outputs} for side in (0, 1))
    return targets, weights
