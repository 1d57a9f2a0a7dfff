"""How a detector of ESC-10's classes holds up outside the mixer. The model card shows these figures."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import soundfile
import soxr
from numpy.typing import NDArray

from rescaps_lib.audio import Samples, read_audio
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, trim
from rescaps_lib.datasets.published.esc10 import recordings
from rescaps_lib.decoding import decode
from rescaps_lib.detector import Detector
from rescaps_lib.metrics import score

RATE = 44_100


def as_saved(
    samples: NDArray[np.floating], decibels: float = 0, rate: int = RATE, *, mp3: bool = False
) -> Samples:
    """After a gain, and after being kept in a 16-bit file of some rate, or in a 32 kbit/s MP3."""
    form = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.99} if mp3 else {}
    file, changed = io.BytesIO(), soxr.resample(samples * 10 ** (decibels / 20), RATE, rate)
    soundfile.write(file, changed, rate, **({"format": "WAV"} | form))
    file.seek(0)
    return soxr.resample(soundfile.read(file, dtype="float32")[0], rate, RATE)


def steady_noises() -> Iterator[tuple[str, Samples]]:
    """Ten seconds each of hiss and of mains hum, at three levels, at two low rates and as an MP3."""
    rng, seconds = np.random.default_rng(0), np.arange(10 * RATE) / RATE
    spectrum = np.fft.rfft(rng.standard_normal(len(seconds)))
    hertz = np.maximum(np.fft.rfftfreq(len(seconds), 1 / RATE), 20)
    slopes = {"white": 0, "pink": 0.5, "brown": 1}
    sounds = {f"{colour} noise": np.fft.irfft(spectrum / hertz**slope) for colour, slope in slopes.items()}
    for mains in (50, 60):
        for count in (1, 5):
            harmonics = np.arange(1, count + 1)[:, None]
            sounds[f"{mains} Hz hum, {count} harmonics"] = (
                np.sin(2 * np.pi * mains * harmonics * seconds) / harmonics
            ).sum(0)
    for name, sound in sounds.items():
        for decibels in (-40, -55, -70):
            yield f"{name} at {decibels} dB", as_saved(sound / sound.std(), decibels)
        for rate in (8_000, 11_025):
            yield f"{name} at {rate} Hz", as_saved(sound / sound.std(), -55, rate)
        yield f"{name} as an MP3", as_saved(sound / sound.std(), -55, mp3=True)


def counts_right(detector: Detector, label: str, sound: Samples) -> bool:
    """Whether five copies of a short sound, 1.5 s apart in faint hiss, are five events, each within 0.5 s."""
    period = len(sound) + 3 * SAMPLE_RATE // 2
    scene = np.pad(np.tile(np.pad(0.03 * sound, (period - len(sound), 0)), 5), (0, 2 * SAMPLE_RATE))
    scene += np.random.default_rng(0).normal(0, 0.001, len(scene))
    events = decode(detector.score_audio(scene, SAMPLE_RATE), detector.decoding)
    found = events.loc[events["event_label"] == label, ["onset", "offset"]].to_numpy()
    true = (period * np.arange(1, 6)[:, None] - [len(sound), 0]) / SAMPLE_RATE
    return len(found) == 5 and bool(np.abs(found - true).max() <= 0.5)


def audit(detector: Detector, split: str) -> dict[str, Any]:
    """Try a detector on the unmixed ESC-10 clips of a split, on those 30 dB quieter, and on steady noise."""

    def events_of(name: str, samples: Samples) -> pd.DataFrame:
        return decode(detector.score_audio(samples, RATE, name), detector.decoding)

    guesses, loud, quiet, found, short = [], [], [], [], []
    clips = [(name, path) for (part, name), paths in recordings().items() if part == split for path in paths]
    for label, path in clips:
        scores = detector.score_audio(samples := read_audio(path, RATE), RATE, path.name)
        guesses.append((label, scores.classes[scores.clips.argmax()]))
        loud.append(decode(scores, detector.decoding))
        quiet.append(events_of(path.name, as_saved(samples, -30)))
        found.extend([label] * (label in set(loud[-1]["event_label"])))
        if len(sound := trim(read_audio(path, SAMPLE_RATE))) < SAMPLE_RATE:
            short.append(counts_right(detector, label, sound))
    durations = {path.name: 5.0 for _, path in clips}
    agreement = score(pd.concat(loud), pd.concat(quiet), durations=durations, classes=detector.classes)
    alarms = {name: len(events_of(name, noise)) for name, noise in steady_noises()}
    return {
        "split": split,
        "clips": len(clips),
        "top_class_accuracy": float(np.mean([true == guess for true, guess in guesses])),
        "confusions": [pair for pair in guesses if pair[0] != pair[1]],
        "clips_found": {label: found.count(label) for label in detector.classes},
        "clips_without_events": sum(events.empty for events in loud),
        "sounds_under_a_second": len(short),
        "sounds_under_a_second_found": sum(short),
        "quieter_segment_f": agreement.overall["segment_f"],
        "steady_noises": len(alarms),
        "steady_noises_with_events": [name for name, count in alarms.items() if count],
    }
