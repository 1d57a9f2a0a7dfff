"""The two papers' losses, for weak labels, strong labels, or a mix of both in one batch."""

from keras import ops

from rescaps_lib.layers.fast_paths import Tensor


def crossentropy(target: Tensor, score: Tensor) -> Tensor:
    """Binary cross-entropy, averaged over the classes."""
    score = ops.clip(score, 1e-7, 1 - 1e-7)
    return -ops.mean(target * ops.log(score) + (1 - target) * ops.log(1 - score), axis=-1)


def margin_loss(target: Tensor, score: Tensor) -> Tensor:
    """Sabour et al.: a present class's capsule should be longer than 0.9, an absent one's under 0.1."""
    too_short, too_long = ops.relu(0.9 - score), ops.relu(score - 0.1)
    return ops.sum(target * too_short**2 + 0.5 * (1 - target) * too_long**2, axis=-1)


LOSSES = {"crossentropy": crossentropy, "margin": margin_loss}


def batch_loss(name: str, outputs: dict[str, Tensor], tags: Tensor, frames: Tensor, strong: Tensor) -> Tensor:
    """A strongly labelled window is judged frame by frame, and any other by its clip scores."""
    loss, frame_scores = LOSSES[name], outputs["frames"]
    tags, frames = ops.cast(tags, "float32"), ops.cast(frames, "float32")
    if "background" in outputs:
        frames = ops.concatenate([frames, 1 - ops.max(frames, axis=-1, keepdims=True)], axis=-1)
        frame_scores = ops.concatenate([frame_scores, outputs["background"]], axis=-1)
    return ops.mean(
        ops.where(strong, ops.mean(loss(frames, frame_scores), axis=1), loss(tags, outputs["clip"]))
    )
