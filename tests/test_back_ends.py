"""What must hold on JAX too, and between the back ends."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from rescaps_lib import Detector, build_model
from rescaps_lib.detector.network import Network
from tests.gradients import normal, random_weights
from tests.toy import RUN_V1

pytestmark = pytest.mark.skipif(not find_spec("jax"), reason="needs the jax extra")
ON_JAX = [
    "tests/layers",
    "tests/models/test_equations.py::test_rescapsnet_in_training",
    "tests/features/test_whisper.py::test_files_are_encoded_side_by_side_and_only_once",
    "tests/training/test_losses.py",
    "tests/training/test_fitting.py",
    "tests/detector/test_network.py",
    "tests/training/test_migrations.py",
    "tests/training/test_own_models.py::test_a_readers_model_trains_and_is_saved_and_loaded_as_a_detector",
]
OPEN_BOTH = """
import sys, keras, numpy as np
import rescaps_lib.layers

folder = sys.argv[1]
assert keras.backend.backend() == "jax"
given = np.load(f"{folder}/given.npz")
found = keras.models.load_model(f"{folder}/model.keras").predict_on_batch(given["log_mels"])["frames"]
np.testing.assert_allclose(found, given["model"], atol=0.02)
detector = rescaps_lib.Detector.load(folder)
assert {layer.compute_dtype for layer in detector.network.model.layers} == {"float32"}
np.testing.assert_allclose(detector.score_audio(given["audio"], 16000).frames, given["detector"], atol=0.02)
"""


def python_on_jax(*arguments):
    jax = {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}  # compiling is most of the time
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | jax,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_layers_losses_and_steps_pass_their_tests_on_jax():
    python_on_jax("-m", "pytest", "-q", "-p", "no:cacheprovider", *ON_JAX)


def test_a_model_and_a_detector_saved_in_bfloat16_open_in_a_fresh_process_on_jax(tmp_path):
    options = {"frames": 32, "bands": 40, "filters": 4, "units": 3, "iterations": 2, "pooling": "linear"}
    model = build_model("rescapsnet", 6, precision="bfloat16", **options)
    model.set_weights(random_weights(model))
    parts = {"options": options, "network": Network(model)}
    detector = replace(Detector.load(RUN_V1), model="rescapsnet", **parts)
    detector.save(tmp_path)
    model.save(tmp_path / "model.keras")

    log_mels, audio = normal((1, 32, 40), (16_000,))
    (frames, _), scores = detector.network(log_mels), detector.score_audio(audio, 16_000)
    assert np.ptp(frames, axis=1).max() > 0.05 and np.ptp(scores.frames, axis=1).max() > 0.05
    np.savez(tmp_path / "given.npz", log_mels=log_mels, model=frames, audio=audio, detector=scores.frames)
    python_on_jax("-c", OPEN_BOTH, tmp_path)
