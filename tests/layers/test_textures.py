import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import ops

from rescaps_lib.layers.textures import SMALLEST_ENERGY, split_by_scale, textures
from tests.gradients import normal


def statistics(log_mels, patch_frames):
    return ops.convert_to_numpy(textures(ops.convert_to_tensor(log_mels[None], "float32"), patch_frames))[0]


def by_hand(x, patch_frames):
    """In float64, with a loop for each mean."""

    def split(x, halves):
        blurred = [x] + [
            np.array([x[max(i - h, 0) : i + h + 1].mean(0) for i in range(len(x))]) for h in halves
        ]
        return [*-np.diff(blurred, axis=0), blurred[-1]]

    def patches(x):
        rows, columns = range(0, len(x), patch_frames), range(0, x.shape[1], 4)
        return np.array([[x[t : t + patch_frames, m : m + 4].mean() for m in columns] for t in rows])

    parts = [part.T for at_rate in split(x, (1, 4, 13, 40)) for part in split(at_rate.T, (1, 4))]
    levels = patches(x) - patches(x).mean(axis=1, keepdims=True)
    return np.hstack([*(np.log(patches(part**2) + 1e-4) for part in parts[:-1]), levels])


@pytest.mark.parametrize(("frames", "bands", "patch_frames"), [(150, 40, 50), (16, 8, 2), (5, 7, 5)])
def test_textures_match_the_oracle(frames, bands, patch_frames):
    (x,) = normal((frames, bands))
    np.testing.assert_allclose(statistics(x, patch_frames), by_hand(x, patch_frames), atol=2e-4)


@settings(max_examples=5)
@given(st.integers(1, 100), st.integers(1, 20))
def test_the_parts_add_up_to_the_whole(frames, bands):
    (x,) = normal((2, frames, bands))
    np.testing.assert_allclose(sum(split_by_scale(ops.convert_to_tensor(x, "float32"))), x, atol=1e-5)


def test_an_offset_changes_nothing():
    (x,) = normal((100, 12))
    np.testing.assert_allclose(statistics(x + 7, 50), statistics(x, 50), atol=1e-3)


def test_silence_has_the_smallest_energy():
    found = statistics(np.full((50, 4), -9.0), 50)
    np.testing.assert_allclose(found[0], [np.log(SMALLEST_ENERGY)] * 14 + [0], atol=1e-4)


@pytest.mark.parametrize(("period", "scale"), [(2, 0), (8, 1), (24, 2), (72, 3)])
def test_a_slower_throb_is_loudest_at_a_longer_scale(period, scale):
    throb = np.cos(2 * np.pi * np.arange(432) / period)[:, None] * np.ones(4)
    assert statistics(throb, 144)[1, :-1].argmax() == 3 * scale + 2  # flat across the bands
