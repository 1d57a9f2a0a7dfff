"""A teacher's times, a student that learns them, and a frozen encoder from a folder to an event table."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from rescaps_lib import Detector, InputError, self_labelled, train
from rescaps_lib.annotations.events import timed, to_tags
from rescaps_lib.edges import with_edges
from rescaps_lib.recipes import RECIPES
from rescaps_lib.training.self_training import snapped
from rescaps_lib.widgets import review_run
from tests.toy import CLASSES, RECIPE, assert_same_run, toy_dataset, train_toy, without_times


@pytest.fixture(scope="module")
def teacher():
    return train_toy(recipe=replace(RECIPE, epochs=12, members=1)).detector


def test_a_teacher_gives_back_the_hidden_times(teacher):
    data = toy_dataset()
    hidden = replace(data, train=without_times(data.train), supervision="weak")
    taught = self_labelled(hidden, teacher, pause_seconds=0)
    found, true = ({*timed(each.train.labels).itertuples(index=False)} for each in (taught, data))
    assert len(found & true) > 2 / 3 * max(len(true), len(found))  # some edges move to another class's
    assert taught.train.strong.all() and taught.supervision == "strong" and taught.digest != hidden.digest
    assert taught.validation is data.validation and taught.test is data.test


def test_the_true_times_play_no_part_and_the_tags_stay(teacher):
    data = toy_dataset()
    moved = replace(data.train, labels=data.train.labels.assign(onset=0.0, offset=0.1))
    found, other = (self_labelled(each, teacher).train for each in (data, replace(data, train=moved)))
    assert found.labels.equals(other.labels)
    np.testing.assert_array_equal(*(to_tags(s.labels, s.filenames, CLASSES) for s in (found, data.train)))


def test_a_faint_score_counts_only_where_something_is_heard(teacher, monkeypatch):
    data = toy_dataset()
    features = np.zeros_like(data.train.features)
    features[:, 4:12] = 5
    scores = teacher.score_split(data.train)
    frames = np.full_like(scores.frames, 0.05)
    frames[:, 7] = 1
    monkeypatch.setattr(Detector, "score_split", lambda *_: replace(scores, frames=frames))
    found = self_labelled(replace(data, train=replace(data.train, features=features)), teacher).train.labels
    assert {*zip(found["onset"], found["offset"], strict=True)} == {(1, 3)}


def test_a_teacher_of_other_classes_is_refused(teacher):
    with pytest.raises(InputError, match="classes"):
        self_labelled(toy_dataset(CLASSES[::-1]), teacher)


@pytest.mark.parametrize(
    ("rough", "expected"),
    [
        ((17, 44), (20, 40)),
        ((24, 36), (20, 40)),
        ((0, 37), (0, 40)),
        ((23, 60), (20, 60)),
        ((20, 21), (20, 21)),
    ],
)
def test_edges_move_to_the_sounds_own(rough, expected):
    log_mels, active = np.zeros((60, 4)), np.zeros((60, 1), bool)
    log_mels[20:40, 1], active[slice(*rough)] = 30, True
    assert np.flatnonzero(snapped(active, log_mels, 0.08)).tolist() == list(range(*expected))


def test_a_detectors_edges_are_found_in_each_window_and_are_saved(teacher, tmp_path):
    split = toy_dataset().test
    replace(teacher, edge_seconds=0.5).save(tmp_path)
    boxes = Detector.load(tmp_path, precision="float32").score_split(split).frames
    plain = replace(Detector.load(tmp_path, precision="float32"), edge_seconds=0).score_split(split).frames
    np.testing.assert_array_equal(boxes, [with_edges(frames, 0.25, 0.5) for frames in plain])
    assert not np.array_equal(boxes, plain)
    stored = json.loads((tmp_path / "detector.json").read_text()) | {"edge_seconds": 1e12}
    (tmp_path / "detector.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="edge_seconds must be from 0 to 600"):
        Detector.load(tmp_path)


def test_a_student_that_is_stopped_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setitem(RECIPES, "mlp", RECIPE)
    settings = {"recipe": replace(RECIPE, teacher="mlp"), "labels": "weak"}

    def stop(epoch, _):
        if epoch == 2:
            raise KeyboardInterrupt

    whole = train_toy(out=tmp_path / "whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        train_toy(out=tmp_path / "broken", after_epoch=stop, **settings)
    assert_same_run(train_toy(out=tmp_path / "broken", **settings), whole)
    assert not whole.history["loss"].equals(train_toy(labels="weak").history["loss"])
    assert not (train_toy(recipe=settings["recipe"]).folder / "teacher").exists()  # it has the true times


def test_a_head_is_never_trained_without_its_encoder_by_mistake():
    with pytest.raises(InputError, match="loaded with front_end='whisper'"):
        train("whisper", toy_dataset())


def test_whisper_goes_from_a_folder_of_tagged_clips_to_events(tiny_whisper, tmp_path):
    seconds, rng = np.arange(32_000) / 16_000, np.random.default_rng(0)
    for label, hertz in (("low", 300), ("high", 3000)):
        (tmp_path / "clips" / label).mkdir(parents=True)
        for number in range(8):
            tone = np.sin(2 * np.pi * (hertz + 10 * number) * seconds) * (abs(seconds - 1) < 0.5)
            samples = 0.3 * tone + rng.normal(0, 0.003, len(tone))
            soundfile.write(tmp_path / "clips" / label / f"{label}_{number:02}.wav", samples, 16_000)
    run = train("whisper", tmp_path / "clips", out=tmp_path / "run", labels="weak", epochs=3, progress=False)
    assert run.record["metrics"]["tagging_f"] == 1 and (run.folder / "teacher" / "record.json").exists()

    detector = Detector.load(run.folder)
    events = detector.detect(tmp_path / "clips" / "high" / "high_00.wav")
    assert set(events["event_label"]) == {"high"}
    assert not detector.score_audio(np.zeros(200_000), 16_000).frames[0].any()
    assert "Confusions" in review_run(run.folder)._repr_html_()
