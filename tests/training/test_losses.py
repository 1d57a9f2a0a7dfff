import keras
import numpy as np
import pytest
from keras import ops

from rescaps_lib.recipes import Recipe
from rescaps_lib.training import Examples, compile_by, targets_and_weights
from rescaps_lib.training.losses import LOSSES
from tests import oracle
from tests.gradients import assert_matches, normal

ORACLES = {"crossentropy": oracle.crossentropy, "margin": oracle.margin_loss}
FRAMES, CLIP, BACKGROUND = map(oracle.sigmoid, normal((4, 5, 3), (4, 3), (4, 5, 1), scale=2))
ACTIVE = np.random.default_rng(0).random((4, 5, 3)) < 0.2
TAGS, STRONG = ACTIVE.any(axis=1), np.array([True, False, False, True])


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("has_background", [False, True])
def test_a_mixed_batch_is_judged_by_frames_where_times_are_known(name, has_background):
    scores = {"frames": FRAMES, "clip": CLIP} | ({"background": BACKGROUND} if has_background else {})
    inputs = {output: keras.Input(array.shape[1:], name=output) for output, array in scores.items()}
    model = keras.Model(inputs, {output: keras.layers.Identity()(x) for output, x in inputs.items()})
    compile_by(Recipe(loss=name), model)
    found = model.test_on_batch(scores, *targets_and_weights(Examples(None, TAGS, ACTIVE, STRONG), scores))

    loss = ORACLES[name]
    by_frame = loss(ACTIVE, FRAMES) + has_background * loss(~ACTIVE.any(axis=2, keepdims=True), BACKGROUND)
    assert found[0] == pytest.approx(
        np.where(STRONG, by_frame.mean(axis=1), loss(TAGS, CLIP)).mean(), rel=1e-5
    )


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_follows_its_equation(name):
    assert_matches(
        lambda clip: LOSSES[name](TAGS.astype("f"), clip), lambda clip: ORACLES[name](TAGS, clip), CLIP
    )


def test_margin_loss_by_hand():
    loss = LOSSES["margin"](ops.array([1.0, 1, 0, 0]), ops.array([0.95, 0.5, 0.05, 0.5]))
    assert float(loss) == pytest.approx(0.4**2 + 0.5 * 0.4**2)


def test_a_certain_mistake_costs_a_finite_amount():
    assert 10 < float(LOSSES["crossentropy"](ops.array([1.0, 0]), ops.array([0.0, 1]))) < 20
