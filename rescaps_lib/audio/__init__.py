"""Reading audio files as mono samples, a block at a time."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from rescaps_lib.audio.decoder import HIGHEST_RATE as HIGHEST_RATE
from rescaps_lib.audio.decoder import LOWEST_RATE as LOWEST_RATE
from rescaps_lib.audio.decoder import Decoder
from rescaps_lib.support.errors import InputError

Samples = NDArray[np.float32]

AUDIO_SUFFIXES = frozenset(
    {".wav", ".rf64", ".w64", ".aif", ".aifc", ".aiff", ".caf", ".flac", ".wv"}
    | {".aac", ".amr", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".webm", ".wma"}
)
LARGEST_SAMPLE = 1e12  # full scale is 1, and far beyond it a power spectrum overflows
OPPOSED = -0.5  # the correlation under which two channels would largely cancel


def warn_of_damage(path: str | Path, seconds: float) -> None:
    """Say that a file gave ``seconds`` of sound, which may not be all that was recorded."""
    fault = f"{path} is cut off or damaged, so sound may be missing."
    warnings.warn(f"{fault} The {seconds:.2f} s that it holds are used.", stacklevel=2)


def read_audio(path: str | Path, sample_rate: int) -> Samples:
    """A whole file as ``(samples,)``: the mean of its channels at ``sample_rate``, with full scale at 1."""
    return np.concatenate(list(stream_audio(path, sample_rate)))


def stream_audio(
    path: str | Path, sample_rate: int, *, on_damage: Callable[[str | Path, float], None] = warn_of_damage
) -> Iterator[Samples]:
    """:func:`read_audio` in consecutive blocks, in the same memory for a file of any length.

    A file that is cut off or damaged gives all the sound that it holds, and then a warning.

    Raises
    ------
    InputError
        If the file is missing, empty, not audio or past a limit. That may show only at its end, so keep
        no result until the last block has come.
    """
    decoder = Decoder(Path(path))
    for rate, blocks in groupby(_mono(decoder), itemgetter(0)):  # joined files may differ in rate
        yield from resample(map(itemgetter(1), blocks), rate, sample_rate)
    if decoder.is_damaged:
        on_damage(path, decoder.seconds)


def share_above(path: str | Path, hertz: float, spans: Sequence[tuple[float, float]] = ()) -> float:
    """How much of a file's energy lies above a frequency, from 0 to 1.

    It goes by the first minute of the file, or of the ``(onset, offset)`` spans if there are any.
    """
    decoder, above, total, heard = Decoder(Path(path)), 0.0, 0.0, 0.0
    for rate, block in _mono(decoder):
        if rate <= 2 * hertz or heard >= 60:
            break
        times = np.array(spans or [(0, decoder.seconds)]) - decoder.seconds
        for first, last in np.clip(times * rate + len(block), 0, len(block)).astype(int):
            if len(piece := block[first:last]):
                power = np.abs(np.fft.rfft(piece - piece.mean())) ** 2 / len(piece)
                above += power[np.fft.rfftfreq(len(piece), 1 / rate) > hertz].sum()
                total, heard = total + power.sum(), heard + len(piece) / rate
    return float(above / total) if total else 0.0


def resample(blocks: Iterable[Samples], from_rate: int, to_rate: int) -> Iterator[Samples]:
    """Consecutive blocks of mono samples at another rate, by the filter that librosa uses."""
    if from_rate == to_rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(from_rate, to_rate, 1, quality="HQ")
    taken = given = 0
    for block in blocks:
        resampled = resampler.resample_chunk(np.asarray(block, np.float32))
        taken, given = taken + len(block), given + len(resampled)
        yield resampled
    # Rounded down, so that nothing detected can end after the recording does.
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)[: taken * to_rate // from_rate - given]


def _mono(decoder: Decoder) -> Iterator[tuple[int, Samples]]:
    """Each block's rate, and the mean of its channels. One in opposite phase is turned over first."""
    signs = np.ones(1)
    for rate, block in decoder:
        full_scale = 1 if block.dtype.kind == "f" else 2 ** (8 * block.itemsize - 1)
        if block.dtype.kind == "u":
            block = block.astype(np.float32) - full_scale
        if full_scale == 1 and not np.abs(block).max(initial=0) < LARGEST_SAMPLE:
            cause = "some of its samples are NaN, infinite or far past full scale"
            raise InputError(f"{decoder.path} is damaged: {cause}.")
        if (channels := block.shape[1]) > 1:
            signs = _agreeing(block, signs if len(signs) == channels else np.ones(channels))
        block = block.astype(np.float32, copy=False)
        # Adding whole channels is several times faster than a mean along the short axis.
        mono = block[:, 0]
        for k in range(1, channels):
            mono = mono + block[:, k] if signs[k] == signs[0] else mono - block[:, k]
        mono *= 1 / (full_scale * channels)
        yield rate, mono


def _agreeing(block: NDArray, signs: NDArray) -> NDArray:
    """The channels' signs so far, changed for any that now oppose the loudest channel."""
    # A thousand frames tell, and their differences are free of any offset or rumble.
    some = block[:: max(len(block) // 1024, 1)].astype(float)
    steps = some[1:] - some[:-1]
    products = steps.T @ steps
    sizes = np.sqrt(products.diagonal())
    loudest = sizes.argmax()
    opposed = products[loudest] * signs * signs[loudest] < OPPOSED * sizes * sizes[loudest]
    return np.where(opposed, -signs, signs)
