"""Scenes for a user's few clips, plain enough to be learned in a few hundred steps."""

from collections.abc import Sequence

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from rescaps_lib.audio import Samples
from rescaps_lib.datasets.mixing import varied
from rescaps_lib.datasets.mixing.mixer import SECONDS, SEED, SPLITS, Sources
from rescaps_lib.datasets.mixing.varied import Scene, at_unit_level, random_gain

VERSION = 5  # raise it when a scene changes
MP3_RATE = 44_100
HARMONICS = np.arange(1, 30)
WAVE_STEPS = 2048  # in one period of a voice


def scene(sources: Sources, others: Sources, split: str, number: int, *, empty: float) -> Scene:
    """One or two sounds, each played once as it is, over one of ``others`` or over noise.

    ``empty`` is the share of scenes that have no event. Half of those are a recorder's plain hiss.
    """
    rng = np.random.default_rng([SEED + VERSION, SPLITS.index(split), number])
    rate = sources.sample_rate
    count = 0 if rng.random() < empty else rng.choice([1, 1, 1, 2])
    if not count and rng.random() < 0.5:
        mix = hiss(rate, rng)
    else:
        mix = varied.background(rate, rng)
        if rng.random() < 0.85:
            place = np.resize(others.draw(split, "", rng), len(mix))
            mix = mix * random_gain(rng, -24, -3) + np.roll(at_unit_level(place), rng.integers(len(mix)))
    active = np.zeros((varied.STEPS, len(sources.classes)), bool)
    for column in rng.integers(len(sources.classes), size=count):
        track = varied.played_once(sources.draw(split, sources.classes[column], rng), rate, rng)
        varied.add_event(mix, active[:, column], track * random_gain(rng, 0, 20), event_steps(track))
    return varied.labelled(mix, active, sources, f"({split} scene {number})")


def event_steps(track: Samples) -> NDArray[np.bool_]:
    """Where a clip's sound is. ``sounding`` takes a steady noise for the room if anything rises above it.

    If what rises is hardly louder than the rest, such as a click in an engine's hum, the whole clip counts.
    """
    heard, length = varied.sounding(track), len(track) // varied.STEPS
    power = np.diff(track[: length * varied.STEPS].reshape(varied.STEPS, length)).var(axis=1)  # less rumble
    rest = (power > 0) & ~heard
    return power > 0 if rest.any() and heard.any() and power[heard].mean() < 2 * power[rest].mean() else heard


def hiss(rate: int, rng: Generator) -> Samples:
    """An empty room. In a small MP3 its noise flickers, and could pass for rain or for a fire."""
    slope = np.clip(rng.uniform(-0.2, 1.2), 0, 1)
    if rng.random() < 0.5:
        return varied.as_recorded(
            varied.coloured(rate, rng, hum=False, slope=slope, bumps=0.2), rate, rng, keep=0
        )
    noise = varied.coloured(MP3_RATE, rng, hum=False, slope=slope, bumps=0.2)
    mp3 = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": rng.uniform(0.96, 0.99)}
    played = varied.through_a_file(noise, MP3_RATE, MP3_RATE, random_gain(rng, -50, -20), **mp3)
    return np.resize(soxr.resample(played, MP3_RATE, rate), SECONDS * rate)


def made_up_place(sounds: Sequence[Samples], rate: int, rng: Generator) -> Samples:
    """A background for a user who has none: a murmur of their ``sounds``, or tunes, in a noisy room."""
    if rng.random() < 0.4:
        voices = [tune(rate, rng) for _ in range(rng.integers(1, 5))]
    else:
        voices = [made_strange(sound, rate, rng) for sound in sounds]
    mix = np.sum([voice * random_gain(rng, -10, 0) for voice in voices], axis=0)
    noise = varied.background(rate, rng) * random_gain(rng, -18, -3)
    return at_unit_level(varied.in_a_room(mix, rate, rng)) + noise


def made_strange(sound: Samples, rate: int, rng: Generator) -> Samples:
    """Ten seconds of a sound played backwards, and at least half an octave higher or lower."""
    octaves = rng.choice([-1, 1]) * rng.uniform(0.5, 1.2)
    return np.resize(soxr.resample(at_unit_level(sound[::-1]), rate * 2**octaves, rate, "LQ"), SECONDS * rate)


def tune(rate: int, rng: Generator) -> Samples:
    """Ten seconds of one voice's notes, which may glide as in speech. Streets are full of both."""
    count, lowest = int(SECONDS / 10 ** rng.uniform(-0.9, 0.3)), 10 ** rng.uniform(1.9, 2.9)
    elapsed, note = np.modf(np.linspace(0, count, SECONDS * rate, endpoint=False, dtype=np.float32))
    glides = rng.normal(0, 0.25, (2, count)) * (rng.random() < 1 / 3)
    levels = np.exp(rng.normal(0, 0.6, count)) * (rng.random(count) < rng.uniform(0.4, 1.2))
    notes = np.array([rng.integers(13, size=count) / 12, *glides, levels], np.float32)
    octaves, slope, bend, level = notes.take(note.astype(int), axis=1, mode="clip")
    hertz = lowest * np.exp2(octaves + (slope + bend * elapsed) * elapsed)

    strengths = HARMONICS ** -rng.uniform(0.3, 2) * np.exp(rng.normal(0, 0.7, len(HARMONICS)))
    wave = np.fft.irfft(np.r_[0, strengths * (HARMONICS * 2 * lowest < rate / 2)] * 1j, WAVE_STEPS)
    steps = (np.cumsum(hertz, dtype=float) * (WAVE_STEPS / rate)).astype(int) % WAVE_STEPS
    envelope = level * np.minimum(20 * elapsed, 1) * (1 - elapsed) ** rng.uniform(0.1, 2)
    return at_unit_level(wave.astype(np.float32)[steps] * envelope)
