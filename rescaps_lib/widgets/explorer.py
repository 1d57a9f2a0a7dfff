"""The τ₂ explorer: hear a clip, move the threshold, and watch its events and the whole set's scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.annotations.events import timed, to_frames
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import RESCAPSNET_DECODING, Decoding, decode
from rescaps_lib.metrics.counts import segment_counts
from rescaps_lib.support.errors import choose
from rescaps_lib.widgets import drawing
from rescaps_lib.widgets.controls import Choice, Control, Slider, asset

THRESHOLDS = tuple(percent / 100 for percent in range(4, 97, 2))
POST_PROCESSING = (Decoding(), Decoding(median_seconds=1.0), RESCAPSNET_DECODING)
DEFAULT_CLIPS = 8


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A stretch of one recording, and its sound where there is any. Times are in seconds."""

    title: str
    recording: int  # its place in the scores
    start: float
    end: float
    samples: NDArray[np.float32] | None = None
    sample_rate: int = 16_000


def explore(
    scores: Scores,
    reference: pd.DataFrame | None = None,
    *,
    clips: Iterable[Any] | None = None,
    decoding: Decoding = POST_PROCESSING[0],
    alternatives: Sequence[Decoding] = POST_PROCESSING,
) -> Control:
    """The τ₂ explorer for a detector's scores.

    Parameters
    ----------
    scores
        The whole set. The curves count all of it.
    reference
        An event table with the file names of ``scores``. Without one, events are counted and not judged.
    clips
        The few clips to offer: file names, or soundscapes, which can be heard too. By default, eight names.
    decoding
        The threshold and the post-processing to start from.
    alternatives
        The other post-processing to offer.

    Examples
    --------
    >>> explore(run.scores("test"), data.test.labels, decoding=run.detector.decoding)  # doctest: +SKIP
    """
    clips = scores.filenames[:DEFAULT_CLIPS] if clips is None else clips
    excerpts = [_excerpt(scores, clip) for clip in clips]
    thresholds = sorted({*THRESHOLDS, decoding.threshold})
    events = None if reference is None else timed(reference)

    @cache
    def truth(clip: Excerpt) -> pd.DataFrame | None:
        return None if events is None else _within(events, scores.filenames[clip.recording], clip)

    @cache
    def shown_classes(clip: Excerpt) -> list[str]:
        """Those that occur, and those that can fire. The rest would be empty lanes."""
        peaks = excerpt_frames(scores, clip).max(axis=0)
        true = truth(clip)
        return [
            label
            for label, peak in zip(scores.classes, peaks, strict=True)
            if peak >= min(np.float32(thresholds[0]), peaks.max())
            or (true is not None and (true["event_label"] == label).any())
        ]

    @lru_cache(1)  # a long recording's excerpts share one decoding
    def decoded(recording: int, setting: Decoding) -> pd.DataFrame:
        return decode(_one_recording(scores, recording), setting)

    @cache
    def sweep(post: Decoding) -> dict[str, Any]:
        if events is None:
            return {"Events": np.array([len(decode(scores, replace(post, threshold=t))) for t in thresholds])}
        counts = segment_counts(scores, events, post, thresholds)
        return {
            "Precision": counts.precision,
            "Recall": counts.recall,
            "F": counts.f,
            "ER": counts.error_rate,
        }

    def sound(clip: Excerpt) -> str:
        return "" if clip.samples is None else drawing.sound(clip.samples, clip.sample_rate, clip.title)

    def lanes(clip: Excerpt) -> str:
        classes = shown_classes(clip)
        frames = excerpt_frames(scores, clip)[:, [scores.classes.index(label) for label in classes]]
        first_second = clip.start // scores.frame_seconds * scores.frame_seconds
        return drawing.lanes(frames, classes, first_second, scores.frame_seconds, clip.start, clip.end)

    def marks(post: Decoding, threshold: float, clip: Excerpt) -> str:
        found = decoded(clip.recording, replace(post, threshold=threshold))
        found = _within(found, scores.filenames[clip.recording], clip)
        return _marks(found, truth(clip), shown_classes(clip), clip.end - clip.start, len(scores.classes))

    def level(threshold: float, clip: Excerpt) -> str:
        return drawing.level(threshold, len(shown_classes(clip)))

    def curves(post: Decoding, threshold: float) -> str:
        size = f"All {len(scores.filenames):,} clips" if len(scores.filenames) > 1 else "The whole recording"
        title = f"<b>{size}</b>" + ("" if events is None else " <small>by 1 s segments</small>")
        return drawing.curves(title, sweep(post), thresholds, thresholds.index(threshold))

    knobs = {
        "clip": Choice("Clip", {clip.title: clip for clip in excerpts}),
        "post": Choice("Post-processing", {_describe(post): post for post in (decoding, *alternatives)}),
        "threshold": Slider(
            "Threshold τ₂",
            {np.format_float_positional(t, min_digits=2): t for t in thresholds},
            start=decoding.threshold,
        ),
    }
    alt = "Frame scores and detected events at a threshold that you choose."
    css = asset("explorer.css") + drawing.CSS_COLOURS
    return Control(knobs, [sound, lanes, marks, level, curves], alt, "rescaps-explorer", css)


def _marks(
    found: pd.DataFrame, true: pd.DataFrame | None, classes: list[str], seconds: float, n_classes: int
) -> str:
    """Colour each stretch of an event by how its one-second segment counts."""
    column_seconds = seconds / drawing.COLUMNS
    detected = to_frames(found, classes, drawing.COLUMNS, column_seconds)
    hidden = n_classes - len(classes)
    if true is None:
        return drawing.marks({"detected": detected}, {"detected": f"detected: {len(found):,}"}, hidden)
    reference = to_frames(true, classes, drawing.COLUMNS, column_seconds)
    said, was = (to_frames(events, classes, ceil(seconds), 1.0) for events in (found, true))
    segment = ((np.arange(drawing.COLUMNS) + 0.5) * column_seconds).astype(int)
    spans = {
        "reference": reference & said[segment],
        "miss": reference & was[segment] & ~said[segment],
        "hit": detected & was[segment],
        "false-alarm": detected & said[segment] & ~was[segment],
    }
    legend = {
        "reference": "reference",
        "miss": f"missed: {(was & ~said).sum():,} s",
        "hit": f"hit: {(was & said).sum():,} s",
        "false-alarm": f"false alarm: {(said & ~was).sum():,} s",
    }
    return drawing.marks(spans, legend, hidden)


def _excerpt(scores: Scores, clip: Any) -> Excerpt:
    if isinstance(clip, Excerpt):
        return clip
    name = clip if isinstance(clip, str) else clip.filename
    recording = choose("clip", name, {filename: i for i, filename in enumerate(scores.filenames)})
    whole = Excerpt(name, recording, 0.0, float(scores.durations[recording]))
    return (
        whole if isinstance(clip, str) else replace(whole, samples=clip.samples, sample_rate=clip.sample_rate)
    )


def _one_recording(scores: Scores, i: int) -> Scores:
    own = slice(i, i + 1)
    return replace(
        scores,
        filenames=scores.filenames[own],
        durations=scores.durations[own],
        frames=scores.frames[own],
        clips=scores.clips[own],
    )


def excerpt_frames(scores: Scores, clip: Excerpt) -> NDArray[np.float32]:
    """The ``(frames, classes)`` scores that an excerpt touches."""
    first, after = int(clip.start // scores.frame_seconds), ceil(clip.end / scores.frame_seconds)
    return scores.frames[clip.recording][first:after]


def _within(events: pd.DataFrame, filename: str, clip: Excerpt) -> pd.DataFrame:
    """The events that the excerpt holds some of, timed from its start."""
    names, onsets, offsets = (events[column].to_numpy() for column in ("filename", "onset", "offset"))
    inside = (names == filename) & (offsets > clip.start) & (onsets < clip.end)
    if clip.start == 0 and inside.all():
        return events
    return events[inside].assign(onset=onsets[inside] - clip.start, offset=offsets[inside] - clip.start)


def _describe(post: Decoding) -> str:
    steps = {
        "median": post.median_seconds,
        "fill gaps ≤": post.fill_gap_seconds,
        "drop runs ≤": post.drop_run_seconds,
    }
    return ", ".join(f"{step} {seconds:.3g} s" for step, seconds in steps.items() if seconds) or "none"
