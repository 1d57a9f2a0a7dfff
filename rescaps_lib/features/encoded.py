"""A front end that ends in a frozen, pretrained encoder. Like any features, its output is computed once."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rescaps_lib.features.front_end import FrontEnd
from rescaps_lib.features.windows import cut, repeat_to
from rescaps_lib.support.errors import InputError

WIDTH = 512  # of the encoder's vectors
POOL = 8  # log-mel frames in one of ours: 80 ms is fine enough for an event's edges
CHUNK = 1000  # log-mel frames that the encoder hears at once
SHORTEST_CHUNK = 200  # a short recording is looped up to a multiple of this, so few shapes are compiled


@dataclass(frozen=True)
class WhisperFrontEnd(FrontEnd):
    """Each frame of 80 ms is 80 log-mels, followed by the 512 numbers that Whisper makes of them."""

    sample_rate: int = 16_000
    n_fft: int = 400
    window_length: int = 400
    hop_length: int = 160
    n_mels: int = 80
    power: int = 2
    decibels: bool = True
    range_below_peak: float | None = 80.0
    encoder: str = "whisper-base"

    def __post_init__(self) -> None:
        if any(value != getattr(WhisperFrontEnd, name) for name, value in asdict(self).items()):
            raise InputError("The encoder must be whisper-base, on the log-mels that it was trained with.")

    @property
    def bands(self) -> int:
        return self.n_mels + WIDTH

    @property
    def frame_length(self) -> int:
        return self.hop_length * POOL

    @property
    def mels(self) -> FrontEnd:
        return FrontEnd(**{name: value for name, value in asdict(self).items() if name != "encoder"})

    def apart(self, features: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return features[..., : self.n_mels], features[..., self.n_mels :]

    def prepare(self) -> Any:
        return import_module("rescaps_lib.features.whisper").ready()  # which loads Keras

    def stream(self, blocks: Iterable[NDArray[np.floating]]) -> Iterator[NDArray[np.float32]]:
        done = 0
        for start, chunk in cut(super().stream(blocks), CHUNK, CHUNK, POOL):
            features = self._encoded(repeat_to(len(chunk) + -len(chunk) % SHORTEST_CHUNK, chunk))
            after = -(-len(chunk) // POOL)
            yield features[done - start // POOL : after]  # the last chunk overlaps the one before it
            done = start // POOL + after

    def level(self, windows: NDArray[np.floating]) -> NDArray[np.floating]:
        log_mels, vectors = self.apart(windows)
        return np.concatenate([super().level(log_mels), vectors], axis=-1)

    def _encoded(self, log_mels: NDArray[np.float32]) -> NDArray[np.float32]:
        # Whisper takes decibels / 40 + 1. Each peak is put at a usual 10 dB, so that gain does not matter.
        heard = (super().level(log_mels) + 10) / 40 + 1
        both = (log_mels, self.prepare()(heard))
        return np.hstack([x.reshape(len(heard) // POOL, -1, x.shape[1]).mean(axis=1) for x in both])
