import numpy as np
import pytest

from rescaps_lib.datasets.mixing import street
from rescaps_lib.datasets.mixing.varied import LENGTH, VariedScene, background

SCENES = [VariedScene(street.sources(), "train", number) for number in range(40)]


def test_a_scene_is_the_same_each_time_and_differs_between_splits():
    again, other = (VariedScene(street.sources(), split, 3) for split in ("train", "test"))
    assert np.array_equal(again.samples, SCENES[3].samples)
    assert not np.array_equal(other.samples, SCENES[3].samples)


def test_without_a_background_there_is_sound_only_within_the_events():
    clean = [scene for scene in SCENES if (scene.samples == 0).sum() > 1000]
    assert clean
    for scene in clean:
        labelled = np.zeros(LENGTH, bool)
        for _, onset, offset, _ in scene.rows:
            labelled[round(onset * scene.sample_rate) : round(offset * scene.sample_rate)] = True
        assert not scene.samples[~labelled].any()
        assert (scene.samples[labelled] != 0).mean() > 0.9


def test_events_may_be_absent_brief_or_last_throughout():
    rows = [row for scene in SCENES for row in scene.rows]
    lengths = [offset - onset for _, onset, offset, label in rows if label]
    assert len(lengths) < len(rows)
    assert min(lengths) < 1
    assert max(lengths) == 10


@pytest.mark.parametrize("seed", range(8))
def test_a_background_is_steady(seed):
    levels = background(np.random.default_rng(seed)).reshape(10, -1).std(axis=1)
    assert levels == pytest.approx(1, abs=0.25)
