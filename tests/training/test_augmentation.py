from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.features import FRONT_ENDS, as_front_end
from rescaps_lib.recipes import Augmentation, Recipe
from rescaps_lib.training import augment, rate_schedule
from rescaps_lib.training.examples import Examples
from tests.toy import RECIPE, assert_same_run, train_toy

NOTHING = Augmentation(stretch=0, band_shift=0, gain_db=0, tilt_db=0, masked_bands=0, mixing=0)
DECIBELS = FRONT_ENDS["rescapsnet"]
seeds = st.integers(0, 2**32)


def lit(rng, stride=1):
    """Band k is at 50 dB just where class k is active."""
    frames = rng.random((6, 10, 4)) < 0.2
    log_mels = 50 * np.repeat(frames, stride, axis=1).astype(np.float16)
    return Examples(log_mels, frames.any(axis=1), frames, np.ones(6, bool))


@given(seeds, st.sampled_from([1, 4, 5]))
def test_targets_move_with_the_sound(seed, stride):
    rng = np.random.default_rng(seed)
    changed = augment(lit(rng, stride), replace(NOTHING, stretch=0.3, mixing=0.7), DECIBELS, rng)
    assert np.array_equal(changed.log_mels[:, stride // 2 :: stride] == 50, changed.frames)


@given(seeds)
def test_a_mix_has_the_tags_of_both_windows(seed):
    rng = np.random.default_rng(seed)
    changed = augment(lit(rng), replace(NOTHING, mixing=1), DECIBELS, rng)
    assert np.array_equal((changed.log_mels == 50).any(axis=1), changed.tags)


def test_a_mix_with_a_weakly_labelled_window_is_weak():
    frames = np.eye(8, dtype=bool)[:, None]
    batch = Examples(frames.astype(np.float16), frames[:, 0], frames, np.arange(8) < 4)
    changed = augment(batch, replace(NOTHING, mixing=1), DECIBELS, np.random.default_rng(0))
    assert np.array_equal(changed.strong, ~changed.tags[:, 4:].any(axis=1))
    assert changed.strong.sum() < 4


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_a_gain_is_in_decibels_whatever_the_front_end(name):
    front_end = replace(FRONT_ENDS[name], peak_scaled=False)  # which would undo the gain below
    noise = np.random.default_rng(0).normal(size=20_000)
    six_decibels = np.mean(front_end.log_mel(noise * 10 ** (6 / 20)) - front_end.log_mel(noise))
    flags = np.zeros((2000, 1, 1), bool)
    batch = Examples(np.zeros((2000, 1, 2), np.float16), flags[:, 0], flags, flags[:, 0, 0])
    changed = augment(batch, replace(NOTHING, gain_db=6), front_end, np.random.default_rng(0))
    assert np.abs(changed.log_mels).max() == pytest.approx(six_decibels, rel=0.01)


def test_the_batch_itself_is_left_alone():
    batch = lit(np.random.default_rng(0))
    before = [field.copy() for field in batch]
    augment(batch, Augmentation(), DECIBELS, np.random.default_rng(0))
    assert all(map(np.array_equal, batch, before))


def test_the_cosine_schedule_starts_at_the_full_rate_and_halves_half_way():
    recipe = Recipe(epochs=10, cosine=True, learning_rate=2)
    assert [rate_schedule(recipe)(epoch) for epoch in (0, 5, 10)] == pytest.approx([2, 1, 0], abs=1e-6)


def test_an_augmented_run_resumes_exactly_and_keeps_its_last_epochs(tmp_path):
    recipe = replace(RECIPE, cosine=True, augmentation=Augmentation(band_shift=0, masked_bands=0))

    def stop(epoch, detector):
        if epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_toy(recipe=recipe, out=tmp_path / "run", after_epoch=stop)
    resumed = train_toy(recipe=recipe, out=tmp_path / "run")
    assert_same_run(resumed, train_toy(recipe=recipe))
    assert resumed.record["best_epochs"] == [3, 2]


def test_an_encoders_numbers_are_only_moved_in_time_and_averaged():
    front_end = as_front_end("whisper")
    features = np.arange(8.0)[:, None, None] ** 2 * np.ones((8, 10, front_end.bands))
    batch = Examples(features, np.eye(8, dtype=bool), np.ones((8, 10, 8), bool), np.ones(8, bool))
    changed = augment(batch, Augmentation(mixing=1), front_end, np.random.default_rng(0))
    means = changed.tags @ np.arange(8) ** 2 / changed.tags.sum(axis=1)
    assert changed.tags.sum() > 8 and np.all(changed.log_mels[..., 80:] == means[:, None, None])
