"""Six street sounds made from sine waves and noise, so that the book needs no download."""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import NDArray

from rescaps_lib.audio import Samples
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, SPLITS, Sources, trim

Signal = NDArray[np.float64]

VERSION = 1  # raise it when a sound changes
SOUNDS_PER_CLASS = {"train": 48, "validation": 16, "test": 16}
SPEED_OF_SOUND = 343  # metres a second


def siren(rng: Generator) -> Signal:
    """A slow wail, a fast yelp or two alternating notes."""
    t = _times(rng, 2.5, 5)
    sweeps_a_second, squareness = [(0.35, 0.5), (3.5, 0.5), (0.9, 30)][rng.integers(3)]
    swing = np.sin(2 * np.pi * (sweeps_a_second * rng.uniform(0.75, 1.3) * t + rng.random()))
    height = (1 + np.tanh(squareness * swing) / np.tanh(squareness)) / 2
    interval = rng.uniform(1.2, 1.4) if squareness > 1 else rng.uniform(1.7, 2.3)
    pitch = rng.uniform(420, 800) * interval**height
    return _tone(pitch, rng, rolloff=rng.uniform(1, 2.2)) * _gate(t, 0, t[-1], ramp=0.25)


def horn(rng: Generator) -> Signal:
    """One to three blasts of a buzzy note, usually with a second note a third above."""
    honks = rng.integers(1, 4)
    lengths = np.column_stack([rng.uniform(0.3, 2, honks) / honks, rng.uniform(0.08, 0.2, honks)])
    t = _times(rng, lengths.sum(), lengths.sum())
    starts = np.cumsum(lengths.sum(axis=1)) - lengths.sum(axis=1)
    pressed = np.sum(
        [_gate(t, s, s + n, ramp=0.02) for s, n in zip(starts, lengths[:, 0], strict=True)], axis=0
    )
    pitch = rng.uniform(250, 520) * (0.96 + 0.04 * pressed)
    chord = _tone(pitch, rng, rolloff=0.7)
    chord += (rng.random() < 0.75) * _tone(pitch * rng.uniform(1.18, 1.27), rng, rolloff=0.7)
    return (chord + _band(chord, rng.uniform(1800, 3200), octaves=0.4)) * pressed


def reversing_beep(rng: Generator) -> Signal:
    """A nearly pure note, on and off about once a second."""
    t = _times(rng, 2, 5)
    period = rng.uniform(0.5, 1.1)
    pitch = np.full(len(t), _log_uniform(rng, 800, 3000))
    on = _gate(t % period, 0, period * rng.uniform(0.4, 0.6), ramp=0.008)
    return _tone(pitch, rng, rolloff=rng.uniform(1.5, 4)) * on


def passing_engine(rng: Generator) -> Signal:
    """Firing cylinders and tyre noise, which swell and then drop in pitch as the car goes by."""
    t = _times(rng, 3, 5)
    speed, nearest = rng.uniform(8, 22), rng.uniform(4, 10)  # metres a second, metres
    along = speed * (t - t[-1] * rng.uniform(0.4, 0.6))
    distance = np.hypot(along, nearest)
    doppler = 1 / (1 + speed * along / distance / SPEED_OF_SOUND)
    firing = _tone(_log_uniform(rng, 35, 120) * doppler * (1 + 0.01 * _wander(t, rng, 6)), rng, rolloff=0.9)
    tyres = _band(rng.standard_normal(len(t)), rng.uniform(600, 1200), octaves=1)
    return (firing + rng.uniform(0.3, 1.3) * tyres) / distance * _gate(t, 0, t[-1], ramp=0.5)


def footsteps(rng: Generator) -> Signal:
    """Heel and toe, about twice a second: each a thud with a click."""
    t = _times(rng, 2, 5)
    pace, ring, toe = rng.uniform(0.33, 0.7), rng.uniform(0.01, 0.03), rng.uniform(0.06, 0.12)  # seconds
    since_heel = (t + 0.015 * _wander(t, rng, 2)) % pace
    strikes = np.exp(-since_heel / ring) + rng.uniform(0.2, 0.6) * np.exp(-((since_heel - toe) % pace) / ring)
    noise = rng.standard_normal(len(t))
    thud = _band(noise, rng.uniform(100, 300), octaves=0.7)
    click = _band(noise, _log_uniform(rng, 800, 3500), octaves=0.8)
    return (thud + rng.uniform(0.3, 1.5) * click) * strikes * np.exp(0.25 * _wander(t, rng, 2))


def brakes(rng: Generator) -> Signal:
    """A high, unsteady squeal that sinks as the wheel slows, over the hiss of the pads."""
    t = _times(rng, 0.8, 3)
    note = _log_uniform(rng, 1400, 4200)
    pitch = note * (1 - rng.uniform(0, 0.15) * t / t[-1] + rng.uniform(0.002, 0.015) * _wander(t, rng, 30))
    squeal = _tone(pitch, rng, rolloff=2) + rng.uniform(0, 0.6) * _tone(
        pitch * rng.uniform(1.3, 1.7), rng, rolloff=2
    )
    hiss = rng.uniform(0.1, 0.6) * _band(rng.standard_normal(len(t)), note, octaves=0.7)
    return (squeal * np.exp(0.4 * _wander(t, rng, 10)) + hiss) * _gate(t, 0, t[-1], ramp=0.15)


SOUNDS: dict[str, Callable[[Generator], Signal]] = {
    make.__name__: make for make in (siren, horn, reversing_beep, passing_engine, footsteps, brakes)
}


def sources() -> Sources:
    """The street sounds, for the mixer."""

    def draw(split: str, label: str, rng: Generator) -> Samples:
        return sound(split, label, int(rng.integers(SOUNDS_PER_CLASS[split])))

    return Sources("synthetic", tuple(SOUNDS), f"street sounds, version {VERSION}", draw)


@cache
def sound(split: str, label: str, number: int) -> Samples:
    """One sound of a class, heard from some distance between buildings."""
    rng = np.random.default_rng([SPLITS.index(split), list(SOUNDS).index(label), number])
    dry = SOUNDS[label](rng)
    t = _times(rng, 0.4, 0.4)
    echo = rng.standard_normal(len(t)) * np.exp(-t / rng.uniform(0.02, 0.08))
    echo *= rng.uniform(0.1, 0.6) / np.sqrt(np.sum(echo**2))
    echo[0] = 1
    length = scipy.fft.next_fast_len(len(dry) + len(echo), real=True)
    muffling = 1 / (1 + (scipy.fft.rfftfreq(length, 1 / SAMPLE_RATE) / _log_uniform(rng, 1500, 8000)) ** 2)
    heard = scipy.fft.irfft(scipy.fft.rfft(dry, length) * scipy.fft.rfft(echo, length) * muffling, length)
    return trim(heard.astype(np.float32))


def _times(rng: Generator, shortest: float, longest: float) -> Signal:
    """Each sample's time, for a random length in whole tenths of a second (which have quick FFTs)."""
    return np.arange(round(10 * rng.uniform(shortest, longest)) * SAMPLE_RATE // 10) / SAMPLE_RATE


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _gate(t: Signal, start: float, end: float, *, ramp: float) -> Signal:
    return np.clip(np.minimum(t - start, end - t) / ramp, 0, 1)


def _wander(t: Signal, rng: Generator, turns_a_second: float) -> Signal:
    """A slow random curve, mostly within ±1."""
    turns = np.arange(0, t[-1] + 1, 1 / turns_a_second)
    return np.interp(t, turns, rng.standard_normal(len(turns)))


def _tone(hertz: Signal, rng: Generator, *, rolloff: float) -> Signal:
    """A note of RMS 1 that follows a pitch curve. Harmonic k has a random strength near ``k ** -rolloff``."""
    k = np.arange(1.0, max(2, SAMPLE_RATE / 2 / hertz.max()))  # higher ones would alias
    harmonics = k**-rolloff * np.exp(0.4 * rng.standard_normal(len(k)) + 2j * np.pi * rng.random(len(k)))
    cycle = scipy.fft.irfft(np.r_[0, harmonics], 2**14)
    position = np.cumsum(hertz) * (len(cycle) / SAMPLE_RATE)
    return (cycle / cycle.std())[position.astype(np.int64) % len(cycle)]


def _band(signal: Signal, hertz: float, *, octaves: float) -> Signal:
    """The part of a signal around a frequency, at an RMS of 1."""
    distance = np.log2(np.maximum(scipy.fft.rfftfreq(len(signal), 1 / SAMPLE_RATE), 1) / hertz) / octaves
    band = scipy.fft.irfft(scipy.fft.rfft(signal) * np.exp(-(distance**2) / 2), len(signal))
    return band / band.std()
