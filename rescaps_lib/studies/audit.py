"""How a detector of ESC-10's classes holds up outside the mixer. The model card shows these figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rescaps_lib.annotations.events import event_table
from rescaps_lib.audio import Samples, read_audio
from rescaps_lib.datasets.mixing.mixer import SAMPLE_RATE, trim
from rescaps_lib.datasets.published.esc10 import recordings
from rescaps_lib.decoding import decode
from rescaps_lib.detector import Detector
from rescaps_lib.metrics import score

RATE = 44_100


def as_saved(samples: Samples, decibels: float = 0) -> Samples:
    """After a gain, and after the rounding of a 16-bit file."""
    return (np.round(samples * 10 ** (decibels / 20) * 2**15) / 2**15).astype(np.float32)


def steady_noises() -> Iterator[tuple[str, Samples]]:
    """Ten seconds each of hiss and of mains hum, from 40 to 70 dB below full scale."""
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


def finds_alone(detector: Detector, label: str, sound: Samples) -> bool:
    """Whether a trimmed sound is found, to within half a second, in the middle of 8 s of faint hiss."""
    scene = np.random.default_rng(0).normal(0, 0.001, 8 * SAMPLE_RATE).astype(np.float32)
    scene[4 * SAMPLE_RATE :][: len(sound)] += 0.03 * sound
    events = decode(detector.score_audio(scene, SAMPLE_RATE), detector.decoding)
    errors = np.abs(events[["onset", "offset"]] - [4, 4 + len(sound) / SAMPLE_RATE]).max(axis=1)
    return bool(((events["event_label"] == label) & (errors <= 0.5)).any())


def audit(detector: Detector, split: str) -> dict[str, object]:
    """Try a detector on the unmixed ESC-10 clips of a split, on those 30 dB quieter, and on steady noise."""

    def events_of(name: str, samples: Samples) -> pd.DataFrame:
        return decode(detector.score_audio(samples, RATE, name), detector.decoding)

    guesses, loud, quiet, short = [], [], [], []
    for (part, label), paths in recordings().items():
        for path in paths if part == split else ():
            samples = read_audio(path, RATE)
            scores = detector.score_audio(samples, RATE, path.name)
            guesses.append((label, scores.classes[scores.clips.argmax()]))
            loud += decode(scores, detector.decoding).itertuples(index=False)
            quiet += events_of(path.name, as_saved(samples, -30)).itertuples(index=False)
            if len(sound := trim(read_audio(path, SAMPLE_RATE))) < SAMPLE_RATE:
                short.append(finds_alone(detector, label, sound))
    names = {path.name: 5.0 for paths in recordings().values() for path in paths}
    agreement = score(
        event_table(loud), event_table(quiet), durations=names, classes=detector.classes
    ).overall
    noises = dict(steady_noises())
    return {
        "split": split,
        "clips": len(guesses),
        "top_class_accuracy": float(np.mean([true == guess for true, guess in guesses])),
        "confusions": [pair for pair in guesses if pair[0] != pair[1]],
        "clips_without_events": len(guesses) - len({row[0] for row in loud}),
        "sounds_under_a_second": len(short),
        "sounds_under_a_second_found": sum(short),
        "quieter_segment_f": agreement["segment_f"],
        "steady_noises": len(noises),
        "steady_noises_with_events": [name for name, noise in noises.items() if len(events_of(name, noise))],
    }
