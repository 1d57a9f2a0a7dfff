"""Reading audio files as mono samples, a block at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from rescaps_lib.errors import InputError

Samples = NDArray[np.float32]

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".m4a", ".aac"}
)
BLOCK_SAMPLES = 2**18


def read_audio(path: str | Path, sample_rate: int) -> Samples:
    """A whole file as mono samples at ``sample_rate``."""
    return np.concatenate(list(stream_audio(path, sample_rate)))


def stream_audio(path: str | Path, sample_rate: int) -> Iterator[Samples]:
    """A file as consecutive blocks of mono samples at ``sample_rate``."""
    try:
        with soundfile.SoundFile(path) as sound:
            if not sound.frames:
                raise InputError(f"{path} is empty.")
            blocks = (b.mean(axis=1) for b in sound.blocks(BLOCK_SAMPLES, dtype="float32", always_2d=True))
            yield from resample(blocks, sound.samplerate, sample_rate)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} cannot be read as audio: {error.error_string}") from error


def resample(blocks: Iterable[Samples], from_rate: int, to_rate: int) -> Iterator[Samples]:
    """Consecutive blocks of mono samples at another rate, by the filter that librosa uses."""
    if from_rate == to_rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(from_rate, to_rate, 1, quality="HQ")
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
