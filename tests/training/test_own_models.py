"""A reader's own Keras model, from ``train`` to a saved detector that runs no stranger's code."""

import json

import keras
import numpy as np
import pytest
from keras import layers

from rescaps_lib import Detector, InputError, build_model, train
from rescaps_lib.layers import ClipPooling, bigru
from rescaps_lib.models.custom import architecture_of, digest_of
from tests.toy import FRAMES, RECIPE, toy_dataset

DATA = toy_dataset()


@keras.saving.register_keras_serializable("reader")
class Doubling(keras.Layer):
    def call(self, x):
        return 2 * x


class Unregistered(Doubling):
    pass


def sequential(*steps):
    return keras.Sequential([keras.Input((FRAMES, 8)), *steps])


def mine(n_classes, units=8):
    log_mels = keras.Input((FRAMES, 8))
    x = bigru(units)(Doubling()(log_mels)[:, ::2] + 1)
    frames = sequential_head(n_classes, 2 * units)(x)
    return keras.Model(log_mels, {"frames": frames, "clip": ClipPooling("max")(frames)})


def sequential_head(n_classes, width):
    return keras.Sequential([keras.Input((FRAMES // 2, width)), layers.Dense(n_classes, "sigmoid")])


def fitted(model, **changes):
    return train(model, DATA, **{"recipe": RECIPE, "progress": False} | changes)


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    return fitted(mine, out=tmp_path_factory.mktemp("own"))


def test_a_readers_model_trains_and_is_saved_and_loaded_as_a_detector(own_run):
    assert own_run.record["metrics"]["segment_f"] > 0.6  # 0.2 or so by chance
    detector = Detector.load(own_run.folder)
    assert (detector.model, len(detector.members), detector.frame_seconds) == ("custom", 2, 0.5)
    np.testing.assert_allclose(
        detector.score_split(DATA.test).frames, own_run.scores("test").frames, atol=1e-6
    )


def test_a_run_is_matched_by_its_architecture_and_not_by_the_names_that_keras_makes_up(own_run):
    assert fitted(mine, out=own_run.folder, after_epoch=pytest.fail).record == own_run.record
    with pytest.raises(InputError, match="architecture was"):
        fitted(lambda n_classes: mine(n_classes, units=4), out=own_run.folder)


def test_the_digest_sees_how_layers_are_wired():
    def digest(skip_from):
        maps = [keras.Input((4, 2))]
        for _ in range(3):
            maps.append(layers.Dense(2)(maps[-1]))
        return digest_of(architecture_of(keras.Model(maps[0], maps[-1] + maps[skip_from])))

    assert digest(1) == digest(1) != digest(2)


@pytest.mark.parametrize("last", [[], [layers.GlobalMaxPooling1D()]], ids=["frame scores", "clip scores"])
def test_a_copy_of_a_model_is_trained_from_its_weights_and_what_is_frozen_stays(last):
    model = sequential(layers.Dense(16, trainable=False), layers.Dense(3, "sigmoid"), *last)
    before = model.get_weights()
    after = fitted(model, labels="weak", epochs=1).detector.members[0]
    assert [np.array_equal(*pair) for pair in zip(before, after, strict=True)] == [True, True, False, False]
    assert all(map(np.array_equal, before, model.get_weights()))


def test_one_of_our_models_may_be_passed_built_and_opens_in_another_precision():
    run = fitted(build_model("mlp", 3, frames=FRAMES, bands=8, precision="bfloat16"), epochs=1)
    model = Detector.load(run.folder, precision="float32").network.model
    assert run.record["hardware"]["precision"] == "bfloat16"
    assert {layer.compute_dtype for layer in model.layers} == {"float32"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sequential(layers.Dense(3)), "between 0 and 1"),
        (lambda: sequential(layers.Dense(4, "sigmoid")), "has 3 classes"),
        (lambda: sequential(layers.Lambda(lambda x: x), layers.Dense(3, "sigmoid")), "register_keras"),
        (lambda: sequential(Unregistered(), layers.Dense(3, "sigmoid")), "'Unregistered' is neither"),
        (lambda: sequential(layers.Conv1D(3, 2, activation="sigmoid")), "does not divide"),
        (lambda: keras.Sequential([layers.Dense(3, "sigmoid")]), "keras.Input"),
        (lambda: keras.Sequential([keras.Input((None, 8)), layers.Dense(3, "sigmoid")]), "frames, bands"),
        (lambda: keras.Sequential([keras.Input((16, 9)), layers.Dense(3, "sigmoid")]), "takes 9 bands"),
    ],
)
def test_a_model_that_could_not_be_used_is_refused_before_it_trains(make, message, tmp_path):
    with pytest.raises(InputError, match=message):
        fitted(make(), out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"module": "os", "class_name": "function", "config": "system"}, "neither"),
        ({"module": "keras.utils", "class_name": "get_file"}, "neither"),
        (
            {"module": "keras.config", "class_name": "function", "config": "enable_unsafe_deserialization"},
            "neither",
        ),
        ({"module": "keras.layers", "class_name": "Lambda"}, "neither"),
        ({"module": "keras.layers", "class_name": "TFSMLayer"}, "neither"),
        ({"module": "keras.layers", "class_name": "StringLookup"}, "neither"),
        ({"module": "this", "class_name": "Dense", "registered_name": "reader>Doubling"}, "neither"),
        ({"module": "keras.layers", "class_name": "Dense", "config": {"units": 10**9}}, "cannot be loaded"),
    ],
)
def test_a_strangers_architecture_runs_no_code_and_spends_no_memory(own_run, tmp_path, changes, message):
    own_run.detector.save(tmp_path)
    settings = json.loads((tmp_path / "detector.json").read_text())
    (layer,) = (
        one for one in settings["architecture"]["config"]["layers"] if one["class_name"] == "Doubling"
    )
    layer |= {"registered_name": None} | changes
    (tmp_path / "detector.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match=message):
        Detector.load(tmp_path)
    assert mine(3).predict_on_batch(np.zeros((1, FRAMES, 8)))["clip"].shape == (
        1,
        3,
    )  # nothing is left pending
