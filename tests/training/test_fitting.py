from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import keras
import numpy as np
import pytest

from rescaps_lib import InputError
from rescaps_lib.layers import ClipPooling, cram_block
from rescaps_lib.models import build_model
from rescaps_lib.models.parts import as_image, computing_in, flatten_frames, sigmoid_head
from rescaps_lib.recipes import Augmentation, Recipe
from rescaps_lib.training import Batches, compile_by, fit
from tests import oracle
from tests.toy import FRAMES, toy_dataset

DATA = toy_dataset()


def logistic_regression():
    log_mels = keras.Input((FRAMES, 8))
    return keras.Model(log_mels, sigmoid_head(log_mels, 3, "softmax"))


def moves(model, recipe):
    """How far a recipe moves each trainable weight."""
    before = [weight.numpy() for weight in model.trainable_weights]
    compile_by(recipe, model)
    fit(model, Batches(DATA, model, recipe=recipe), [])
    return [weight.numpy() - old for weight, old in zip(model.trainable_weights, before, strict=True)]


def adam(gradient, first, second, step):
    first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
    return first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step)), first, second


def adadelta(gradient, gradients, moves, step):
    gradients = 0.95 * gradients + 0.05 * gradient**2
    move = gradient * np.sqrt((moves + 1e-6) / (gradients + 1e-6))
    return move, gradients, 0.95 * moves + 0.05 * move**2


@pytest.mark.parametrize(
    ("update", "cosine", "rates"), [(adam, False, (0.5, 0.1)), (adadelta, True, (0.5, 0.25))]
)
def test_steps_follow_the_optimisers_equations_at_each_epochs_rate(update, cosine, rates, xla):
    keras.utils.set_random_seed(0)
    model = logistic_regression()
    recipe = Recipe(epochs=2, batch_size=48, learning_rate=0.5, decay=0.2, decay_every=1, cosine=cosine)
    recipe = replace(recipe, optimizer=update.__name__)
    weights, moments, step = np.vstack(model.get_weights()).astype(float), (0, 0), 0
    batches = Batches(DATA, model, recipe=recipe)
    for epoch, rate in enumerate(rates, start=1):
        batches.start_epoch(epoch)
        for log_mels, targets, _ in map(batches.__getitem__, range(2)):
            x, target = np.c_[log_mels.reshape(-1, 8), np.ones(48 * FRAMES)], targets["frames"].reshape(-1, 3)
            gradient = x.T @ (oracle.sigmoid(x @ weights) - target) / target.size
            move, *moments = update(gradient, *moments, step := step + 1)
            weights -= rate * move
    moves(model, recipe)
    np.testing.assert_allclose(np.vstack(model.get_weights()), weights, rtol=1e-3, atol=2e-3)


def test_fit_ends_with_the_very_weights_of_a_plain_fit():
    recipe = Recipe(epochs=3, batch_size=16, decay=1.0, augmentation=Augmentation())

    def weights_after(training):
        keras.utils.set_random_seed(0)
        model = logistic_regression()
        compile_by(recipe, model)
        training(model, Batches(DATA, model, recipe=recipe))
        return np.vstack(model.get_weights())

    def plainly(model, batches):
        start = keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: batches.start_epoch(epoch + 1))
        model.fit(batches, epochs=3, callbacks=[start], shuffle=False, verbose=0)

    np.testing.assert_array_equal(weights_after(partial(fit, callbacks=[])), weights_after(plainly))


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="only TensorFlow has the thread")
def test_fit_starts_no_autotuning_thread_for_an_epoch_to_wait_for():
    model = logistic_regression()
    model.fit = Mock()
    fit(model, Batches(DATA, model), [])
    assert model.fit.call_args.args[0].options().autotune.enabled is False


ONE_STEP = Recipe(epochs=1, batch_size=96, optimizer="adadelta", learning_rate=1.0)


def test_a_float16_step_scales_the_loss_and_goes_where_a_float32_step_goes():
    def step(precision):
        keras.utils.set_random_seed(0)
        model = build_model("mlp", 3, frames=FRAMES, bands=8, precision=precision)
        return moves(model, ONE_STEP)[0], float(model.optimizer.scale_loss(1.0))

    (move, scale), (true_move, true_scale) = step("float16"), step("float32")
    assert scale > 1000 and true_scale == 1
    assert np.linalg.norm(move - true_move) < 0.05 * np.linalg.norm(true_move)


def test_a_bfloat16_step_moves_every_weight_as_a_float32_step_does(xla):
    def step(precision):
        keras.utils.set_random_seed(0)
        log_mels = keras.Input((FRAMES, 8))
        with computing_in(precision):
            maps = cram_block(as_image(log_mels), 16, dropout=0.2)
        return moves(keras.Model(log_mels, sigmoid_head(flatten_frames(maps), 3, "softmax")), ONE_STEP)

    for move, true_move in zip(step("bfloat16"), step("float32"), strict=True):
        assert np.linalg.norm(move - true_move) < 0.25 * np.linalg.norm(true_move)


def test_a_batch_depends_on_the_seed_the_epoch_and_the_step_alone():
    def batch(seed, epoch, *steps):
        batches = Batches(DATA, logistic_regression(), recipe=Recipe(augmentation=Augmentation()), seed=seed)
        batches.start_epoch(epoch)
        return [batches[step][0] for step in steps][-1].tobytes()

    assert batch(0, 2, 0, 2, 1) == batch(0, 2, 1)
    assert len({batch(0, 2, 1), batch(1, 2, 1), batch(0, 3, 1), batch(0, 2, 0)}) == 4


def test_validation_batches_hold_each_window_once_scaled_as_the_training_windows_are():
    batches = Batches(DATA, logistic_regression(), "validation", recipe=Recipe(batch_size=6))
    found = np.concatenate([batches[step][0] for step in range(len(batches))])
    train = DATA.train.features.astype(float)
    expected = (DATA.validation.features - train.mean(axis=(0, 1))) / train.std(axis=(0, 1))
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("output", ["frames", "clip", "both"])
def test_a_plain_fit_learns_from_the_batches(output):
    keras.utils.set_random_seed(0)
    layers = [
        keras.Input((FRAMES, 8)),
        keras.layers.Dense(3, "sigmoid"),
        *[ClipPooling("max")] * (output == "clip"),
    ]
    model = logistic_regression() if output == "both" else keras.Sequential(layers)
    model.compile(keras.optimizers.Adam(0.1), "binary_crossentropy")
    settings = {"recipe": Recipe(batch_size=8), "labels": "weak" if output == "clip" else "strong"}
    train, validation = (Batches(DATA, model, split, **settings) for split in ("train", "validation"))
    losses = model.fit(train, validation_data=validation, epochs=5, verbose=0).history["val_loss"]
    assert losses[-1] < min(0.3, losses[0])


def test_tags_cannot_train_a_model_that_has_no_clip_scores():
    model = keras.Sequential([keras.Input((FRAMES, 8)), keras.layers.Dense(3, "sigmoid")])
    with pytest.raises(InputError, match="needs clip scores"):
        Batches(DATA, model, labels="weak")
