"""What earlier releases stored. Never rewrite those files.

From 0.2.1: a tiny ResCapsnet after two epochs, and after the third. From 0.3.0: a reader's own model.
"""

import shutil
from dataclasses import asdict

import keras
import numpy as np
import pandas as pd
import pytest

from rescaps_lib import Detector, train
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.records import Run, read_identity
from tests.toy import RECIPE, RUN_V1, toy_dataset

FINISHED, UNFINISHED = RUN_V1.with_name("rescapsnet-v1"), RUN_V1.with_name("unfinished-v1")
SCORES = Scores.load(FINISHED / "test_scores.npz")


def test_a_detector_with_a_bigru_gives_the_same_scores_before_and_after_it_is_saved_again(tmp_path):
    detector = Detector.load(FINISHED, precision="float32")
    detector.save(tmp_path)
    for each in (detector, Detector.load(tmp_path, precision="float32")):
        np.testing.assert_allclose(each.score_split(toy_dataset().test).frames, SCORES.frames, atol=1e-5)


def test_a_run_of_version_2_has_every_setting_and_gives_the_same_scores(tmp_path):
    shutil.copytree(RUN_V1.with_name("own-model-v2"), tmp_path, dirs_exist_ok=True)
    run = Run.load(tmp_path)
    assert read_identity(tmp_path)["settings"].keys() >= asdict(RECIPE).keys() and len(run.history) == 3
    found = run.detector.score_split(toy_dataset().test)
    np.testing.assert_allclose(found.frames, run.scores("test").frames, atol=1e-5)


def test_a_keras_file_gives_the_scores_of_the_same_weights_in_a_detector():
    detector, model = (
        Detector.load(FINISHED, precision="float32"),
        keras.saving.load_model(FINISHED / "model.keras"),
    )
    x = detector.standardise(toy_dataset().test.features)
    found, expected = (each.predict_on_batch(x)["frames"] for each in (model, detector.network.model))
    np.testing.assert_allclose(found, expected, atol=0.01)  # the file's convolutions are in bfloat16


def test_an_unfinished_run_goes_on_as_it_would_have(tmp_path):
    shutil.copytree(UNFINISHED, tmp_path, dirs_exist_ok=True)
    settings = {
        "options": {"frames": 16, "filters": 4, "units": 2},
        "precision": "float32",
        "progress": False,
    }
    run = train("rescapsnet", toy_dataset(), out=tmp_path, recipe=RECIPE, **settings)
    assert run.history["loss"].tolist() == pytest.approx(
        pd.read_csv(FINISHED / "history.csv")["loss"], rel=1e-3
    )
    np.testing.assert_allclose(run.scores("test").frames, SCORES.frames, atol=1e-3)
