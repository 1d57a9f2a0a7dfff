import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from rescaps_lib.annotations.events import runs
from rescaps_lib.edges import rises, with_edges

FRAMES = np.arange(100) + 0.5
scores = arrays(
    np.float32, st.tuples(st.integers(1, 60), st.integers(1, 3)), elements=st.floats(0, 1, width=32)
)


def hill(onset, offset, height=1.0):
    return height * expit((FRAMES - onset) / 2) * expit((offset - FRAMES) / 2)


def events(frames, threshold):
    first, after, _ = runs(with_edges(np.float32(frames)[:, None], 0.08, 0.32) >= threshold)
    return list(zip(first, after, strict=True))


@given(scores, st.integers(1, 5))
def test_a_rise_is_the_mean_after_less_the_mean_before(frames, reach):
    x = np.pad(frames, ((reach, reach), (0, 0))).astype(float)
    expected = [
        x[t + reach : t + 2 * reach].mean(0) - x[t : t + reach].mean(0) for t in range(len(frames) + 1)
    ]
    np.testing.assert_allclose(rises(x, reach), expected, atol=1e-9)


@pytest.mark.parametrize("threshold", [0.15, 0.2, 0.3])
def test_a_strong_and_a_faint_event_keep_their_edges_at_any_threshold(threshold):
    assert events(hill(10, 35) + hill(60, 90, 0.4), threshold) == [(10, 35), (60, 90)]


def test_a_shallow_dip_does_not_break_an_event_and_a_deep_one_does():
    assert events(hill(10, 90) - hill(45, 55, 0.5), 0.7) == [(10, 90)]
    assert events(hill(10, 90) - hill(40, 60, 0.95), 0.7) == [(10, 40), (60, 90)]


def test_a_sound_that_fills_the_recording_is_one_event_and_silence_is_none():
    assert events(np.full(100, 0.9), 0.5) == [(0, 100)]
    assert events(np.zeros(100), 1e-6) == []


@given(scores, st.floats(0, 3))
def test_boxes_only_move_score_about_in_time(frames, seconds):
    boxes = with_edges(frames, 0.08, seconds)
    assert (boxes.shape, boxes.dtype) == (frames.shape, frames.dtype)
    assert np.all((boxes >= frames.min(0) - 1e-6) & (boxes <= frames.max(0) + 1e-6))
    np.testing.assert_allclose(boxes.sum(0), frames.sum(0), atol=1e-4)
