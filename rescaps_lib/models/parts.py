"""Pieces that several models share.

Only a model's convolutions run in reduced precision: its builder makes them under ``computing_in``.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
from keras import initializers, layers

from rescaps_lib.layers import ClipPooling, Squash
from rescaps_lib.layers.types import Tensor
from rescaps_lib.support.hardware import POLICIES

Outputs = dict[str, Tensor]


@contextmanager
def computing_in(precision: str) -> Iterator[None]:
    """Layers made inside this block compute in ``precision``. Their weights stay in float32."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(POLICIES[precision])
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def precision_of(model: keras.Model) -> str:
    """The narrowest type that any of a model's layers computes in."""
    types = {layer.compute_dtype for layer in every_layer(model)}
    return next(name for name in ("float16", "bfloat16", "float32") if name in types | {"float32"})


def every_layer(model: keras.Model) -> Iterator[keras.Layer]:
    """A model's layers, with those of any model inside it."""
    for layer in model.layers:
        yield from every_layer(layer) if isinstance(layer, keras.Model) else [layer]


def with_loss_scaling(model: keras.Model) -> keras.Model:
    """Have ``compile`` scale the loss if any layer is in float16, where small gradients would vanish."""
    if precision_of(model) == "float16":
        model.dtype_policy = POLICIES["float16"]
    return model


def as_image(log_mels: Tensor) -> Tensor:
    """``(frames, bands)`` to ``(frames, bands, 1)``."""
    return layers.Reshape((*log_mels.shape[1:], 1))(log_mels)


def flatten_frames(x: Tensor) -> Tensor:
    """One vector for each frame."""
    return layers.Reshape((x.shape[1], -1))(x)


def primary_capsules(maps: Tensor, size: int) -> Tensor:
    """Regroup each frame's maps into vectors of ``size`` numbers, and squash them."""
    return Squash()(layers.Reshape((maps.shape[1], -1, size), dtype=maps.dtype)(maps))


def sigmoid_head(x: Tensor, n_classes: int, pooling: str, bias: float = 0.0) -> Outputs:
    """A score for each class in each frame, and those pooled over the clip. The biases start at ``bias``."""
    frames = layers.Dense(n_classes, activation="sigmoid", bias_initializer=initializers.Constant(bias))(x)
    return {"frames": frames, "clip": ClipPooling(pooling)(frames)}
