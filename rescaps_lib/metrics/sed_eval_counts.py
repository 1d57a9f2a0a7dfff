"""Counting through ``sed_eval``, which is given each job in pieces that it gets right and does quickly.

Classes reach it as numbers, since it turns the label "none" into no label. Only counts come back,
since its ratios are NaN or huge in the corner cases. It is imported late, because that is slow.
"""

import math
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from rescaps_lib.annotations.events import timed
from rescaps_lib.metrics.counts import Counts
from rescaps_lib.support.errors import InputError

# sed_eval's helper library says these on import, and a user can do nothing about them.
warnings.filterwarnings("ignore", message=".*invalid escape sequence", category=SyntaxWarning)
warnings.filterwarnings("ignore", message="pkg_resources is deprecated")

COLLAR_SECONDS = 0.2
COLLAR_SHARE = 0.2  # of an event's length, for its offset: DESED's rule, where sed_eval's default is 0.5
MICROSECONDS = 1_000_000
MOST_RIVALS = 1_000  # detections of one class that start within the collar of one event
MOST_LABELS = 4_000  # in one recording, on both sides together

Mix = frozenset[tuple[int, str]]  # what is in one segment or clip: (0 if true or 1 if predicted, label) pairs


def count_tags(reference: pd.DataFrame, estimate: pd.DataFrame, classes: Sequence[str]) -> Counts:
    """Count clips. To ``sed_eval`` each clip is one segment."""
    clips = defaultdict(set)
    for side, events in enumerate((reference, estimate)):
        for filename, _, _, label in _rows(events):
            clips[filename].add((side, label))
    return _count_mixes(Counter(map(_mix, clips.values())), classes)


def count_segments(
    reference: pd.DataFrame, estimate: pd.DataFrame, classes: Sequence[str], durations: Mapping[str, float]
) -> Counts:
    """Count one-second segments, up to the end of each recording whose duration is known."""
    changes: dict[str, list[tuple[int, tuple[int, str], int]]] = defaultdict(list)
    for side, events in enumerate((reference, estimate)):
        for filename, onset, offset, label in _rows(timed(events)):
            first, after = max(math.floor(onset), 0), math.ceil(min(offset, durations.get(filename, offset)))
            if first < after:
                changes[filename] += [(first, (side, label), 1), (after, (side, label), -1)]
    mixes: Counter[Mix] = Counter()
    for recording in changes.values():
        sounding: Counter[tuple[int, str]] = Counter()
        for (second, sound, step), (next_second, _, _) in pairwise(sorted(recording)):
            sounding[sound] += step
            if not sounding[sound]:
                del sounding[sound]
            if next_second > second:
                mixes[frozenset(sounding)] += next_second - second
    return _count_mixes(mixes, classes)


def _mix(sounds: Collection[tuple[int, str]]) -> Mix:
    if len(sounds) > MOST_LABELS:
        raise InputError(
            f"One recording has {len(sounds):,} different labels, counting both sides. "
            f"The limit is {MOST_LABELS:,}. Is the label column the right one?"
        )
    return frozenset(sounds)


def _count_mixes(mixes: Counter[Mix], classes: Sequence[str]) -> Counts:
    """Have ``sed_eval`` score each distinct segment once, and weigh it by how often it occurs."""
    from sed_eval.sound_event import SegmentBasedMetrics

    column = {label: k for k, label in enumerate(classes)}
    totals, substitutions = np.zeros((3, 1, len(classes)), int), 0
    for mix, weight in mixes.items():
        sides: tuple[list[dict], list[dict]] = ([], [])
        for side, label in mix:
            sides[side].append({"onset": 0.0, "offset": 1.0, "event_label": str(column[label])})
        metrics = SegmentBasedMetrics(list({str(column[label]) for _, label in mix}), time_resolution=1.0)
        metrics.evaluate(*sides, evaluated_length_seconds=1.0)
        for number, counts in metrics.class_wise.items():
            totals[:, 0, int(number)] += [weight * int(counts[name]) for name in ("Ntp", "Nfp", "Nfn")]
        substitutions += weight * int(metrics.overall["S"])
    return Counts(totals[0], totals[1], totals[2], np.array([substitutions]))


def count_events(reference: pd.DataFrame, estimate: pd.DataFrame, classes: Sequence[str]) -> Counts:
    """Count events by ``sed_eval``'s collars and an optimal matching. Substitutions are not counted.

    ``sed_eval`` would compare every pair of events in a file. Here it sees only those that start together.
    """
    from sed_eval.sound_event import EventBasedMetrics

    collar = round(COLLAR_SECONDS * MICROSECONDS)
    true, predicted = _by_recording_and_class(reference), _by_recording_and_class(estimate)
    hits: Counter[str] = Counter()
    for filename, label in true.keys() & predicted.keys():
        detections = predicted[filename, label]
        onsets = [detection["onset"] for detection in detections]
        fits = []
        for event in true[filename, label]:
            near = range(
                bisect_left(onsets, event["onset"] - collar), bisect_right(onsets, event["onset"] + collar)
            )
            if len(near) > MOST_RIVALS:
                raise InputError(
                    f"In {filename!r}, {len(near):,} detections of {label!r} start within "
                    f"{COLLAR_SECONDS} s of one event. The limit is {MOST_RIVALS:,}."
                )
            fits.append(
                [
                    k
                    for k in near
                    if EventBasedMetrics.validate_offset(event, detections[k], collar, COLLAR_SHARE)
                ]
            )
        hits[label] += _most_pairs(fits, len(detections))
    n_hits, n_true, n_predicted = (
        np.array([[counter[label] for label in classes]], int)
        for counter in (hits, *(Counter(timed(events)["event_label"]) for events in (reference, estimate)))
    )
    return Counts(n_hits, n_predicted - n_hits, n_true - n_hits, np.zeros(1, int))


def _most_pairs(fits: list[list[int]], n_detections: int) -> int:
    """How many events can each have a detection of their own, among those that fit them."""
    columns = np.array([k for row in fits for k in row], np.int32)
    row_starts = np.cumsum([0, *map(len, fits)], dtype=np.int32)
    graph = csr_array((np.ones(len(columns)), columns, row_starts), shape=(len(fits), n_detections))
    return int(np.sum(maximum_bipartite_matching(graph) >= 0))


def _by_recording_and_class(events: pd.DataFrame) -> dict[tuple[str, str], list[dict[str, int]]]:
    """Events in order of onset, in whole microseconds: as floats, 2.2 - 2.0 would exceed the collar."""
    groups = defaultdict(list)
    for filename, onset, offset, label in _rows(timed(events).sort_values(["onset", "offset"])):
        times = {"onset": round(max(onset, 0) * MICROSECONDS), "offset": round(offset * MICROSECONDS)}
        groups[filename, label].append(times)
    return groups


def _rows(events: pd.DataFrame) -> Iterable[tuple[str, float, float, str]]:
    return zip(
        *(events[name].tolist() for name in ("filename", "onset", "offset", "event_label")), strict=True
    )
