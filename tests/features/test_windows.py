import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from rescaps_lib.features.windows import cross_fade, cut, repeat_to


@st.composite
def layouts(draw):
    """The frames in each block of a recording, then a window's length, hop and stride."""
    stride, steps = draw(st.integers(1, 8)), draw(st.integers(1, 6))
    blocks = draw(st.lists(st.integers(0, 60), min_size=1, max_size=6).filter(any))
    return blocks, steps * stride, draw(st.integers(1, steps)) * stride, stride


@given(layouts())
@example(([241], 240, 200, 8))
@example(([240, 0, 200], 240, 200, 8))
def test_windows_cover_a_recording_however_it_arrives(layout):
    blocks, length, hop, stride = layout
    frames = np.arange(sum(blocks))
    windows = list(cut(np.split(frames, np.cumsum(blocks)[:-1]), length, hop, stride))
    starts = [start for start, _ in windows]
    assert starts == [start for start, _ in cut([frames], length, hop, stride)]
    assert all(0 < step <= hop and step % stride == 0 for step in np.diff(starts))
    assert all(np.array_equal(window, frames[start : start + length]) for start, window in windows)
    assert len(windows[-1][1]) > min(length - stride, len(frames) - 1)
    assert np.array_equal(np.unique(np.concatenate([window for _, window in windows])), frames)


@given(layouts())
def test_cross_fade_undoes_cut(layout):
    blocks, length, hop, _ = layout
    scores = np.random.default_rng(0).random((sum(blocks), 2), np.float32)
    starts, pieces = map(list, zip(*cut([scores], length, hop), strict=True))
    np.testing.assert_allclose(cross_fade(starts, pieces), scores, rtol=1e-5)


def test_an_overlap_passes_evenly_from_one_window_to_the_next():
    joined = cross_fade([0, 5], [np.zeros((8, 1), np.float32), np.ones((8, 1), np.float32)])
    assert joined[:, 0].tolist() == [0] * 5 + [0.25, 0.5, 0.75] + [1] * 5


def test_cut_reads_no_further_than_it_must():
    blocks = iter([np.zeros(10)] * 100)
    next(cut(blocks, 25, 20))
    assert len(list(blocks)) == 97


def test_a_short_recording_loops():
    assert repeat_to(7, np.arange(3)).tolist() == [0, 1, 2, 0, 1, 2, 0]
