"""Every model maps log-mels to frame scores and clip scores, so any model trains on any data set."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import keras

from rescaps_lib.models.anatomy import gradient, layer_table
from rescaps_lib.models.baselines import crnn, gcrnn, mlp
from rescaps_lib.models.compact import compact
from rescaps_lib.models.parallel import capsnet
from rescaps_lib.models.parts import Outputs, computing_in, with_loss_scaling
from rescaps_lib.models.rescapsnet import capsule_transformer, gccaps, rescapsnet
from rescaps_lib.models.texture import texture
from rescaps_lib.models.whisper import whisper_head
from rescaps_lib.support.errors import InputError, choose
from rescaps_lib.support.hardware import resolve_precision

__all__ = ["MODELS", "build_model", "default_options", "full_options", "gradient", "layer_table"]


@dataclass(frozen=True)
class Architecture:
    """A builder, and the size of the window that its paper feeds it."""

    build: Callable[..., Outputs]
    frames: int
    bands: int


# The best parallel rows of the paper's Table V.
parallel = partial(capsnet, kernels=((3, 3), (5, 3), (7, 3)), pools=("average", "max", "max"))

MODELS = {
    "rescapsnet": Architecture(rescapsnet, 240, 64),
    "gccaps": Architecture(gccaps, 240, 64),
    "gccaps-cram": Architecture(partial(gccaps, cram=True), 240, 64),
    "gcnn": Architecture(partial(gcrnn, recurrent=False), 240, 64),
    "gcrnn": Architecture(gcrnn, 240, 64),
    "capsule-transformer": Architecture(capsule_transformer, 240, 64),
    "capsnet": Architecture(capsnet, 256, 40),
    "capsnet-early": Architecture(partial(parallel, early_fusion=True), 256, 40),
    "capsnet-late": Architecture(parallel, 256, 40),
    "mlp": Architecture(mlp, 256, 40),
    "crnn": Architecture(crnn, 256, 40),
    "compact": Architecture(compact, 240, 64),
    "compact-caps": Architecture(partial(compact, capsules=True), 240, 64),
    "texture": Architecture(texture, 1500, 40),
    "texture-caps": Architecture(partial(texture, capsules=True), 1500, 40),
    "whisper": Architecture(whisper_head, 125, 592),
    "whisper-caps": Architecture(partial(whisper_head, capsules=True), 125, 592),
    "whisper-local": Architecture(partial(whisper_head, units=128, recurrent=False), 125, 592),
}


def default_options(name: str) -> dict[str, Any]:
    """The options that a model's builder takes, with their default values."""
    parameters = inspect.signature(choose("model", name, MODELS).build).parameters.values()
    return {option.name: option.default for option in parameters if option.kind is option.KEYWORD_ONLY}


def full_options(name: str, bands: int) -> dict[str, Any]:
    """The same, with the size of the model's window."""
    return {"frames": choose("model", name, MODELS).frames, "bands": bands} | default_options(name)


def build_model(
    name: str,
    n_classes: int,
    *,
    frames: int | None = None,
    bands: int | None = None,
    precision: str = "auto",
    **options: Any,
) -> keras.Model:
    """Build one of ``MODELS``, with fresh weights.

    Parameters
    ----------
    name, n_classes
        Which model, and how many classes it scores.
    frames, bands
        The size of the input, if not the paper's.
    precision
        Of the convolutions: "float32", "bfloat16", "float16", or "auto" for the hardware's fastest.
        Weights, capsules and scores are always float32.
    **options
        The keyword arguments of the model's builder.

    Returns
    -------
    keras.Model
        From standardised log-mels ``(batch, frames, bands)`` to a dictionary of scores:
        ``"frames"``, ``(batch, output frames, n_classes)``, and ``"clip"``, ``(batch, n_classes)``.

    Examples
    --------
    >>> build_model("rescapsnet", n_classes=10).count_params()
    486810
    """
    known = default_options(name)
    if unknown := options.keys() - known.keys():
        raise InputError(f"{name} has no option {min(unknown)!r}. It has: {', '.join(known)}.")
    architecture = MODELS[name]
    with computing_in("float32"):
        log_mels = keras.Input((frames or architecture.frames, bands or architecture.bands), name="log_mels")
        outputs = architecture.build(log_mels, n_classes, resolve_precision(precision), **options)
        return with_loss_scaling(keras.Model(log_mels, outputs, name=name))
