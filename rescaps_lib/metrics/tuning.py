"""Judging scores against a split's labels: to choose epochs and thresholds, and for the record."""

import math
from dataclasses import replace
from itertools import compress, product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from rescaps_lib.annotations.events import timed, to_tags
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets.base import Split
from rescaps_lib.decoding import Decoding, best_tag_thresholds, decode, tag
from rescaps_lib.metrics.counts import Counts, segment_counts, tag_counts
from rescaps_lib.metrics.report import score
from rescaps_lib.metrics.sed_eval_counts import count_events


def _rounded(threshold: float) -> float:
    """To two significant digits of its distance from 0 or 1, so that it reads as 0.62 or 0.99945."""
    return round(threshold, 1 - math.floor(math.log10(min(threshold, 1 - threshold))))


# A confident network's scores crowd against 0 and 1, so τ₂ is tried in even steps of its log-odds.
THRESHOLDS = np.array([_rounded(threshold) for threshold in expit(np.arange(-40, 57) / 4).tolist()])
MEDIAN_SECONDS = (0.0, 0.5, 1.0, 2.0)
FILL_GAP_SECONDS = (0.0, 0.5, 1.0, 2.0)
ENOUGH_SEGMENTS = 400  # of events, for a validation split to choose τ₂ freely
WHOLE_CLIP_FLOOR = 0.1  # a higher one leaves too many true clips untagged
ENOUGH_STRETCHES = 40  # with fewer, one false alarm would decide


def has_times(split: Split) -> bool:
    """Whether any event in the split has an onset and an offset."""
    return not timed(split.labels).empty


def strongly_labelled(scores: Scores, split: Split) -> Scores:
    """The scores of those recordings whose events' times are known."""
    return replace(
        scores,
        filenames=tuple(compress(scores.filenames, split.strong)),
        frames=tuple(compress(scores.frames, split.strong)),
        durations=scores.durations[split.strong],
        clips=scores.clips[split.strong],
    )


def segment_cost(counts: Counts) -> np.ndarray:
    """ER − F, the less the better. ER alone would prefer saying nothing to a weak attempt."""
    return counts.error_rate - counts.f


def best_tagging(scores: Scores, split: Split) -> tuple[float, ...]:
    """The τ₁ of each class that a validation split chooses."""
    if split.mixed_from:  # one that is fitted to a few mixed scenes tags whole clips worse
        return (0.5,) * len(scores.classes)
    return best_tag_thresholds(scores.clips, to_tags(split.labels, scores.filenames, scores.classes))


def best_tag_floor(scores: Scores, split: Split, thresholds: tuple[float, ...]) -> float:
    """What the top class must score for a tag where none passes τ₁. It is 0 unless silence is at stake."""
    true, floors = to_tags(split.labels, scores.filenames, scores.classes), np.arange(2, 19) / 20
    if not split.practical or true.any(axis=1).all():
        return 0.0
    if split.mixed_from:  # the user tags whole clips, which the scenes would outvote
        return WHOLE_CLIP_FLOOR
    f = [tag_counts(tag(scores.clips, thresholds, floor), true).f for floor in floors]
    return float(floors[np.argmax(f)])


def best_decoding(scores: Scores, split: Split) -> Decoding:
    """The τ₂, median filter and gap filling that cost least on a validation split.

    A tie goes to the lighter smoothing. Without times to go by, the result is a plain threshold of 0.5.

    Segments cannot tell five barks from one long one, and real recordings hold far more nothing than a
    validation split does. So on a ``practical`` split the event F also counts in the choice of smoothing,
    which may neither erase short events nor join close ones, and false alarms in empty recordings cost more.
    """
    if not has_times(split):
        return Decoding()
    scores = strongly_labelled(scores, split)
    length, pause = _shortest_event_and_pause(split.labels) if split.practical else (np.inf, np.inf)
    tried = [
        Decoding(0.5, median, gap)
        for median, gap in product(MEDIAN_SECONDS, FILL_GAP_SECONDS)
        if median <= 2 * length and gap <= pause
    ]
    counts = [segment_counts(scores, split.labels, one, THRESHOLDS) for one in tried]
    # A handful of segments would pick a wild τ₂ by luck, so on a small split a step from 0.5 has a price.
    # However many scenes are mixed from a handful of clips, they say no more than those clips do.
    evidence = split.mixed_from or max((counts[0].hits[0] + counts[0].misses[0]).sum(), 1)
    price = 6 * max(1 / evidence - 1 / ENOUGH_SEGMENTS, 0) * np.abs(logit(THRESHOLDS))
    costs = np.array([segment_cost(one) + price for one in counts])
    if split.practical:
        costs += [2 * _false_alarm_share(one, scores.durations) for one in counts]
    lowest = costs.min(axis=1)
    ties = [THRESHOLDS[row == row.min()] for row in costs]
    tried = [replace(one, threshold=float(t[len(t) // 2])) for one, t in zip(tried, ties, strict=True)]
    if split.practical:
        lowest -= [count_events(split.labels, decode(scores, one), scores.classes).f for one in tried]
    return tried[lowest.argmin()]


def _shortest_event_and_pause(labels: pd.DataFrame) -> tuple[float, float]:
    """The length of an event, and of the pause before the next of its class, that 19 in 20 exceed."""
    events = timed(labels).sort_values("onset")
    pauses = events["onset"] - events.groupby(["filename", "event_label"])["offset"].shift()
    pause = pauses[pauses > 0].quantile(0.05) if (pauses > 0).any() else np.inf
    return (events["offset"] - events["onset"]).quantile(0.05), pause


def _false_alarm_share(counts: Counts, durations: np.ndarray) -> np.ndarray:
    """At each threshold, the most of the empty recordings' ten-second stretches that can hold an event."""
    is_empty = ~(counts.hits[0] + counts.misses[0]).any(axis=-1)
    stretches = np.ceil(durations[is_empty] / 10)
    with_alarms = np.minimum(counts.false_alarms[:, is_empty].sum(axis=-1), stretches)
    return with_alarms.sum(axis=-1) / max(stretches.sum(), ENOUGH_STRETCHES)


def is_at_grid_end(threshold: float) -> bool:
    """Whether a chosen τ₂ is the lowest or the highest that is tried, so that a better one may lie beyond."""
    return not THRESHOLDS[0] < threshold < THRESHOLDS[-1]


def reported_metrics(
    scores: Scores, tags: pd.DataFrame, decoding: Decoding, split: Split
) -> dict[str, float]:
    """``sed_eval``'s scores: tagging on every recording, the rest on those with times."""

    def judged(some: Scores, reference: pd.DataFrame, estimate: pd.DataFrame) -> dict[str, float]:
        durations = dict(zip(some.filenames, some.durations, strict=True))
        reference = reference[reference["filename"].isin(some.filenames)]
        return score(reference, estimate, durations=durations, classes=some.classes).overall

    metrics = {}
    if has_times(split):
        strong = strongly_labelled(scores, split)
        metrics = judged(strong, split.labels, decode(strong, decoding))
    return metrics | judged(scores, split.labels.assign(onset=np.nan, offset=np.nan), tags)
