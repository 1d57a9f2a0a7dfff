"""Models as Colab's T4 runs them: under XLA, in float16, with loss scaling."""

import os
from dataclasses import replace

import keras
import numpy as np
import pytest

from rescaps_lib.detector.network import Network
from rescaps_lib.models import MODELS
from rescaps_lib.recipes import RECIPES
from rescaps_lib.training import Batches, compile_by, fit
from tests.models.test_models import small
from tests.toy import toy_dataset, toy_split

# Each takes half a minute to compile. ``.ci/colab`` tries them all, with Colab's versions.
NAMES = list(MODELS) if os.environ.get("EVERY_MODEL") else ["rescapsnet", "capsnet"]


@pytest.mark.parametrize("xla", ["as for a GPU"], indirect=True)
@pytest.mark.parametrize("name", NAMES)
def test_a_model_takes_a_step_and_predicts(name, xla):
    keras.utils.set_random_seed(0)
    data = replace(toy_dataset(bands=40), train=toy_split("train", 4, bands=40))
    model = small(name, precision="float16")
    # The first steps may overflow, and are then skipped while the loss's scale comes down.
    recipe = replace(RECIPES[name], epochs=1, batch_size=4, fewest_steps=8)
    before = [weight.numpy() for weight in model.trainable_weights]
    compile_by(recipe, model)
    fit(model, Batches(data, model, recipe=recipe), [])

    assert model.jit_compile and np.isfinite(model.history.history["loss"]).all()
    has_float16 = any(layer.compute_dtype == "float16" for layer in model.layers)
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer) == has_float16
    assert not np.array_equal(before[0], model.trainable_weights[0])
    frames, clips = Network(model)(data.train.features)
    assert clips.shape == (4, 3) and np.all((frames >= 0) & (frames <= 1))
