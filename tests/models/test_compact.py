import numpy as np

from rescaps_lib import build_model
from rescaps_lib.models.anatomy import layer_table


def test_a_relative_model_is_deaf_to_a_fixed_filter():
    model = build_model("compact", 3, frames=40, relative=True, recurrent=False, precision="float32")
    rng = np.random.default_rng(0)
    log_mels, colouring = rng.normal(size=(1, 40, 64)), rng.normal(size=64)
    assert np.allclose(model(log_mels)["frames"], model(log_mels + colouring)["frames"], atol=1e-4)


def test_it_costs_under_a_twentieth_of_rescapsnet():
    assert layer_table(build_model("compact", 10))["flops"].sum() < 3.7e9 / 20
