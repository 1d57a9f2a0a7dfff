"""The polyphonic sound detection score (PSDS), over every threshold.

The score is ``sed_scores_eval``'s, and a test holds the two equal. That library needs a C compiler to
install, and its time and memory grow with the cube of a recording's length, so the score is computed
here, in one pass. The recordings lie end to end on one line of whole microseconds.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.annotations.events import frame_edges, timed
from rescaps_lib.annotations.names import some
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.metrics.pairing import choose_classes, labels_of, pair_recordings, report_absent
from rescaps_lib.metrics.sed_eval_counts import MICROSECONDS
from rescaps_lib.support.errors import InputError

Array = NDArray[Any]
MOST_ALARMS = 100  # an hour: where the curve ends
HOUR = 3600 * MICROSECONDS


@dataclass(frozen=True)
class Scenario:
    """What counts as a detection, in ``sed_scores_eval``'s terms."""

    dtc_threshold: float  # the share of a detection that must lie in events, or it is a false alarm
    gtc_threshold: float  # the share of an event that such detections must cover, or it is missed
    cttc_threshold: float | None = None  # the share of a false alarm in another class that is a confusion
    alpha_ct: float = 0.0  # the cost of confusions


# DCASE Task 4's two scenarios: the first rewards exact times, the second the right class.
SCENARIOS = {"psds1": Scenario(0.7, 0.7), "psds2": Scenario(0.1, 0.1, cttc_threshold=0.3, alpha_ct=0.5)}


def psds(scores: Scores, reference: pd.DataFrame) -> dict[str, float]:
    """The polyphonic sound detection scores of a detector's ``scores`` against the events of ``reference``.

    Events of one class that overlap or touch are joined. A class with no events is left out.

    Returns
    -------
    dict
        ``psds1`` and ``psds2``, up to 100 false alarms an hour, with a cost of 1 for unevenness of classes.
    """
    clips = dict.fromkeys(reference["filename"])
    matches = pair_recordings(scores.filenames, clips)
    report_absent(clips, set(matches.values()))
    events = timed(reference).query("offset > onset and offset > 0")
    if events.empty:
        raise InputError("PSDS needs a reference with the times of some events.")
    if idle := set(scores.classes) - labels_of(events):
        warnings.warn(f"PSDS leaves out classes with no events: {some(sorted(idle), 10)}.", stacklevel=2)
    classes = choose_classes(labels_of(events), set(scores.classes) - idle, None)

    stride = np.ceil(max(scores.durations.max(), events["offset"].max()) + 1) * MICROSECONDS
    start_of = {clip: index * stride for index, clip in enumerate(clips)}
    kept = [index for index, name in enumerate(scores.filenames) if name in matches]
    times, frames = _end_to_end(scores, kept, [start_of[matches[scores.filenames[k]]] for k in kept])
    truth = [_joined(events[events["event_label"] == label], start_of) for label in classes]
    hours = scores.durations[kept].sum() / 3600
    curves: dict[str, list[tuple[Array, Array]]] = {name: [] for name in SCENARIOS}
    for k, label in enumerate(classes):
        runs = _detections(times, frames[:, scores.classes.index(label)] if label in scores.classes else [])
        for name, scenario in SCENARIOS.items():
            curves[name].append(_curve(runs, truth[k], truth[:k] + truth[k + 1 :], hours, scenario))
    return {name: _area(curves[name]) for name in SCENARIOS}


def _end_to_end(scores: Scores, kept: Sequence[int], starts: Sequence[float]) -> tuple[Array, Array]:
    """Each frame's onset and scores, with a frame that is never active after each recording."""
    times, frames = [], []
    for index, start in zip(kept, starts, strict=True):
        edges = frame_edges(len(scores.frames[index]), scores.frame_seconds, scores.durations[index])
        times.append(start + np.round(edges * MICROSECONDS))
        frames += [scores.frames[index][: len(edges) - 1], np.full((1, len(scores.classes)), -np.inf, "f")]
    return np.concatenate(times), np.concatenate(frames)


def _joined(events: pd.DataFrame, start_of: dict[str, float]) -> Array:
    """One class's onsets and offsets as ``(2, events)``, in order and apart."""
    spans = np.round(events[["onset", "offset"]].to_numpy().T.clip(0) * MICROSECONDS)
    onsets, offsets = np.sort(spans + [start_of[name] for name in events["filename"]])
    apart = onsets[1:] > offsets[:-1]
    return np.stack([onsets[np.r_[True, apart]], offsets[np.r_[apart, True]]])


def _detections(times: Array, frames: Any) -> Array:
    """Every run that any threshold gives: its onset, its offset, and the thresholds ``(low, high]``."""

    def close_runs() -> Iterator[tuple[float, float, float, float]]:
        open_runs = [(-np.inf, 0.0)]
        for now, level in zip(times.tolist(), np.asarray(frames).tolist(), strict=False):
            onset = now
            while open_runs[-1][0] > level:
                high, onset = open_runs.pop()
                yield onset, now, max(level, open_runs[-1][0]), high
            if level > open_runs[-1][0]:
                open_runs.append((level, onset))

    return np.fromiter(close_runs(), np.dtype((float, 4))).T


def _lies_in(onsets: Array, offsets: Array, events: Array, share: float) -> Array:
    """Whether at least ``share`` of each span is inside the events."""
    elapsed = np.r_[0, np.cumsum(events[1] - events[0])].repeat(2)[1:-1]
    before, after = np.interp([onsets, offsets], events.T.ravel(), elapsed)
    return after - before >= np.round(share * (offsets - onsets))


def _curve(
    detections: Array, events: Array, others: Sequence[Array], hours: float, scenario: Scenario
) -> tuple[Array, Array]:
    """One class's false alarms an hour, in rising order, and the best recall that each rate allows."""
    onsets, offsets, low, high = detections
    lowered, place = np.unique(-np.r_[high, low], return_inverse=True)  # the thresholds, highest first
    born, merged, steps = *np.split(place, 2), len(lowered)

    def while_present(counts: Array) -> Array:
        """The detections' sum at each threshold."""
        return np.cumsum(np.bincount(born, counts, steps) - np.bincount(merged, counts, steps))

    relevant = _lies_in(onsets, offsets, events, scenario.dtc_threshold)
    alarms = while_present(~relevant) / hours
    if scenario.cttc_threshold is not None:
        for other in others:
            confused = while_present(~relevant & _lies_in(onsets, offsets, other, scenario.cttc_threshold))
            alarms += scenario.alpha_ct / len(others) * confused * HOUR / max(np.sum(other[1] - other[0]), 1)

    # An event wholly inside a relevant detection is found. One that a detection's edge cuts may be
    # covered by several, so their shares are added up as the threshold falls.
    first, after = np.searchsorted(events[0], onsets), np.searchsorted(events[1], offsets, side="right")
    hits = while_present(relevant * (after - first).clip(0))
    cut = np.r_[np.where(first > after, -1, first - 1), after]
    run = np.flatnonzero(np.tile(relevant, 2) & (cut >= 0) & (cut < events.shape[1]))
    event, run = cut[run], run % max(len(onsets), 1)
    cover = (np.minimum(offsets[run], events[1, event]) - np.maximum(onsets[run], events[0, event])).clip(0)
    event, step, cover = np.tile(event, 2), np.r_[born[run], merged[run]], np.r_[cover, -cover]
    order = np.lexsort((step, event))  # each event's cover returns to 0, so one running sum serves all
    needed = np.round(scenario.gtc_threshold * (events[1] - events[0])).clip(1)
    found = np.cumsum(cover[order]) >= needed[event[order]]
    hits = hits + np.cumsum(np.bincount(step[order], np.diff(found.astype(int), prepend=0), steps))

    allowed = np.flatnonzero(alarms < MOST_ALARMS)
    rising = allowed[np.argsort(alarms[allowed])]
    return np.r_[0, alarms[rising]], np.maximum.accumulate(np.r_[0, hits[rising]]) / events.shape[1]


def _area(curves: Sequence[tuple[Array, Array]]) -> float:
    """The area under the classes' mean recall less its standard deviation, as a share of the whole."""
    rates = np.unique(np.concatenate([alarms for alarms, _ in curves]))
    recalls = np.array(
        [recall[np.searchsorted(alarms, rates, side="right") - 1] for alarms, recall in curves]
    )
    heights = (recalls.mean(axis=0) - recalls.std(axis=0)).clip(0)
    return float(heights @ np.diff(rates, append=MOST_ALARMS) / MOST_ALARMS)
