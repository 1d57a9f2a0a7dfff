import keras
import numpy as np
import pytest

from rescaps_lib.layers import BatchNorm, Dropout, cram_block
from rescaps_lib.models import build_model
from rescaps_lib.models.parts import as_image, computing_in, flatten_frames, sigmoid_head
from rescaps_lib.recipes import Recipe
from rescaps_lib.support.hardware import gpus
from rescaps_lib.training.examples import Examples
from rescaps_lib.training.steps import Stepper
from tests import oracle

X = np.random.default_rng(0).normal(size=(6, 8, 4)).astype(np.float16)
ACTIVE = X[..., :2] > 0.5
EXAMPLES = Examples(X, ACTIVE.any(axis=1), ACTIVE, np.ones(6, bool))
BATCHES = np.array([[0, 1, 2], [5, 3, 3]], np.int32)


def logistic_regression(*first):
    x = log_mels = keras.Input((8, 4))
    for layer in first:
        x = layer(x)
    return keras.Model(log_mels, sigmoid_head(x, 2, "softmax"))


def adam(gradient, first, second, step):
    first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
    return first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step)), first, second


def adadelta(gradient, gradients, moves, step):
    gradients = 0.95 * gradients + 0.05 * gradient**2
    move = gradient * np.sqrt((moves + 1e-6) / (gradients + 1e-6))
    return move, gradients, 0.95 * moves + 0.05 * move**2


@pytest.mark.parametrize("update", [adam, adadelta])
def test_steps_follow_the_optimisers_equations_at_each_epochs_rate(update, either_path):
    keras.utils.set_random_seed(0)
    model = logistic_regression()
    weights, moments, step = np.vstack(model.get_weights()).astype(float), (0, 0), 0
    stepper = Stepper(model, Recipe(optimizer=update.__name__), EXAMPLES)
    for rate in (0.5, 0.1):
        for rows, loss in zip(BATCHES, stepper.run(BATCHES, rate), strict=True):
            x, target = np.c_[X[rows].reshape(-1, 4), np.ones(24)], ACTIVE[rows].reshape(-1, 2)
            score = oracle.sigmoid(x @ weights)
            assert loss == pytest.approx(oracle.crossentropy(target, score).mean(), rel=1e-3)
            move, *moments = update(x.T @ (score - target) / target.size, *moments, step := step + 1)
            weights -= rate * move
    np.testing.assert_allclose(np.vstack(model.get_weights()), weights, rtol=1e-3, atol=3e-4)


def test_the_state_is_all_that_a_next_epoch_depends_on(either_path):
    first, second = (
        Stepper(logistic_regression(BatchNorm(), Dropout(0.5)), Recipe(), EXAMPLES) for _ in "12"
    )
    standing_still = list(first.run(BATCHES[[0, 0]], 0.0))
    assert standing_still[0] != standing_still[1]  # each step has new masks
    assert first.model.get_weights()[2].any()  # and moves the running mean
    for source, target in zip(first.state, second.state, strict=True):
        target.assign(source.numpy())
    assert list(first.run(BATCHES, 0.1)) == list(second.run(BATCHES, 0.1))
    assert all(map(np.array_equal, first.model.get_weights(), second.model.get_weights()))


def test_a_float16_step_scales_the_loss_and_goes_where_a_float32_step_goes():
    def step(precision):
        keras.utils.set_random_seed(0)
        model = build_model("mlp", 2, frames=8, bands=4, precision=precision)
        before = model.get_weights()[0]
        stepper = Stepper(model, Recipe(optimizer="adadelta"), EXAMPLES)
        (loss,) = stepper.run(BATCHES[:1], 0.5)
        return stepper.optimizer, loss, model.get_weights()[0] - before

    (scaler, loss, move), (plain, true_loss, true_move) = step("float16"), step("float32")
    assert float(scaler.scale_loss(1.0)) > 1000 and float(plain.scale_loss(1.0)) == 1
    assert loss == pytest.approx(true_loss, rel=0.01)
    assert np.linalg.norm(move - true_move) < 0.05 * np.linalg.norm(true_move)


@pytest.mark.skipif(bool(gpus()), reason="a GPU takes a copy")
def test_on_a_cpu_the_examples_are_not_copied():
    stepper = Stepper(logistic_regression(), Recipe(), EXAMPLES)
    assert np.shares_memory(stepper.examples.log_mels, X)


def test_a_bfloat16_step_moves_every_weight_as_a_float32_step_does(either_path):
    x = np.random.default_rng(0).normal(size=(4, 64, 32)).astype(np.float16)
    active = x[:, ::2, :2] > 0.5

    def moves(precision):
        keras.utils.set_random_seed(0)
        log_mels = keras.Input(x.shape[1:])
        with computing_in(precision):
            maps = cram_block(as_image(log_mels), 16, dropout=0.2)
        model = keras.Model(log_mels, sigmoid_head(flatten_frames(maps), 2, "softmax"))
        before = [weight.numpy() for weight in model.trainable_weights]
        examples = Examples(x, active.any(axis=1), active, np.ones(4, bool))
        list(Stepper(model, Recipe(optimizer="adadelta"), examples).run(np.arange(4)[None], 1.0))
        return [weight.numpy() - old for weight, old in zip(model.trainable_weights, before, strict=True)]

    for move, true_move in zip(moves("bfloat16"), moves("float32"), strict=True):
        assert np.linalg.norm(move - true_move) < 0.25 * np.linalg.norm(true_move)
