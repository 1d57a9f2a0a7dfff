"""A recipe as one call of ``compile`` and one of ``fit``."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
from keras.optimizers import schedules

from rescaps_lib.recipes import Recipe
from rescaps_lib.support.errors import choose
from rescaps_lib.training.batches import Batches
from rescaps_lib.training.losses import LOSSES

OPTIMIZERS = {
    "adam": keras.optimizers.Adam,
    "adadelta": partial(keras.optimizers.Adadelta, rho=0.95, epsilon=1e-6),
}


def rate_schedule(recipe: Recipe) -> Callable[[int], float]:
    """The learning rate in each epoch, counted from 0 as Keras counts them."""
    first = float(recipe.learning_rate)  # a schedule computes in the type of its first rate
    if recipe.cosine:
        schedule = schedules.CosineDecay(first, recipe.epochs)
    else:
        schedule = schedules.ExponentialDecay(first, recipe.decay_every, recipe.decay, True)
    return lambda epoch: float(schedule(epoch))


def compile_by(recipe: Recipe, model: keras.Model) -> None:
    """Give a model the recipe's optimiser, and its loss on each output."""
    model.compile(
        optimizer=choose("optimizer", recipe.optimizer, OPTIMIZERS)(float(recipe.learning_rate)),
        loss=dict.fromkeys(model.output, choose("loss", recipe.loss, LOSSES)),
    )
    model.optimizer.build(model.trainable_variables)


def fit(
    model: keras.Model, batches: Batches, callbacks: Sequence[keras.callbacks.Callback], finished: int = 0
) -> None:
    """Train a compiled model through those epochs of the batches' recipe that are not ``finished`` yet."""
    model.fit(
        _without_autotuning(batches) if keras.backend.backend() == "tensorflow" else batches,
        initial_epoch=finished,
        epochs=batches.recipe.epochs,
        callbacks=[
            keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: batches.start_epoch(epoch + 1)),
            keras.callbacks.LearningRateScheduler(rate_schedule(batches.recipe)),
            *callbacks,
        ],
        shuffle=False,  # the batches are drawn at random already
        verbose=0,
    )


def _without_autotuning(batches: Batches) -> Any:
    """The batches as a ``tf.data.Dataset`` that reads a fixed number ahead.

    Keras would let TensorFlow tune that number, in a thread that naps for up to a minute. On a busy
    machine the thread often misses the signal to stop, and the next epoch waits until it wakes.
    """
    import tensorflow as tf

    options = tf.data.Options()
    options.autotune.enabled = False
    signature = tf.nest.map_structure(lambda x: tf.TensorSpec((None, *x.shape[1:]), x.dtype), batches[0])
    steps = range(len(batches))
    dataset = tf.data.Dataset.from_generator(lambda: (batches[i] for i in steps), output_signature=signature)
    dataset = dataset.apply(tf.data.experimental.assert_cardinality(len(steps)))
    return dataset.prefetch(4).with_options(options)
