"""Soundscapes for a detector that has to work outside our mixer.

The plain scenes teach a model that there is always brown noise and always an event. Here an event may be
absent, brief or last throughout, among sounds of no class, in any room and from a poor recorder.
"""

import io
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from rescaps_lib.annotations.events import event_rows
from rescaps_lib.audio import Samples
from rescaps_lib.datasets.mixing.mixer import HIGHEST_PEAK, SECONDS, SEED, SPLITS, Sources

VERSION = 2  # raise it when a scene changes
SHARE_BY_EVENT_COUNT = (0.6, 0.3, 0.1)
EVENT_RMS = 0.03  # in every scene alike, or augmentation would lay one over another that drowns it
STEPS = 500  # in a scene: events start and end on whole ones
LONGEST_PAUSE_SECONDS = 1.0  # within one event
RECORDER_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 32_000)


class Scene(NamedTuple):
    """Ten seconds of sound, and its rows of an event table."""

    samples: Samples
    sample_rate: int
    rows: list[tuple[Any, ...]]


def scene(sources: Sources, others: Sources | None, split: str, number: int, *, empty: float) -> Scene:
    """Up to three sounds of ``sources``, over noise and the sounds of ``others``, which get no label.

    ``empty`` is the share of scenes that have no event.
    """
    rng = np.random.default_rng([SEED + VERSION, SPLITS.index(split), number])
    rate, name = sources.sample_rate, f"({split} scene {number})"
    mix = np.zeros(SECONDS * rate, np.float32)
    active = np.zeros((STEPS, len(sources.classes)), bool)
    pitches = [0.0]
    count = 0 if rng.random() < empty else rng.choice(range(1, 4), p=SHARE_BY_EVENT_COUNT)
    for column in rng.integers(len(sources.classes), size=count):
        track = _track(sources.draw(split, sources.classes[column], rng), rate, rng, repeated=0.35)
        add_event(mix, active[:, column], track * random_gain(rng, 0, 12), sounding(track))
        pitches.append(rate / np.pi * np.arcsin(np.minimum(np.diff(track).std() / 2, 1)))

    # One other sound may fill the scene, and another come and go.
    for repeated, highest in [(1.0, 0 if count else 10), (0.3, 12)]:
        if others and rng.random() < (0.4 if count else 0.7):
            track = _track(others.draw(split, rng.choice(others.classes), rng), rate, rng, repeated=repeated)
            mix += track * random_gain(rng, -18, highest) * float(np.sqrt(np.mean(track != 0)))
    if rng.random() < 0.3:
        mix = in_a_room(mix, rate, rng)
    if rng.random() < 0.6 or not mix.any():
        mix += background(rate, rng) * 10 ** (-2 * rng.random() ** 1.3)
    return labelled(as_recorded(mix, rate, rng, keep=1.3 * max(pitches)), active, sources, name)


def add_event(mix: Samples, active: NDArray[np.bool_], track: Samples, heard: NDArray[np.bool_]) -> None:
    """Add a track to a mix, and mark the steps where it is ``heard``. Its RMS becomes its level there."""
    active |= heard
    mix += track * float(np.sqrt(heard.mean()))


def labelled(mix: Samples, active: NDArray[np.bool_], sources: Sources, name: str) -> Scene:
    """A finished mix, at the level that all scenes share, with its events."""
    mix *= min(EVENT_RMS, HIGHEST_PEAK / float(np.abs(mix).max()))
    rows = event_rows(active, sources.classes, SECONDS / STEPS, name, SECONDS)
    return Scene(mix, sources.sample_rate, [*rows] or [(name, None, None, None)])


def sounding(track: Samples) -> NDArray[np.bool_]:
    """Which steps of a ten-second track are part of an event: the loud ones, and short pauses between them.

    Loud is within 30 dB of the peak. If the sound rises 15 dB above its clip's steady noise, in any band,
    then that noise is taken for the room, and a step must also be 6 dB above it.
    """
    steps = track[: len(track) // STEPS * STEPS].reshape(STEPS, -1)
    power = steps.var(axis=1)
    loud = power > uniform_filter1d(power, 3).max() / 1000  # smoothed, so that no one click sets the peak
    if (played := power > 0).any():
        spectra = np.abs(scipy.fft.rfft(np.diff(steps[played]) * np.hanning(steps.shape[1] - 1))) ** 2
        bands = np.add.reduceat(spectra, np.arange(16) * spectra.shape[1] // 16, axis=1)
        bands = uniform_filter1d(bands, 5, axis=0).clip(bands.max() * 1e-7 + 1e-30)
        rise = 10 * np.log10((bands / np.percentile(bands, 20, axis=0)).max(axis=1))
        loud[played] &= rise > (6 if rise.max() > 15 else -np.inf)
    for first, last in pairwise(np.flatnonzero(loud)):
        loud[first:last] |= (last - first - 1) * SECONDS / STEPS <= LONGEST_PAUSE_SECONDS
    return loud


def background(rate: int, rng: Generator) -> Samples:
    """Noise with an RMS of 1: hiss or rumble, perhaps with a machine's hum or the swell of traffic."""
    noise = coloured(rate, rng, hum=rng.random() < 0.35)
    if rng.random() < 0.4:
        turns = rng.standard_normal(rng.choice([3, 6, 20, 80]), np.float32)
        curve = np.interp(np.linspace(0, len(turns) - 1, 2000), range(len(turns)), np.exp(0.7 * turns))
        swell = np.repeat(curve.astype(np.float32), -(-len(noise) // 2000))[: len(noise)]
        noise += coloured(rate, rng, hum=rng.random() < 0.3) * swell * random_gain(rng, -12, 6)
    return noise / noise.std()


def coloured(
    rate: int, rng: Generator, *, hum: bool, slope: float | None = None, bumps: float = 1
) -> Samples:
    """Steady noise between white and brown, with the bumps that a room and a microphone give it."""
    length = SECONDS * rate
    octaves = np.log2(np.maximum(np.arange(length // 2 + 1, dtype=np.float32) / SECONDS, 20) / 20)
    knots = np.arange(0, octaves[-1] + 1, 0.75)
    slope = np.clip(rng.uniform(-0.2, 1.3), 0, 1.1) if slope is None else slope
    shape = -slope * knots + rng.normal(0, bumps * rng.random(), len(knots))
    spectrum = rng.standard_normal(2 * len(octaves), np.float32).view(np.complex64)
    spectrum *= np.exp2(np.interp(octaves, knots, shape), dtype=np.float32)
    # Resampling cuts the top off every recording. Noise that kept it would be known by that alone.
    top = len(spectrum) * rng.uniform(0.8, 1.05)
    spectrum *= np.clip((top - np.arange(len(spectrum), dtype=np.float32)) / (0.04 * top), 0, 1)
    if hum:
        pitch = rng.choice([50, 60, 100, 120, rng.uniform(20, 250), rng.uniform(20, 250)])
        bins = np.arange(1, rng.choice([2, 4, 8, 20, 30])) * int(SECONDS * pitch)
        bins = bins[bins < len(spectrum)]
        strengths = rng.uniform(0.2, 1, len(bins)) * np.arange(1, len(bins) + 1) ** -rng.uniform(0, 2)
        level = np.linalg.norm(spectrum) * 10 ** (4 * rng.random() ** 2 - 0.7)
        spectrum[bins] = level * strengths * np.exp(2j * np.pi * rng.random(len(bins)))
    noise = scipy.fft.irfft(spectrum, length)
    return noise / noise.std()


def _track(sound: Samples, rate: int, rng: Generator, *, repeated: float) -> Samples:
    """Ten seconds with an RMS of 1 that hold a sound, a little faster or slower, once or again and again."""
    length = SECONDS * rate
    sound = soxr.resample(sound, rate * 1.15 ** rng.uniform(-1, 1), rate)[:length]
    if repeated < 1 and len(sound) > 3 * rate and rng.random() < 0.15:  # only its loudest moment
        kept = int(rng.uniform(0.4, 2) * rate)
        sound = sound[np.clip(np.abs(sound).argmax() - kept // 3, 0, len(sound) - kept) :][:kept]
    if rng.random() < repeated:
        pause = rng.uniform(0, 3) if len(sound) < 2 * rate and rng.random() < 0.6 else 0
        track = np.roll(np.resize(np.pad(sound, (0, int(pause * rate))), length), rng.integers(length))
        return at_unit_level(track)
    return played_once(sound, rate, rng)


def played_once(sound: Samples, rate: int, rng: Generator) -> Samples:
    """Ten seconds with an RMS of 1 that hold a sound at a random time."""
    spare = SECONDS * rate - len(sound)
    start = rng.integers(spare + 1)
    return at_unit_level(np.pad(sound, (start, spare - start)))


def at_unit_level(samples: Samples) -> Samples:
    """With an RMS of 1, unless it is silence."""
    return samples / max(float(samples.std()), 1e-12)


def in_a_room(samples: Samples, rate: int, rng: Generator) -> Samples:
    """With an echo that dies away within half a second."""
    seconds = np.arange(rate // 2, dtype=np.float32) / rate
    echo = rng.standard_normal(len(seconds), np.float32) * np.exp(-seconds / rng.uniform(0.01, 0.1))
    echo *= rng.uniform(0.2, 1) / np.linalg.norm(echo)
    echo[0] = 1
    length = scipy.fft.next_fast_len(len(samples) + len(echo), real=True)
    spectrum = scipy.fft.rfft(samples, length) * scipy.fft.rfft(echo, length)
    return scipy.fft.irfft(spectrum, length)[: len(samples)]


def as_recorded(samples: Samples, rate: int, rng: Generator, *, keep: float) -> Samples:
    """Four times in ten, as from a 16-bit file or a small MP3 whose rate still holds ``keep`` hertz."""
    rates = [each for each in RECORDER_RATES if 2 * keep <= each <= rate]
    if not rates or rng.random() > 0.4:
        return samples
    low, peak = int(rng.choice(rates)), random_gain(rng, -45, -3)
    mp3 = {"format": "MP3", "compression_level": rng.uniform(0.6, 0.99)} if rng.random() < 0.25 else {}
    return through_a_file(samples, rate, low, peak, **mp3)


def through_a_file(samples: Samples, rate: int, file_rate: int, peak: float, **options: Any) -> Samples:
    """As they come back from a file with some ``peak``: a 16-bit WAV, unless ``options`` say otherwise."""
    gain, file = peak / float(np.abs(samples).max()), io.BytesIO()
    saved = soxr.resample(gain * samples, rate, file_rate)
    soundfile.write(file, saved, file_rate, **{"format": "WAV"} | options)
    file.seek(0)
    played = soxr.resample(soundfile.read(file, dtype="float32")[0] / gain, file_rate, rate)
    return np.resize(played, len(samples))


def random_gain(rng: Generator, lowest: float, highest: float) -> float:
    """A factor between two levels in decibels."""
    return 10 ** (rng.uniform(lowest, highest) / 20)
