"""The τ₂ explorer for a recording of the reader's own, of any length."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from rescaps_lib.annotations.events import to_frames
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import stream_audio
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.metrics.counts import _pool_segments
from rescaps_lib.widgets.explorer import Explorer, explore_sounds
from rescaps_lib.widgets.sound import RATE, sound

MOST_SECONDS = 2 * 3600 + 1  # of sound in a page. Encoders add a little to a recording.


def explore_recording(path: str | Path, scores: Scores, decoding: Decoding) -> Explorer:
    """The explorer for one scored file."""
    kept = _seconds_to_keep(scores, decoding) if scores.durations[0] > MOST_SECONDS else None
    heard = sound(lambda: stream_audio(path, RATE), kept)
    return explore_sounds(scores, None, {scores.filenames[0]: heard}, decoding, ())


def explore_file(path: str | Path, run: str | Path | None = None) -> Explorer:
    """Score the audio at ``path`` with the detector in the folder ``run``, or with the shipped one.

    Up to two hours can be played through. Of a longer recording two hours are kept, the events first.

    Returns
    -------
    Explorer
        As from ``explore``.
    """
    from rescaps_lib.detector import Detector

    detector = Detector.load(run)
    scores = replace(detector.score_file(path), filenames=(Path(path).name,))
    return explore_recording(path, scores, detector.decoding)


def _seconds_to_keep(scores: Scores, decoding: Decoding) -> NDArray[np.bool_]:
    """The start of every event, then the rest of it, then whatever a lower τ₂ would find first."""
    worth = _pool_segments(scores.frames[0].max(axis=1), scores.frame_seconds, scores.durations[0])
    events = decode(scores, decoding)
    for part in (events, events.assign(offset=events["onset"] + 1)):
        worth += 2 * to_frames(part, scores.classes, len(worth), 1.0).any(axis=1)
    best = np.argsort(-maximum_filter1d(worth, 3), kind="stable")  # with a second on each side
    return np.isin(np.arange(len(worth)), best[:MOST_SECONDS])
