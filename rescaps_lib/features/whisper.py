"""The first layers of Whisper's encoder (Radford et al. 2022) in stock Keras layers, with their weights."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import keras
import numpy as np
from keras import layers
from numpy.typing import NDArray

from rescaps_lib.support.errors import InputError

REPOSITORY, FILE = "openai/whisper-base", "model.safetensors"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
SHA256 = "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"
DEPTH = 3  # of its six layers: the later ones care more for words than for sounds
HEADS = 8
Weight = Callable[[str], NDArray[np.float32]]  # from its name in the file
_in_use = Lock()


def network(weight: Weight) -> keras.Model:
    """From Whisper's log-mels ``(batch, frames, 80)``, and the places of half as many frames, to their
    vectors. The second output is each place's embedding, which the first has had added to it."""

    def given(layer: keras.Layer, arrays: list[Any], *inputs: Any) -> Any:
        output = layer(*inputs)
        layer.set_weights(arrays)
        return output

    def pair(name: str) -> list[Any]:
        """PyTorch orders a kernel's axes the other way round. Whisper's keys have no bias."""
        kernel = weight(f"{name}.weight").T
        return [kernel, np.zeros(len(kernel)) if name.endswith("k_proj") else weight(f"{name}.bias")]

    def normalised(name: str, x: Any) -> Any:
        return given(layers.LayerNormalization(epsilon=1e-5), pair(name), x)

    def dense(name: str, x: Any, activation: str | None = None) -> Any:
        return given(layers.Dense(len(weight(f"{name}.bias")), activation), pair(name), x)

    def convolved(name: str, x: Any, stride: int) -> Any:
        """A dense layer on each three frames, since ``Conv1D`` is very slow with one clip on some CPUs."""
        (kernel, bias), padded = pair(name), layers.ZeroPadding1D(1)(x)
        neighbours = layers.Concatenate()(
            [padded[:, first : first - 2 or None : stride] for first in range(3)]
        )
        return given(layers.Dense(len(bias), "gelu"), [kernel.reshape(-1, len(bias)), bias], neighbours)

    table = weight("embed_positions.weight")
    width, size = table.shape[1], table.shape[1] // HEADS
    log_mels, places = keras.Input((None, 80)), keras.Input((None,), dtype="int32")
    x = convolved("conv2", convolved("conv1", log_mels, stride=1), stride=2)
    x = x + (embedded := given(layers.Embedding(*table.shape), [table], places))
    for block in (f"layers.{number}" for number in range(DEPTH)):
        *inward, kernel, bias = (
            a for to in ("q", "k", "v", "out") for a in pair(f"{block}.self_attn.{to}_proj")
        )
        arrays = [a.reshape(*a.shape[:-1], HEADS, size) for a in inward]
        arrays += [kernel.reshape(HEADS, size, width), bias]
        seen = normalised(f"{block}.self_attn_layer_norm", x)
        x = x + given(layers.MultiHeadAttention(HEADS, size), arrays, seen, seen)
        seen = normalised(f"{block}.final_layer_norm", x)
        x = x + dense(f"{block}.fc2", dense(f"{block}.fc1", seen, "gelu"))
    return keras.Model([log_mels, places], [x, embedded], name="whisper")


def ready() -> Callable[[NDArray[np.float32]], NDArray[np.float32]]:
    """A function from ``(frames, 80)`` to ``(frames / 2, 512)``, which several threads may call."""
    with _in_use:
        model = pretrained()
        model.make_predict_function()

    def encode(log_mels: NDArray[np.float32]) -> NDArray[np.float32]:
        places = np.arange(len(log_mels) // 2, dtype=np.int32)
        with _in_use if keras.backend.backend() == "jax" else nullcontext():  # JAX lends out the weights
            vectors, embedded = model.predict_on_batch([log_mels[None], places[None]])
        return (vectors - embedded)[0]  # where a frame lies in its chunk says nothing of its sound

    return encode


@cache
def pretrained() -> keras.Model:
    """The network with its makers' weights."""
    try:
        from safetensors import safe_open

        path = weights_file()
    except ImportError:
        raise InputError("The Whisper encoder needs: pip install huggingface_hub safetensors") from None
    with safe_open(path, "numpy") as file:
        return network(lambda name: file.get_tensor(f"model.encoder.{name}"))


def weights_file() -> Path:
    """The file in the folder that ``RESCAPS_WHISPER`` names, or else the model hub's, which is cached."""
    from huggingface_hub import hf_hub_download

    from rescaps_lib.features.cache import file_digest

    address = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"
    if folder := os.environ.get("RESCAPS_WHISPER"):
        path = Path(folder).expanduser() / FILE
        if not path.is_file() or file_digest(path) != SHA256:
            raise InputError(f"RESCAPS_WHISPER names {folder}, which has no whole copy of {address}")
        return path
    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's client raises those of several libraries
        raise InputError(
            f"Whisper's weights cannot be downloaded: {str(error).splitlines()[0]}\n"
            f"Get {address} in another way, and name its folder in RESCAPS_WHISPER."
        ) from error
