"""A Keras model's predictions, averaged over the epochs that a run has kept."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock

import keras
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.support.hardware import gpus

WINDOWS_AT_ONCE = 120  # the most that a detector asks for in one call
# A CPU minds padding, and a GPU does not. For why none is 1, see ``layers.fast.convolutions``.
CPU_BATCH_SIZES = (2, 4, 8, 12, 16, 20)
Weights = list[NDArray[np.float32]]  # in the order of ``keras.Model.weights``

# TensorFlow takes the tracing of several models for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "tf.function retracing" not in record.getMessage())
_borrowing_weights = Lock()


@dataclass(frozen=True, eq=False)
class Network:
    """Averages the scores of ``model`` as it stands, and of the same model with each of ``other_weights``."""

    model: keras.Model
    other_weights: Sequence[Weights] = ()

    @property
    def frames(self) -> int:
        return self.model.input_shape[1]

    @property
    def stride(self) -> int:
        """How many input frames make one output frame."""
        return self.frames // self.model.output["frames"].shape[1]

    def __call__(self, windows: NDArray[np.floating]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Frame scores and clip scores of standardised ``(windows, frames, bands)``."""
        batches, rest = [], windows.astype(np.float32, copy=False)
        for size in plan_batches(len(windows), (WINDOWS_AT_ONCE,) if gpus() else CPU_BATCH_SIZES):
            batches.append(np.resize(rest[:size], (size, *rest.shape[1:])))
            rest = rest[size:]
        with _borrowing_weights:
            members = [self._predict(batches)]
            own = self.model.get_weights() if self.other_weights else None
            try:
                for weights in self.other_weights:
                    self.model.set_weights(weights)
                    members.append(self._predict(batches))
            finally:
                if own:
                    self.model.set_weights(own)
        frames, clips = (np.mean(each, axis=0)[: len(windows)] for each in zip(*members, strict=True))
        return frames, clips

    def _predict(self, batches: list[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
        # Batches side by side keep a CPU's cores busy through each one's small, serial steps.
        self.model.make_predict_function()
        with ThreadPoolExecutor(2 if keras.backend.backend() == "tensorflow" and not gpus() else 1) as pool:
            outputs = list(pool.map(self.model.predict_on_batch, batches))
        return [np.concatenate([each[name] for each in outputs], dtype="f") for name in ("frames", "clip")]


def plan_batches(count: int, sizes: Sequence[int]) -> list[int]:
    """Batches that hold ``count`` windows. Each size takes a second to compile, so the last is padded."""
    largest = max(sizes)
    full, rest = divmod(count, largest)
    if not rest:
        return [largest] * full
    reuse = full and rest > largest / 2
    return [largest] * full + [largest if reuse else min(size for size in sizes if size >= rest)]
