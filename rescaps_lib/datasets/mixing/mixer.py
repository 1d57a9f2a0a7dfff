"""Ten-second soundscapes with exact labels: single sounds laid over brown noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.fft

from rescaps_lib.annotations.events import event_table
from rescaps_lib.audio import Samples

VERSION = 1  # raise it when a soundscape changes: it is part of every digest and cache key
SEED = 2025
SAMPLE_RATE = 16_000
SECONDS = 10
SPLITS = ("train", "validation", "test")
MOST_EVENTS = 3
DECIBELS_ABOVE_NOISE = (0.0, 20.0)
TRIM_DECIBELS = 30
NOISE_RMS = 0.01
LOWEST_AUDIBLE_HERTZ = 20
HIGHEST_PEAK = 0.99
MILLISECOND = SAMPLE_RATE // 1000  # events start and end on whole ones, so a label file is exact


@dataclass(frozen=True)
class Sources:
    """The single sounds that scenes are made of. No two splits share one."""

    name: str
    classes: tuple[str, ...]
    digest: str  # changes when any sound does
    draw: Callable[[str, str, np.random.Generator], Samples]  # split, class -> a sound, from ``trim``
    sample_rate: int = SAMPLE_RATE  # only the varied scenes can have another


@dataclass(frozen=True, eq=False)
class Placement:
    """One sound in a scene."""

    label: str
    sound: Samples
    start: int  # in samples
    decibels: float  # its RMS over the noise's


@dataclass(frozen=True, eq=False)
class Soundscape:
    """A scene, which is mixed when its samples are asked for."""

    filename: str
    placements: tuple[Placement, ...]
    noise_seed: int
    sample_rate = SAMPLE_RATE

    @property
    def samples(self) -> Samples:
        """``(160000,)``, never clipped."""
        mix = brown_noise(SECONDS * SAMPLE_RATE, np.random.default_rng(self.noise_seed))
        for event in self.placements:
            mix[event.start : event.start + len(event.sound)] += event.sound * 10 ** (event.decibels / 20)
        return mix * min(NOISE_RMS, HIGHEST_PEAK / float(np.abs(mix).max()))

    @property
    def rows(self) -> list[tuple[str, float, float, str]]:
        """``(filename, onset, offset, event_label)`` for each event, in order of onset."""
        return sorted(
            (
                self.filename,
                event.start / SAMPLE_RATE,
                (event.start + len(event.sound)) / SAMPLE_RATE,
                event.label,
            )
            for event in self.placements
        )

    @property
    def events(self) -> pd.DataFrame:
        """The event table."""
        return event_table(self.rows)


def trim(samples: Samples) -> Samples:
    """Cut off the ends that are over 30 dB below the loudest 20 ms, and scale what is left to an RMS of 1."""
    step = 20 * MILLISECOND
    frames = samples[: len(samples) // step * step].reshape(-1, step)
    power = frames.var(axis=1, dtype=np.float64)  # not the mean square: a constant offset is no sound
    loud = np.flatnonzero(power >= power.max() * 10 ** (-TRIM_DECIBELS / 10))
    sound = frames[loud[0] : loud[-1] + 1].ravel()
    sound = sound - sound.mean()
    fade = np.linspace(0, 1, 2 * MILLISECOND)  # a bare cut would click
    sound[: len(fade)] *= fade
    sound[-len(fade) :] *= fade[::-1]
    return sound / sound.std()


def brown_noise(length: int, rng: np.random.Generator) -> Samples:
    """Noise of RMS 1 that falls by 6 dB an octave.

    It starts at 20 Hz: a plain random walk is nearly all inaudible drift, which no level can be set against.
    """
    hertz = np.arange(length // 2 + 1, dtype=np.float32) * (SAMPLE_RATE / length)
    spectrum = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64)
    spectrum *= (hertz >= LOWEST_AUDIBLE_HERTZ) / np.maximum(hertz, 1)
    noise = scipy.fft.irfft(spectrum, length)
    return noise / noise.std()


def scene(sources: Sources, split: str, number: int) -> Soundscape:
    """One to three sounds at random times. Each scene has its own generator, so it can be made alone."""
    rng = np.random.default_rng([SEED, SPLITS.index(split), number])
    labels = rng.choice(sources.classes, rng.integers(1, MOST_EVENTS + 1)).tolist()
    placements = [_place(label, sources.draw(split, label, rng), rng) for label in labels]
    return Soundscape(f"{split}_{number:05}.wav", tuple(placements), int(rng.integers(2**63)))


def overlap_scene(sources: Sources, polyphony: int, number: int) -> Soundscape:
    """Test sounds of ``polyphony`` different classes, each lying wholly within the next longer one."""
    rng = np.random.default_rng([SEED, len(SPLITS), number, polyphony])
    labels = rng.choice(sources.classes, polyphony, replace=False).tolist()
    sounds = {label: sources.draw("test", label, rng) for label in labels}
    placements: list[Placement] = []
    for label in sorted(sounds, key=lambda label: -len(sounds[label])):
        placements.append(_place(label, sounds[label], rng, within=placements[-1] if placements else None))
    return Soundscape(f"overlap{polyphony}_{number:05}.wav", tuple(placements), int(rng.integers(2**63)))


def _place(
    label: str, sound: Samples, rng: np.random.Generator, within: Placement | None = None
) -> Placement:
    first, length = (within.start, len(within.sound)) if within else (0, SECONDS * SAMPLE_RATE)
    choices = (length - len(sound)) // MILLISECOND + 1
    start = first + int(rng.random() * choices) * MILLISECOND
    return Placement(label, sound, start, rng.uniform(*DECIBELS_ABOVE_NOISE))
