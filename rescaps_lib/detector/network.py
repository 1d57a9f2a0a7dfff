"""A model compiled for prediction, with whatever weights it is handed."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from rescaps_lib.layers.fast_paths import Tensor, on_tensorflow_cpu, trace
from rescaps_lib.support.hardware import gpus

WINDOWS_AT_ONCE = 120  # the most that a detector asks for in one call
Weights = list[NDArray[np.float32]]  # in the order of ``keras.Model.weights``


class Network:
    """Averages the scores that one ``keras.Model`` gives with each of several sets of weights."""

    def __init__(self, model: keras.Model) -> None:
        self.model = model
        _, self.frames, self.bands = model.input_shape
        self.stride: int = self.frames // model.output["frames"].shape[1]  # input frames to an output frame
        self.batch_sizes = (WINDOWS_AT_ONCE,) if gpus() else (1, 4, 8, 12, 16, 20)  # a CPU minds padding

        def forward(weights: list[Tensor], windows: Tensor) -> tuple[Tensor, Tensor]:
            with keras.StatelessScope(list(zip(model.weights, weights, strict=True))):
                outputs = model(windows, training=False)
            return outputs["frames"], outputs["clip"]

        self._forward = compile_function(forward)

    def __call__(
        self, members: Sequence[Weights], windows: NDArray[np.floating]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Frame scores and clip scores of standardised ``(windows, frames, bands)``."""
        batches, rest = [], windows.astype(np.float32, copy=False)
        for size in plan_batches(len(windows), self.batch_sizes):
            batches.append(ops.convert_to_tensor(np.resize(rest[:size], (size, *rest.shape[1:]))))
            rest = rest[size:]
        frames, clips = [], []
        # Batches side by side keep a CPU's cores busy through each one's small, serial steps.
        with ThreadPoolExecutor(2 if on_tensorflow_cpu() else 1) as pool:
            for member in members:
                weights = [ops.convert_to_tensor(array) for array in member]
                outputs = list(pool.map(partial(self._forward, weights), batches))
                frames.append(np.concatenate([output[0] for output in outputs])[: len(windows)])
                clips.append(np.concatenate([output[1] for output in outputs])[: len(windows)])
        return np.mean(frames, axis=0), np.mean(clips, axis=0)


def plan_batches(count: int, sizes: Sequence[int]) -> list[int]:
    """Batches that hold ``count`` windows. Each size takes a second to compile, so the last is padded."""
    largest = max(sizes)
    full, rest = divmod(count, largest)
    if not rest:
        return [largest] * full
    reuse = full and rest > largest / 2
    return [largest] * full + [largest if reuse else min(size for size in sizes if size >= rest)]


def compile_function(function: Any) -> Any:
    """Trace a function of tensors once for each shape, with XLA wherever that is faster."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.jit(function)
    return trace(function, jit_compile=bool(gpus()))
