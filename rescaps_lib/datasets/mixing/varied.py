"""Soundscapes for a detector that has to work outside our mixer.

The plain mixer teaches a model that there is always brown noise and always an event. Here the
background may be hiss, rumble, hum or nothing, and an event may be absent, brief or last throughout.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.fft
import soxr

from rescaps_lib.audio import Samples
from rescaps_lib.datasets.mixing.mixer import (
    MILLISECOND,
    NOISE_RMS,
    SAMPLE_RATE,
    SECONDS,
    SEED,
    SPLITS,
    Sources,
)

LENGTH = SECONDS * SAMPLE_RATE
SHARE_BY_EVENT_COUNT = (0.15, 0.45, 0.27, 0.13)


@dataclass(frozen=True, eq=False)
class VariedScene:
    """Zero to three sounds over some background. Like the mixer's scenes, each can be made alone."""

    sources: Sources
    split: str
    number: int
    sample_rate = SAMPLE_RATE

    @property
    def filename(self) -> str:
        return f"{self.split}_{self.number:05}.wav"

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        """Its rows of an event table."""
        spans = sorted((start, start + len(sound), label) for label, start, sound in self._events)
        events = [
            (self.filename, first / SAMPLE_RATE, after / SAMPLE_RATE, label) for first, after, label in spans
        ]
        return events or [(self.filename, None, None, None)]

    @property
    def samples(self) -> Samples:
        """``(160000,)``. The events are from 0 to 45 dB above the background, if there is one."""
        rng = self._generator(1)
        is_clean = self._events and rng.random() < 0.25
        mix = np.zeros(LENGTH, np.float32) if is_clean else background(rng)
        mix *= 10 ** (-rng.uniform(0, 30) / 20)
        for _, start, sound in self._events:
            mix[start : start + len(sound)] += sound * 10 ** (rng.uniform(0, 15) / 20)
        return mix * NOISE_RMS

    @cached_property
    def _events(self) -> list[tuple[str, int, Samples]]:
        rng, events = self._generator(0), []
        for label in rng.choice(self.sources.classes, rng.choice(4, p=SHARE_BY_EVENT_COUNT)).tolist():
            sound = vary(self.sources.draw(self.split, label, rng), rng)
            events.append(
                (label, int(rng.random() * (LENGTH - len(sound))) // MILLISECOND * MILLISECOND, sound)
            )
        return events

    def _generator(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([SEED + 1, SPLITS.index(self.split), self.number, purpose])


def vary(sound: Samples, rng: np.random.Generator) -> Samples:
    """Play a sound up to 20% faster or slower. A long one may be looped, or cut down to its loudest part."""
    sound = soxr.resample(sound, SAMPLE_RATE * 1.2 ** rng.uniform(-1, 1), SAMPLE_RATE, "LQ")
    fate = rng.random() if len(sound) > 3 * SAMPLE_RATE else 1
    if fate < 0.35:
        sound = np.roll(np.resize(sound, LENGTH), rng.integers(LENGTH))
    elif fate < 0.5:
        length = int(rng.uniform(0.4, 2) * SAMPLE_RATE)
        first = np.clip(np.abs(sound).argmax() - length // 3, 0, len(sound) - length)
        sound = sound[first : first + length]
    return sound[: len(sound) // MILLISECOND * MILLISECOND]


def background(rng: np.random.Generator) -> Samples:
    """Steady noise between white and brown, with an RMS of 1. Four in ten have a machine's hum in it."""
    hertz = np.arange(LENGTH // 2 + 1, dtype=np.float32) / SECONDS
    spectrum = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64)
    spectrum *= np.maximum(hertz, 20) ** np.float32(-np.clip(rng.uniform(-0.2, 1.2), 0, 1))
    spectrum /= 1 + (hertz / np.float32(rng.uniform(3000, 12_000))) ** 8
    spectrum[hertz > rng.uniform(7400, 8200)] = 0  # as resampling does to a recording
    if rng.random() < 0.4:
        harmonics = np.arange(1, rng.choice([2, 4, 8, 20, 30]))
        bins = harmonics * int(SECONDS * rng.choice([50, 60, 100, 120, rng.uniform(40, 250)]))
        phases = np.exp(2j * np.pi * rng.random(len(bins)))
        level = np.linalg.norm(spectrum) * 10 ** (rng.uniform(0, 80) / 20)
        spectrum[bins] = level * phases * rng.uniform(0.2, 1, len(bins)) * harmonics ** -rng.uniform(0, 2)
    noise = scipy.fft.irfft(spectrum, LENGTH)
    return noise / noise.std()
