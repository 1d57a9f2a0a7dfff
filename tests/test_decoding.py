from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import (
    RESCAPSNET_DECODING,
    Decoding,
    best_tag_thresholds,
    decode,
    drop_short_runs,
    fill_gaps,
    median_filter,
    smooth,
    tag,
)
from rescaps_lib.support.errors import InputError

frames = st.lists(st.booleans(), min_size=1, max_size=40)
lengths = st.integers(0, 12)


def runs_of(active):
    return [(value, len(list(run))) for value, run in groupby(active)]


@given(frames, lengths)
def test_median_filter(active, length):
    half = length // 2
    padded = active[:1] * half + active + active[-1:] * half
    expected = [sorted(padded[i : i + 2 * half + 1])[half] for i in range(len(active))]
    result = median_filter(np.array(active), length)
    assert result.dtype == bool and result.tolist() == expected


def test_a_median_filter_may_be_longer_than_255_frames():
    active = np.arange(2000) % 1000 < 700
    assert np.array_equal(median_filter(active, 401), active)


@given(frames, lengths)
def test_drop_short_runs(active, longest):
    expected = [value and n > longest for value, n in runs_of(active) for _ in range(n)]
    assert drop_short_runs(np.array(active), longest).tolist() == expected


@given(frames, lengths)
def test_fill_gaps(active, longest):
    runs = runs_of(active)
    inside = range(1, len(runs) - 1)
    expected = [
        value or (n <= longest and k in inside) for k, (value, n) in enumerate(runs) for _ in range(n)
    ]
    assert fill_gaps(np.array(active), longest).tolist() == expected


@given(arrays(np.uint8, (25, 3), elements=st.integers(0, 255), fill=st.nothing()), lengths, lengths, lengths)
def test_smoothing_levels_is_smoothing_at_every_threshold(levels, median, gap, run):
    decoding = Decoding(0.5, median, gap, run)
    smoothed = smooth(levels, decoding, 1.0)
    for level in np.unique(levels)[::5]:
        assert np.array_equal(smoothed >= level, smooth(levels >= level, decoding, 1.0))


def test_the_papers_decoding_fills_ten_frames_and_then_drops_five():
    def events(pattern):
        values = np.float32([[0.4 if mark == "#" else 0.39] for mark in pattern])
        scores = Scores(("a.wav",), ("dog",), 0.332, np.array([9.9]), (values,), values[:1])
        return decode(scores, RESCAPSNET_DECODING)[["onset", "offset"]].to_numpy().tolist()

    assert events(".#" + "." * 10 + "#.") == [[0.332, 4.316]]
    assert events("#####" + "." * 11 + "######") == [[5.312, 7.304]]
    assert events("#" * 30) == [[0, 9.9]]


@pytest.mark.parametrize(
    "settings",
    [
        {"threshold": 0},
        {"threshold": 1.1},
        {"threshold": float("nan")},
        {"median_seconds": -1},
        {"fill_gap_seconds": float("nan")},
        {"drop_run_seconds": float("inf")},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError):
        Decoding(**settings)


def test_a_clip_gets_its_top_class_unless_it_is_silent():
    clip_scores = np.float32([[0.3, 0.7], [0.1, 0.2], [0, 0], [0.3, 0.6]])
    assert tag(clip_scores, [0.3, 0.7]).astype(int).tolist() == [[1, 1], [0, 1], [0, 0], [1, 0]]


@given(st.integers(0, 1000))
def test_no_threshold_beats_the_chosen_one(seed):
    rng = np.random.default_rng(seed)
    true = rng.random((20, 3)) < [0.5, 0.2, 0]
    clip_scores = np.float32(0.3 * true + 0.7 * rng.random(true.shape))

    def f(k, threshold):
        fired = clip_scores[:, k] >= np.float32(threshold)
        return 2 * sum(fired & true[:, k]) / max(sum(fired) + sum(true[:, k]), 1)

    chosen = best_tag_thresholds(clip_scores, true)
    assert [f(k, chosen[k]) for k in (0, 1)] == [max(f(k, t / 100) for t in range(10, 91)) for k in (0, 1)]
    assert chosen[2] == 0.5
