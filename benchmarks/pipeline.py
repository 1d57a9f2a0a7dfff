"""Features and scoring, ours and the usual libraries'. Each function returns seconds."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.timing import seconds
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import RESCAPSNET_DECODING, decode
from rescaps_lib.exports import to_tsv
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.features.cache import file_features
from rescaps_lib.metrics.counts import segment_counts

RATE = 44_100
THRESHOLDS = np.arange(1, 100) / 100


def write_audio(folder: Path) -> None:
    """Stereo recordings of ten minutes and of an hour, 400 ten-second clips, and 5,000 of 0.1 s."""
    rng = np.random.default_rng(0)
    for name, minutes in (("ten-minutes.wav", 10), ("hour.wav", 60)):
        with soundfile.SoundFile(folder / name, "w", RATE, 2) as file:
            for _ in range(minutes):
                file.write(rng.integers(-3000, 3000, (60 * RATE, 2), np.int16))
    for name, count, length in (("clips", 400, 10 * RATE), ("short", 5000, RATE // 10)):
        (folder / name).mkdir()
        for number in range(count):
            soundfile.write(
                folder / name / f"{number}.wav", rng.integers(-3000, 3000, length, np.int16), RATE
            )


def detection_file_by_file(folder: str) -> None:
    """What the command would do if it gave the model one file at a time. The whole process is timed."""
    from rescaps_lib.detector import Detector

    detector = Detector.load()
    for path in sorted(Path(folder).iterdir()):
        print(to_tsv(detector.detect(path), header=False), end="")


def librosa_features(folder: str) -> float:
    import librosa

    def loop() -> None:
        for path in sorted(Path(folder).iterdir()):
            samples, rate = librosa.load(path, sr=16_000)
            mels = librosa.feature.melspectrogram(
                y=samples, sr=rate, n_fft=1024, hop_length=664, n_mels=64, power=1
            )
            librosa.amplitude_to_db(mels)

    return seconds(loop, repeats=3)


def our_features(folder: str, cached: bool) -> float:
    with tempfile.TemporaryDirectory() as caches:

        def load() -> None:
            os.environ["RESCAPS_CACHE"] = caches if cached else tempfile.mkdtemp(dir=caches)
            file_features(sorted(Path(folder).iterdir()), FRONT_ENDS["rescapsnet"])

        return seconds(load, repeats=3)


def made_up_scores(clips: int = 1168) -> tuple[Scores, pd.DataFrame]:
    """As many clips as DESED's validation set, with three events each and scores that wander."""
    rng = np.random.default_rng(0)
    names, classes = tuple(f"{i}.wav" for i in range(clips)), tuple("abcdefghij")
    walks = np.cumsum(rng.normal(0, 0.5, (clips, 30, 10)), axis=1) - 2
    frames = (1 / (1 + np.exp(-walks))).astype(np.float32)
    events = ((name, t, t + 2, rng.choice(classes)) for name in names for t in rng.uniform(0, 8, 3))
    return Scores(names, classes, 0.332, np.full(clips, 10.0), tuple(frames), frames.max(1)), event_table(
        events
    )


def sed_eval_sweep(thresholds: int) -> float:
    from sed_eval.sound_event import SegmentBasedMetrics

    scores, reference = made_up_scores()

    def by_file(events: pd.DataFrame) -> dict[str, list[dict[str, object]]]:
        found: dict[str, list[dict[str, object]]] = {name: [] for name in scores.filenames}
        for row in events.to_dict("records"):
            found[row["filename"]].append(row)
        return found

    true = by_file(reference)

    def sweep() -> None:
        for threshold in THRESHOLDS if thresholds > 1 else [0.4]:
            metrics = SegmentBasedMetrics(list(scores.classes), time_resolution=1.0)
            for name, found in by_file(
                decode(scores, replace(RESCAPSNET_DECODING, threshold=threshold))
            ).items():
                metrics.evaluate(true[name], found, evaluated_length_seconds=10.0)

    return seconds(sweep, repeats=1, warm_up=False)


def our_sweep(thresholds: int) -> float:
    scores, reference = made_up_scores()
    return seconds(
        lambda: segment_counts(scores, reference, RESCAPSNET_DECODING, THRESHOLDS if thresholds > 1 else None)
    )
