from dataclasses import replace

import numpy as np
import pytest

from rescaps_lib.annotations.events import event_table
from rescaps_lib.datasets.base import Split
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.recipes import Recipe
from rescaps_lib.training.examples import band_statistics, draw_batches, make_examples
from tests.toy import CLASSES, FRAMES, toy_dataset, without_times


def one_recording(frames, *events):
    """A data set whose features count their own frames."""
    features = np.arange(frames, dtype=np.float16)[:, None].repeat(8, axis=1)
    labels = event_table(("a.wav", onset, offset, CLASSES[k]) for onset, offset, k in events)
    split = Split(("a.wav",), [features], np.array([frames / 4]), labels, np.array([True]))
    return replace(toy_dataset(), train=split)


def test_targets_lie_where_the_sound_is():
    examples = make_examples(toy_dataset(), FRAMES, 2, "strong")
    loud = examples.log_mels[..., :3].reshape(-1, 4, 4, 3).mean(axis=2) > 3
    assert np.array_equal(examples.frames, loud.repeat(2, axis=1))
    assert np.array_equal(examples.tags, loud.any(axis=1)) and examples.strong.all()


def test_weak_examples_are_the_same_whether_or_not_times_are_known():
    dataset = toy_dataset()
    hidden = make_examples(dataset, FRAMES, 2, "weak")
    unknown = make_examples(replace(dataset, train=without_times(dataset.train)), FRAMES, 2, "strong")
    assert all(map(np.array_equal, hidden, unknown))
    assert hidden.tags.any() and not hidden.frames.any() and not hidden.strong.any()


def test_a_long_recording_is_wholly_used_and_each_window_has_its_own_targets():
    examples = make_examples(one_recording(40, (1, 2, 0), (7.5, 10, 1)), FRAMES, 2, "strong")
    assert examples.log_mels[:, 0, 0].tolist() == [0, 16, 24]
    assert examples.frames.any(axis=1).tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert examples.tags.tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert np.array_equal(examples.frames[..., 1], examples.log_mels[:, ::2, 0] >= 30)


def test_weak_windows_have_their_recordings_tags_which_give_no_time_away():
    examples = make_examples(one_recording(40, (1, 2, 0), (7.5, 10, 1)), FRAMES, 2, "weak")
    assert examples.tags.tolist() == [[1, 1, 0]] * 3


def test_balancing_finds_a_rare_sound_in_a_long_recording():
    examples = make_examples(one_recording(100 * FRAMES, (1, 2, 0)), FRAMES, 2, "strong")
    drawn = draw_batches(examples.tags, Recipe(fewest_steps=20), np.random.default_rng(0))
    assert examples.frames[drawn.ravel()].any(axis=(1, 2)).mean() == pytest.approx(0.5, abs=0.05)


def test_a_short_recording_loops_with_its_targets():
    examples = make_examples(one_recording(6, (0.5, 1, 2)), FRAMES, 2, "strong")
    assert examples.log_mels[0, :, 0].tolist() == [frame % 6 for frame in range(FRAMES)]
    assert np.array_equal(examples.frames[..., 2], examples.log_mels[:, ::2, 0] == 2)


def test_band_statistics_are_of_levels_relative_to_each_windows_peak():
    log_mels = np.random.default_rng(0).normal(-30, 5, size=(1100, 4, 3)).astype(np.float16)
    log_mels[..., 2] = -200
    means, deviations = band_statistics(log_mels, FRONT_ENDS["rescapsnet"])
    levels = np.maximum(log_mels.astype(float) - log_mels.max(axis=(1, 2), keepdims=True), -90)
    np.testing.assert_allclose(means, levels.mean(axis=(0, 1)), rtol=1e-6)
    np.testing.assert_allclose(deviations, [*levels.std(axis=(0, 1))[:2], 0.1], rtol=1e-5)


def test_balancing_draws_each_class_by_its_capped_weight():
    sizes = [30, 1000, 2500, 20_000, 0, 70]  # the last group has no tag
    group = np.repeat(range(6), sizes)
    drawn = draw_batches(group[:, None] == range(5), Recipe(), np.random.default_rng(0))
    assert drawn.shape == (537, 44)
    shares = np.bincount(group[drawn.ravel()]) / drawn.size
    np.testing.assert_allclose(shares, np.array([1, 2, 3, 5, 0, 1]) / 12, atol=0.01)
    assert np.ptp(np.bincount(drawn.ravel())[:30]) <= 1  # a class's clips take turns


@pytest.mark.parametrize(("fewest_steps", "steps", "times"), [(1, 3, {1, 2}), (10, 10, {4})])
def test_without_balancing_an_epoch_shows_every_example(fewest_steps, steps, times):
    recipe = Recipe(balanced=False, batch_size=4, fewest_steps=fewest_steps)
    drawn = draw_batches(np.eye(10, 2, dtype=bool), recipe, np.random.default_rng(0))
    assert drawn.shape == (steps, 4)
    assert set(np.bincount(drawn.ravel(), minlength=10)) == times


@pytest.mark.parametrize(("empty", "share"), [(0, 0.1), (0.3, 0.3)])
def test_windows_with_no_tag_are_one_more_class_or_have_the_share_that_is_asked(empty, share):
    tags = np.eye(10, 9, dtype=bool)
    drawn = draw_batches(tags, Recipe(fewest_steps=200), np.random.default_rng(0), empty=empty)
    assert np.mean(drawn == 9) == pytest.approx(share, abs=0.02)
