import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import ops

from rescaps_lib.layers.textures import SMALLEST_ENERGY, above_background, split_by_scale, swells, textures
from tests import oracle
from tests.gradients import normal


def statistics(log_mels, patch_frames, kind=textures):
    return ops.convert_to_numpy(kind(ops.convert_to_tensor(log_mels[None], "float32"), patch_frames))[0]


@pytest.mark.parametrize(("frames", "bands", "patch_frames"), [(150, 40, 50), (16, 8, 2), (5, 7, 5)])
def test_textures_match_the_oracle(frames, bands, patch_frames):
    (x,) = normal((frames, bands))
    np.testing.assert_allclose(statistics(x, patch_frames), oracle.textures(x, patch_frames), atol=2e-4)


def test_swells_match_the_oracle():
    (x,) = normal((120, 40))
    np.testing.assert_allclose(statistics(x, 4, swells), oracle.swells(x, 4), atol=2e-4)


def test_the_background_is_the_mean_of_the_quieter_frames():
    log_mels = np.array([1, 3, 20, 2], np.float32).reshape(1, 4, 1)
    assert np.allclose(above_background(log_mels), log_mels - 2, atol=1e-5)


@settings(max_examples=3)
@given(st.integers(1, 100), st.integers(1, 20))
def test_the_parts_add_up_to_the_whole(frames, bands):
    (x,) = normal((2, frames, bands))
    np.testing.assert_allclose(sum(split_by_scale(ops.convert_to_tensor(x, "float32"))), x, atol=1e-5)


@pytest.mark.parametrize("kind", [textures, swells])
def test_an_offset_changes_nothing(kind):
    (x,) = normal((100, 12))
    np.testing.assert_allclose(statistics(x + 7, 50, kind), statistics(x, 50, kind), atol=1e-3)


def test_silence_has_the_smallest_energy():
    found = statistics(np.full((50, 4), -9.0), 50)
    np.testing.assert_allclose(found[0], [np.log(SMALLEST_ENERGY)] * 14 + [0], atol=1e-4)


@pytest.mark.parametrize(("period", "scale"), [(2, 0), (8, 1), (24, 2), (72, 3)])
def test_a_slower_throb_is_loudest_at_a_longer_scale(period, scale):
    throb = np.cos(2 * np.pi * np.arange(432) / period)[:, None] * np.ones(4)
    assert statistics(throb, 144)[1, :-1].argmax() == 3 * scale + 2  # flat across the bands
