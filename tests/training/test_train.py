from dataclasses import replace

import keras
import numpy as np
import pytest

from rescaps_lib import Detector, InputError, score, train
from rescaps_lib.annotations.events import event_table
from rescaps_lib.datasets.base import Split
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.training import callbacks
from tests.toy import CLASSES, RECIPE, contents, toy_dataset, toy_split, train_toy, without_times

STANDING_STILL = replace(RECIPE, epochs=1, learning_rate=1e-9)


def test_a_small_model_learns(run):
    assert run.history["loss"].is_monotonic_decreasing
    assert (
        run.record["metrics"]["tagging_f"] > 0.9 and run.record["metrics"]["segment_f"] > 0.8
    )  # 0.2 or so by chance


def test_the_record_says_what_was_run(run):
    record = run.record
    assert (record["format_version"], record["seed"], record["data_digest"]) == (3, 0, "toy")
    assert (record["scored_on"], record["hardware"]["precision"]) == ("test", "float32")
    assert record["settings"]["learning_rate"] == 0.01 and record["code_version"]
    assert run.history["learning_rate"].tolist() == [0.01, 0.01, 0.009]
    assert run.history["examples"].tolist() == [96] * 3 and (run.history["train_seconds"] > 0).all()
    assert contents(run.folder)["curves.png"].startswith(b"\x89PNG")
    assert not {"checkpoint.npz", "settings.json"} & contents(run.folder).keys()


def test_the_records_metrics_follow_from_the_files_beside_it(run):
    scores, test = run.scores("test"), toy_dataset().test
    np.testing.assert_allclose(scores.frames, run.detector.score_split(test).frames, atol=0.02)
    assert set(run.reference("test")["event_label"].dropna()) == set(CLASSES)
    durations = dict.fromkeys(test.filenames, 4.0)
    report = score(run.reference("test"), decode(scores, run.detector.decoding), durations=durations)
    for name in ("segment_f", "segment_er", "event_f"):
        assert run.record["metrics"][name] == pytest.approx(report.overall[name])


def test_the_scores_are_the_mean_over_the_best_epochs(run, epochs):
    best = run.history.sort_values(["validation_cost", "validation_loss"])["epoch"][:2].tolist()
    assert run.record["best_epochs"] == best
    each = [epochs[epoch].score_split(toy_dataset().test) for epoch in best]
    assert abs(each[0].clips - each[1].clips).max() > 0.001
    np.testing.assert_allclose(run.scores("test").clips, np.mean([s.clips for s in each], axis=0), atol=1e-6)
    np.testing.assert_allclose(
        run.scores("test").frames, np.mean([s.frames for s in each], axis=0), atol=1e-6
    )


def test_the_test_split_chooses_nothing_and_may_be_empty(run):
    blind = train_toy(replace(toy_dataset(), test=toy_split("test", 0)))
    for name in ("weights.npz", "detector.json"):
        assert contents(blind.folder)[name] == contents(run.folder)[name]
    assert blind.record["scored_on"] == "validation"
    assert blind.record["metrics"] == run.record["validation_metrics"]
    with pytest.raises(InputError, match="has no test_scores"):
        blind.scores("test")


def test_with_weak_labels_no_time_matters_and_frames_are_still_learned():
    dataset, recipe = toy_dataset(), replace(RECIPE, epochs=5, decoding=Decoding())
    untimed = replace(
        dataset, train=without_times(dataset.train), validation=without_times(dataset.validation)
    )
    hidden, unknown = (train_toy(data, labels="weak", recipe=recipe) for data in (dataset, untimed))
    for name in ("weights.npz", "detector.json"):
        assert contents(hidden.folder)[name] == contents(unknown.folder)[name]
    # A true tag stretched over its whole clip is right for one second in four, which gives F = 0.4.
    assert hidden.record["metrics"]["tagging_f"] > 0.8 and hidden.record["metrics"]["segment_f"] > 0.45


def test_weak_and_strong_recordings_train_in_one_run_and_only_the_strong_score_segments():
    dataset = toy_dataset()
    splits = {
        name: without_times(getattr(dataset, name), every=2) for name in ("train", "validation", "test")
    }
    metrics = train_toy(replace(dataset, **splits)).record["metrics"]
    assert metrics["tagging_f"] > 0.9 and metrics["segment_precision"] > 0.5  # at most, if the weak counted


def test_patience_counts_epochs_since_the_best(monkeypatch):
    costs, validate = iter([5, 3, 4, 2, 2.5, 2.1, 0, 0]), callbacks.validate

    def rigged(*given):
        detector, columns = validate(*given)
        return detector, columns | {"validation_cost": next(costs)}

    monkeypatch.setattr(callbacks, "validate", rigged)
    stopped = train_toy(recipe=replace(RECIPE, epochs=8, patience=2, members=5))
    assert len(stopped.history) == 6
    assert stopped.record["best_epochs"] == [4, 6, 5, 2, 3]


@pytest.mark.parametrize(("classes", "layers_kept"), [(CLASSES, 3), (("a", "b"), 2), (CLASSES[::-1], 2)])
def test_start_from_takes_every_layer_that_fits(run, classes, layers_kept):
    tuned = train_toy(toy_dataset(classes), start_from=run.folder, recipe=STANDING_STILL, seed=1).detector
    assert tuned.classes == classes and tuned.members[0][-1].shape == (len(classes),)
    for ours, theirs in zip(tuned.members[0][: 2 * layers_kept], run.detector.members[0], strict=False):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    assert (np.abs(tuned.members[0][-1]).max() < 1e-5) == (classes != CLASSES)  # fresh biases are 0


def test_another_seed_gives_another_run(run):
    assert train_toy(seed=1, epochs=1).history["loss"][0] != run.history["loss"][0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": -1}, "seed"),
        ({"epochs": 0}, "epochs must be above 0"),
        ({"labels": "some"}, "weak, strong"),
        ({"precision": "int8"}, "auto, float32"),
        ({"options": {"filters": 3}}, "no option 'filters'"),
        ({"start_from": "nowhere"}, "not a finished run"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        train_toy(out=tmp_path, **changes)
    assert not contents(tmp_path)


def test_weights_of_another_model_are_refused(run):
    with pytest.raises(InputError, match="those of mlp, not of crnn"):
        train("crnn", toy_dataset(), start_from=run.folder)


def test_a_window_that_the_pooling_does_not_divide_is_refused():
    with pytest.raises(InputError, match="window of 100 frames"):
        train("gccaps", toy_dataset(), options={"frames": 100, "filters": 4}, progress=False)


def test_divergence_is_an_error_and_leaves_no_detector(tmp_path):
    with pytest.raises(InputError, match="diverged in epoch 1"):
        train_toy(out=tmp_path, recipe=replace(RECIPE, learning_rate=1e30))
    assert contents(tmp_path).keys() - {".lock"} == {"settings.json"}


def test_each_epochs_detector_tags_and_can_be_saved_and_loaded(epochs, tmp_path):
    epochs[1].save(tmp_path)
    detectors = epochs[1], Detector.load(tmp_path, precision="float32")
    first, loaded = (each.tags(each.score_split(toy_dataset().test)) for each in detectors)
    assert len(first) >= 16 and first.equals(loaded)


def test_a_readers_callback_sees_the_scores_and_may_stop_the_run():
    stop = keras.callbacks.EarlyStopping("validation_tagging_f", min_delta=2, patience=1, mode="max")
    assert len(train_toy(epochs=5, callbacks=[stop]).history) == 2


def test_a_weak_run_on_long_recordings_keeps_its_silent_clips_in_the_reference():
    labels = event_table([("long.wav", 1.0, 2.0, CLASSES[0])])
    long = Split(
        ("long.wav",),
        [np.concatenate(toy_split("long", 16).features)],
        np.array([64.0]),
        labels,
        np.ones(1, bool),
    )
    recipe = replace(STANDING_STILL, decoding=Decoding(0.01))
    run = train_toy(replace(toy_dataset(), validation=long), labels="weak", recipe=recipe)
    scores = run.scores("validation")
    assert tuple(run.reference("validation")["filename"].unique()) == scores.filenames
    report = score(run.reference("validation"), decode(scores, run.detector.decoding))
    assert report.overall["segment_er"] == run.record["validation_metrics"]["segment_er"] > 100


def test_training_names_its_device_and_a_card_that_it_cannot_use(monkeypatch, capsys):
    monkeypatch.setattr("rescaps_lib.support.hardware.gpus", tuple)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.warns(UserWarning, match="NVIDIA card that .* cannot use.*cuda"):
        train_toy(epochs=1, progress=True)
    assert f"Training on the CPU with {keras.backend.backend()} in float32." in capsys.readouterr().err
