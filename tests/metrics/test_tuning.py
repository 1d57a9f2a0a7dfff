from dataclasses import replace

import numpy as np
import pytest

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets.base import Split
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.metrics.tuning import (
    THRESHOLDS,
    best_decoding,
    best_tag_floor,
    is_at_grid_end,
    reported_metrics,
)

NAMES, DURATIONS = ("timed.wav", "tagged.wav"), np.full(2, 10.0)
LABELS = event_table([("timed.wav", 2, 7, "dog"), ("tagged.wav", None, None, "dog")])
SPLIT = Split(NAMES, (), DURATIONS, LABELS, np.array([True, False]))


def scores_of(*seconds):
    """Four frames a second. The recording without times is loud throughout."""
    frames = np.repeat(np.float32(seconds), 4)[:, None]
    return Scores(NAMES, ("dog",), 0.25, DURATIONS, (frames, 0 * frames + 0.72), np.ones((2, 1), np.float32))


def test_the_threshold_is_midway_and_nothing_is_smoothed_without_need(monkeypatch):
    monkeypatch.setattr("rescaps_lib.metrics.tuning.ENOUGH_SEGMENTS", 5)
    assert best_decoding(scores_of(*[0.62] * 2, *[0.77] * 5, *[0.62] * 3), SPLIT) == Decoding(0.73)


def test_a_gap_that_costs_is_filled():
    assert best_decoding(scores_of(0, 0, 1, 1, 0, 1, 1, 0, 0, 0), SPLIT) == Decoding(0.5, fill_gap_seconds=1)


def test_without_times_there_is_a_plain_threshold_and_only_tagging():
    split, scores = replace(SPLIT, labels=LABELS[1:], strong=np.zeros(2, bool)), scores_of(*[1] * 10)
    assert best_decoding(scores, split) == Decoding()
    assert {name.split("_")[0] for name in reported_metrics(scores, LABELS[1:], Decoding(), split)} == {
        "tagging"
    }


def test_tags_are_judged_on_all_recordings_and_segments_on_those_with_times():
    metrics = reported_metrics(scores_of(0, 0, 1, 1, 1, 0, 0, 0, 0, 1), LABELS[1:], Decoding(), SPLIT)
    expected = {"tagging_f": 2 / 3, "segment_precision": 3 / 4, "segment_recall": 3 / 5, "segment_er": 3 / 5}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_a_handful_of_validation_segments_cannot_pick_a_wild_threshold():
    def chosen(clips, **more):
        # One false alarm in every 17 segments stops at 0.9, just under the true events' scores.
        frames = np.array([[0.99]] * 16 + [[0.9]] + [[0.0]] * 3, np.float32)
        names, durations = tuple(map(str, range(clips))), np.full(clips, 20.0)
        labels = event_table((name, 0.0, 16.0, "dog") for name in names)
        scores = Scores(names, ("dog",), 1.0, durations, (frames,) * clips, np.ones((clips, 1), np.float32))
        return best_decoding(
            scores, Split(names, [], durations, labels, np.ones(clips, bool), **more)
        ).threshold

    assert (chosen(1), chosen(30), chosen(30, mixed_from=20)) == (0.5, 0.971, 0.5)


@pytest.mark.parametrize(("low", "high"), [(0.9995, 0.99995), (0.0002, 0.002)])
def test_scores_that_crowd_against_0_or_1_are_still_told_apart(monkeypatch, low, high):
    monkeypatch.setattr("rescaps_lib.metrics.tuning.ENOUGH_SEGMENTS", 5)
    threshold = best_decoding(scores_of(*[low] * 2, *[high] * 5, *[low] * 3), SPLIT).threshold
    assert low < threshold <= high and not is_at_grid_end(threshold)


def test_the_grid_has_distinct_values_in_float32_and_its_ends_are_flagged():
    assert np.all(np.diff(THRESHOLDS.astype(np.float32)) > 0) and 0.5 in THRESHOLDS
    assert [is_at_grid_end(one) for one in THRESHOLDS] == [True, *[False] * (len(THRESHOLDS) - 2), True]


def practical_and_not(frames, events):
    """The decodings that ten-second recordings choose, given ten frame scores a second."""
    names, durations = tuple(map(str, range(len(frames)))), np.full(len(frames), 10.0)
    labels = event_table((str(clip), onset, offset, "dog") for clip, onset, offset in events)
    scores = Scores(
        names, ("dog",), 0.1, durations, tuple(np.float32(frames)[..., None]), np.ones((len(frames), 1))
    )
    split = Split(names, (), durations, labels, np.ones(len(names), bool))
    return scores, *(best_decoding(scores, replace(split, practical=flag)) for flag in (True, False))


def test_for_real_use_barks_stay_apart_though_segments_would_join_them():
    frames = np.zeros((2, 100))
    frames[0].reshape(10, 10)[:5, 3:6] = 1
    frames[1].reshape(10, 10)[[0, 2]] = 1
    barks = [(0, second + 0.3, second + 0.6) for second in range(5)]
    scores, practical, study = practical_and_not(frames, [*barks, (1, 0, 3)])
    assert [(decode(scores, each)["filename"] == "0").sum() for each in (practical, study)] == [5, 1]


def test_for_real_use_silence_in_empty_recordings_is_worth_a_few_faint_segments():
    frames = np.zeros((90, 100))
    frames[:50, :80], frames[:20, 70:80], frames[50:54, 10:40] = 0.9, 0.6, 0.7
    _, practical, study = practical_and_not(frames, [(clip, 0, 8) for clip in range(50)])
    assert study.threshold < 0.6 and 0.7 < practical.threshold < 0.9


@pytest.mark.parametrize(("practical", "empty", "floor"), [(True, 1, 0.3), (True, 0, 0), (False, 1, 0)])
def test_only_empty_recordings_in_real_use_keep_a_faint_top_class_from_being_tagged(practical, empty, floor):
    clips = np.float32([[0.9], [0.42], [0.27]])[: 2 + empty]
    names, seconds = tuple("abc")[: len(clips)], np.ones(len(clips))
    labels = event_table((name, None, None, "dog") for name in "ab")
    split = Split(names, (), seconds, labels, seconds > 0, practical=practical)
    scores = Scores(names, ("dog",), 1, seconds, (), clips)
    assert best_tag_floor(scores, split, (0.5,)) == floor
    assert best_tag_floor(scores, replace(split, mixed_from=5), (0.5,)) == min(floor, 0.1)


def test_for_real_use_no_gap_is_filled_that_the_labels_keep():
    frames = np.zeros((9, 100))
    frames[0, [0, 1, 2, 18, 19, 20]] = frames[1:, :30] = frames[1:, 48:80] = 1
    events = [(0, 0, 0.3), (0, 1.8, 2.1), *((clip, 0, 8) for clip in range(1, 9))]
    _, practical, study = practical_and_not(frames, events)
    assert practical.fill_gap_seconds <= 1 < study.fill_gap_seconds
