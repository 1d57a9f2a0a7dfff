"""Log-mel front ends: librosa's numbers, without the seconds that librosa takes to start."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.fft
import scipy.sparse
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from rescaps_lib.support.errors import InputError

WINDOWS = {"hann": np.hanning, "hamming": np.hamming}
FRAMES_AT_ONCE = 256  # few enough for their spectra to stay in the processor's cache
# Settings also come from saved detectors, and a stranger's must not ask for terabytes.
LARGEST = {
    "sample_rate": 384_000,
    "n_fft": 16_384,
    "window_length": 16_384,
    "hop_length": 16_384,
    "n_mels": 512,
}


def mel_filters(sample_rate: int, n_fft: int, n_mels: int) -> NDArray[np.float32]:
    """Triangles of equal area, evenly spaced on Slaney's mel scale. Returns ``(n_mels, n_fft // 2 + 1)``."""
    # The scale is linear up to 1 kHz, which is 15 mels. Each further 27 mels multiply the frequency by 6.4.
    top_khz = sample_rate / 2000
    mels = np.linspace(0, 15 * top_khz if top_khz < 1 else 15 + 27 * math.log(top_khz, 6.4), n_mels + 2)
    corners = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(n_fft, 1 / sample_rate)
    triangles = sliding_window_view(corners, 3)
    return np.array([np.interp(hertz, c, [0, 2 / (c[2] - c[0]), 0]) for c in triangles], np.float32)


def counted(blocks: Iterable[NDArray[np.floating]], lengths: list[int]) -> Iterator[NDArray[np.floating]]:
    """The same blocks, with each one's length noted as it goes by."""
    for block in blocks:
        lengths.append(len(block))
        yield block


@dataclass(frozen=True)
class FrontEnd:
    """How samples become log-mels. Lengths are in samples.

    Examples
    --------
    >>> FRONT_ENDS["rescapsnet"].log_mel(np.zeros(160_000)).shape
    (240, 64)
    """

    sample_rate: int
    n_fft: int
    window_length: int
    hop_length: int
    n_mels: int
    window: str = "hann"
    power: int = 1  # 1 for magnitude mels, 2 for power mels
    decibels: bool = False  # otherwise the natural logarithm
    smallest_mel: float = 1e-10  # keeps the logarithm of silence finite
    range_below_peak: float | None = None  # see ``level``
    peak_scaled: bool = False  # scale each whole recording to a peak of 1 first

    def __post_init__(self) -> None:
        def positive(value: object) -> bool:
            return isinstance(value, int | float) and 1e-30 < value < 1e30

        def require(name: str, holds: bool, rule: str) -> None:
            if not holds:
                raise InputError(f"A front end's {name} must be {rule}, not {getattr(self, name)!r}.")

        for name, largest in LARGEST.items():
            value = getattr(self, name)
            require(name, type(value) is int and 1 <= value <= largest, f"a whole number from 1 to {largest}")
        require("window_length", self.window_length <= self.n_fft, "at most n_fft")
        require("hop_length", self.frame_seconds >= 0.001, "at least a millisecond")
        require("window", self.window in list(WINDOWS), " or ".join(WINDOWS))
        require("power", self.power in (1, 2), "1 or 2")
        require("decibels", isinstance(self.decibels, bool), "true or false")
        require("peak_scaled", isinstance(self.peak_scaled, bool), "true or false")
        require("smallest_mel", positive(self.smallest_mel), "above zero")
        require(
            "range_below_peak", self.range_below_peak is None or positive(self.range_below_peak), "above zero"
        )

    @property
    def bands(self) -> int:
        """The numbers in a frame: its log-mels, and then whatever an encoder makes of them."""
        return self.n_mels

    @property
    def frame_length(self) -> int:
        """The samples from one frame to the next."""
        return self.hop_length

    @property
    def frame_seconds(self) -> float:
        """The time from one frame to the next."""
        return self.frame_length / self.sample_rate

    @property
    def mels(self) -> "FrontEnd":
        """The same front end without any encoder."""
        return self

    def apart(self, features: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Views of the log-mels in ``(..., bands)`` features, and of what an encoder made of them."""
        return features, features[..., :0]

    def prepare(self) -> Any:
        """Load any encoder now, so that its absence is not blamed on each recording."""

    @property
    def decibel(self) -> float:
        """How much a gain of 1 dB adds to a log-mel."""
        return 1 if self.decibels else math.log(10) * self.power / 20

    @property
    def floor(self) -> float:
        """The log-mel of digital silence, and so the value to pad with."""
        return float(self._log(np.zeros(1, np.float32))[0])

    def log_mel(self, samples: NDArray[np.floating]) -> NDArray[np.float32]:
        """Mono samples at ``sample_rate`` to ``(frames, n_mels)``.

        Frame ``i`` is centred on sample ``i * hop_length``. Each whole hop has a frame; there is always one.
        """
        return np.concatenate(list(self.stream([samples])))

    def stream(self, blocks: Iterable[NDArray[np.floating]]) -> Iterator[NDArray[np.float32]]:
        """:meth:`log_mel` of a recording that arrives in blocks, in pieces of ``(frames, n_mels)``."""
        return self._scaled_stream(blocks) if self.peak_scaled else self._stream(blocks)

    def scaled(self, log_mels: NDArray[np.floating], peak: float) -> NDArray[np.float32]:
        """The log-mels that a recording would have, had its samples been divided by their ``peak``."""
        gain = 20 * math.log10(max(peak, 2**-24)) * self.decibel
        return np.maximum(log_mels - np.float32(gain), np.float32(self.floor))

    def _scaled_stream(self, blocks: Iterable[NDArray[np.floating]]) -> Iterator[NDArray[np.float32]]:
        """The peak is known only at the end. Until then the log-mels are held, and not the samples."""
        peaks = [0.0]

        def measured() -> Iterator[NDArray[np.floating]]:
            for block in blocks:
                peaks.append(float(np.abs(block).max(initial=0)))
                yield block

        pieces, peak = list(replace(self, smallest_mel=1e-29)._stream(measured())), max(peaks)
        yield from (self.scaled(piece, peak) for piece in pieces)

    def _stream(self, blocks: Iterable[NDArray[np.floating]]) -> Iterator[NDArray[np.float32]]:
        hop, half = self.hop_length, self.n_fft // 2
        pending = np.zeros(half, np.float32)  # starts where the next frame does
        started = False
        for block in blocks:
            pending = np.concatenate([pending, block], dtype=np.float32)
            ready = (len(pending) - max(self.n_fft, half + hop)) // hop + 1
            if ready > 0:
                yield from self._frames(pending, ready)
                pending, started = pending[ready * hop :], True
        yield from self._frames(
            np.pad(pending, (0, self.n_fft)), max((len(pending) - half) // hop, not started)
        )

    def level(self, windows: NDArray[np.floating]) -> NDArray[np.floating]:
        """Set each ``(..., frames, n_mels)`` window's peak to 0, with a floor ``range_below_peak`` under it.

        Silence stays at that floor. A front end with no ``range_below_peak`` leaves the windows as they are.
        """
        if self.range_below_peak is None:
            return windows
        windows = np.asarray(windows, np.float32)
        peak = windows.max(axis=(-2, -1), keepdims=True, initial=self.floor + self.range_below_peak)
        return np.maximum(windows - peak, np.float32(-self.range_below_peak))

    def standardise(self, windows: NDArray[np.floating], means: ArrayLike, deviations: ArrayLike) -> Any:
        """What a model sees: each window's :meth:`level`, with each band's statistics taken out."""
        centred = self.level(windows) - np.asarray(means, np.float32)
        return (centred / np.asarray(deviations, np.float32)).astype(np.float32, copy=False)

    def _frames(self, samples: NDArray[np.float32], count: int) -> Iterator[NDArray[np.float32]]:
        frames = sliding_window_view(samples, self.n_fft)[:: self.hop_length][:count]
        for first in range(0, count, FRAMES_AT_ONCE):
            spectra = np.abs(scipy.fft.rfft(frames[first : first + FRAMES_AT_ONCE] * self._taper))
            if self.power == 2:
                spectra *= spectra
            yield np.ascontiguousarray(self._log(self._filters @ spectra.T).T)

    def _log(self, mels: NDArray[np.float32]) -> NDArray[np.float32]:
        mels = np.maximum(mels, self.smallest_mel)
        return np.log10(mels) * np.float32(20 / self.power) if self.decibels else np.log(mels)

    @cached_property
    def _taper(self) -> NDArray[np.float32]:
        spare = self.n_fft - self.window_length
        periodic = WINDOWS[self.window](self.window_length + 1)[:-1]
        return np.pad(periodic, (spare // 2, spare - spare // 2)).astype(np.float32)

    @cached_property
    def _filters(self) -> scipy.sparse.csr_array:
        # A frequency lies under two triangles at most. A sparse product also starts no threads of its own.
        return scipy.sparse.csr_array(mel_filters(self.sample_rate, self.n_fft, self.n_mels))


FRONT_ENDS = {
    "rescapsnet": FrontEnd(16_000, 1024, 1024, 664, 64, decibels=True, range_below_peak=90.0),
    "capsnet": FrontEnd(16_000, 1024, 640, 320, 40, window="hamming", smallest_mel=1e-5, peak_scaled=True),
    "tut2017": FrontEnd(44_100, 2048, 1764, 882, 40, power=2),
}
