import numpy as np
import pytest
import soundfile

from rescaps_lib.annotations.events import timed
from rescaps_lib.datasets import load_dataset, with_scenes
from rescaps_lib.datasets.folder import scenes
from rescaps_lib.features import FrontEnd

CLIPS = " ".join(f"{c}/{i}.wav" for c in ("dog", "rain", "background") for i in range(4))


@pytest.fixture(autouse=True)
def few_scenes(monkeypatch):
    monkeypatch.setattr(scenes, "FEWEST_WINDOWS", 24)


def test_scenes_join_training_and_validation_and_the_test_split_stays_the_users(load):
    plain = load(CLIPS)
    mixed = with_scenes(plain)
    assert (len(mixed.train.filenames), mixed.supervision) == (40, "strong")
    assert mixed.test is plain.test and mixed.digest != plain.digest and mixed.validation.practical
    for name in ("train", "validation"):
        before, after = getattr(plain, name), getattr(mixed, name)
        own = len(before.filenames)
        assert after.filenames[:own] == before.filenames and after.strong[own:].all()
        assert after.strong[:own].tolist() == [name.startswith("background") for name in before.filenames]
    assert set(timed(mixed.train.labels)["event_label"]) == {"dog", "rain"}
    assert with_scenes(mixed) is mixed and with_scenes(load()).digest == mixed.digest


def test_a_splits_scenes_hold_only_its_own_recordings(load, monkeypatch):
    plain, heard, pieces = load(CLIPS + " dog/4.wav"), [], scenes._loudest_pieces
    mix = scenes.mixed.varied_split

    def mix_and_check(sources, others, name, *rest):
        heard.clear()
        split = mix(sources, others, name, *rest)
        assert heard and {path.relative_to(plain.folder).as_posix() for path in heard} <= set(
            getattr(plain, name).filenames
        )
        return split

    monkeypatch.setattr(
        scenes, "_loudest_pieces", lambda path, *a, **k: heard.append(path) or pieces(path, *a, **k)
    )
    monkeypatch.setattr(scenes.mixed, "varied_split", mix_and_check)
    assert "your backgrounds" in with_scenes(plain).notes[-1]


def test_a_folder_with_times_and_a_named_data_set_are_left_alone(load):
    for dataset in (
        load("a.wav b.wav", dict.fromkeys(["a.txt", "b.txt"], "0\t0.2\tdog\n")),
        load_dataset("synthetic", clips=1),
    ):
        assert with_scenes(dataset) is dataset


def test_silent_tiny_and_long_clips_can_be_mixed(load):
    load(CLIPS)
    for i in range(4):
        soundfile.write(load.root / f"background/{i}.wav", np.zeros(900 + i), 16_000)
        soundfile.write(load.root / f"dog/{i}.wav", np.full(900 + i, 0.1 * (i % 2)), 16_000)
        soundfile.write(
            load.root / f"rain/{i}.wav", np.r_[np.zeros(400_000 + i), np.sin(np.arange(8000)) / 2], 16_000
        )
    train = with_scenes(load()).train
    assert all(np.isfinite(features).all() for features in train.features)
    assert "rain" in set(timed(train.labels)["event_label"])  # from the end of its clip


def test_a_high_sound_survives_mixing_for_a_front_end_that_hears_it(load):
    load("bat/0.wav bat/1.wav noise/0.wav")
    for i in range(2):
        soundfile.write(load.root / f"bat/{i}.wav", np.sin(np.arange(96_000 + i) * 2 * np.pi / 3) / 2, 48_000)
    train = with_scenes(load(front_end=FrontEnd(48_000, 1024, 1024, 2000, 32, decibels=True))).train
    for name, onset, offset, _ in timed(train.labels).itertuples(index=False):
        frame = train.features[train.filenames.index(name)][int(onset * 24) : int(offset * 24) + 1].max(
            axis=0
        )
        assert frame[-5:].max() > -65  # a recorder of a lower rate would leave under -90 dB


def test_without_backgrounds_ours_are_used_and_the_note_asks_for_better(load):
    mixed = with_scenes(load(" ".join(f"{c}/{i}.wav" for c in ("dog", "rain") for i in range(4))))
    assert "subfolder called background" in mixed.notes[-1] and mixed.train.labels["event_label"].isna().any()
    assert all(np.isfinite(features).all() for features in mixed.train.features)
