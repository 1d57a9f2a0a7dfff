import numpy as np
import pandas as pd
import pytest

from rescaps_lib.datasets import load_dataset, overlap_split, soundscapes
from rescaps_lib.datasets.mixing import mixed, mixer, street
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.support.errors import InputError


def test_a_split_holds_its_soundscapes_features_and_events():
    data = load_dataset("synthetic", clips=10)
    assert (data.name, data.supervision, len(data.classes)) == ("synthetic", "weak", 6)
    for name, count in [("train", 10), ("validation", 2), ("test", 2)]:
        split, clips = getattr(data, name), soundscapes("synthetic", name)[:count]
        assert split.filenames == tuple(clip.filename for clip in clips)
        assert split.durations.tolist() == [10] * count
        assert split.strong.tolist() == [True] * count
        pd.testing.assert_frame_equal(split.labels, pd.concat([c.events for c in clips], ignore_index=True))
        expected = [data.front_end.log_mel(clip.samples).astype(np.float16) for clip in clips]
        np.testing.assert_array_equal(split.features, np.array(expected), strict=True)


def test_the_full_sizes():
    assert [len(soundscapes("synthetic", split)) for split in mixer.SPLITS] == [2000, 400, 400]
    assert soundscapes("synthetic", "train")[-1].filename == "train_01999.wav"


def test_a_smaller_set_is_the_start_of_a_larger_and_only_training_grows_past_its_size(monkeypatch):
    monkeypatch.setattr(mixed, "SIZES", {"train": 10, "validation": 2, "test": 2})
    small, large = load_dataset("synthetic", clips=3), load_dataset("synthetic", clips=20)
    assert [len(split.features) for split in (large.train, large.validation, large.test)] == [20, 2, 2]
    np.testing.assert_array_equal(small.train.features, large.train.features[:3])
    np.testing.assert_array_equal(small.test.features, large.test.features[:1])
    assert small.digest != large.digest


@pytest.mark.parametrize(
    ("name", "shape"), [("rescapsnet", (240, 64)), ("capsnet", (500, 40)), ("tut2017", (500, 40))]
)
def test_any_front_end_gives_the_same_data_set(name, shape):
    data = load_dataset("synthetic", front_end=name, clips=1)
    assert (data.front_end, data.train.features[0].shape) == (FRONT_ENDS[name], shape)
    assert data.digest == load_dataset("synthetic", clips=1).digest


def test_a_second_load_makes_no_sound_until_a_version_changes(monkeypatch):
    first = load_dataset("synthetic", clips=2)
    monkeypatch.delattr(street, "sound")
    np.testing.assert_array_equal(load_dataset("synthetic", clips=2).train.features, first.train.features)
    for module in (mixer, street):
        with monkeypatch.context() as patch, pytest.raises(NameError):
            patch.setattr(module, "VERSION", -1)
            load_dataset("synthetic", clips=2)


def test_the_soundscapes_are_those_of_this_version():
    """If this fails, the audio has changed under the same digest: raise VERSION in mixer.py or street.py."""
    assert soundscapes("synthetic", "test")[0].rows == [
        ("test_00000.wav", 1.43, 4.89, "reversing_beep"),
        ("test_00000.wav", 7.597, 9.477, "brakes"),
    ]


def test_overlapping_events_are_distinct_test_sounds_that_share_a_moment(monkeypatch):
    monkeypatch.setattr(mixed, "CLIPS_PER_POLYPHONY", 5)
    make, splits = street.sound, set()
    monkeypatch.setattr(street, "sound", lambda split, *rest: splits.add(split) or make(split, *rest))
    split = overlap_split("synthetic", "rescapsnet")
    clips = split.labels.groupby("filename", sort=False)
    assert splits == {"test"}
    assert len(split.features) == 20
    assert clips.size().tolist() == clips["event_label"].nunique().tolist() == sorted([1, 2, 3, 4] * 5)
    assert (clips["offset"].min() - clips["onset"].max() > 0.2).all()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("esc50", {}, "neither a folder nor one of the data sets: synthetic, esc10"),
        ("", {}, "neither a folder"),
        ("synthetic", {"fold": 1}, "no fold"),
        ("synthetic", {"clips": 0}, "from 1 to 100,000"),
        ("synthetic", {"clips": 10**9}, "from 1 to 100,000"),
        ("tut2017", {"clips": 5}, "Only synthetic and esc10"),
    ],
)
def test_a_wrong_request_says_what_is_possible(data, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(data, **options)


def test_only_mixed_sets_have_soundscapes():
    with pytest.raises(InputError, match="synthetic, esc10"):
        soundscapes("desed", "test")
    with pytest.raises(InputError, match="train, validation, test"):
        soundscapes("synthetic", "dev")
