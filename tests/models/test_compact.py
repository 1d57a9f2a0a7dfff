import numpy as np

from rescaps_lib import build_model
from rescaps_lib.models.anatomy import layer_table
from rescaps_lib.models.compact import above_background


def test_the_background_is_the_mean_of_the_quieter_frames():
    log_mels = np.array([1, 3, 20, 2], np.float32).reshape(1, 4, 1)
    assert np.allclose(above_background(log_mels), log_mels - 2, atol=1e-5)


def test_a_relative_model_is_deaf_to_a_fixed_filter():
    model = build_model("compact", 3, frames=40, relative=True, recurrent=False, precision="float32")
    rng = np.random.default_rng(0)
    log_mels, colouring = rng.normal(size=(1, 40, 64)), rng.normal(size=64)
    assert np.allclose(model(log_mels)["frames"], model(log_mels + colouring)["frames"], atol=1e-4)


def test_it_costs_under_a_twentieth_of_rescapsnet():
    assert layer_table(build_model("compact", 10))["flops"].sum() < 3.7e9 / 20
