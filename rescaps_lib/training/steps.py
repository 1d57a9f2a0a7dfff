"""Gradient steps, written out for each back end. ``fit`` would hide them and be slower."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from rescaps_lib.errors import choose
from rescaps_lib.hardware import gpus
from rescaps_lib.layers.fast_paths import Tensor
from rescaps_lib.network import compile_function
from rescaps_lib.recipes import Recipe
from rescaps_lib.training.examples import Examples
from rescaps_lib.training.losses import batch_loss

OPTIMIZERS = {
    "adam": keras.optimizers.Adam,
    "adadelta": partial(keras.optimizers.Adadelta, rho=0.95, epsilon=1e-6),
}


class Stepper:
    """Trains a model on examples that stay on the device."""

    def __init__(self, model: keras.Model, recipe: Recipe, examples: Examples) -> None:
        self.model, self.recipe = model, recipe
        self.optimizer = plain = choose("optimizer", recipe.optimizer, OPTIMIZERS)(recipe.learning_rate)
        if any(layer.compute_dtype == "float16" for layer in model.layers):
            self.optimizer = keras.optimizers.LossScaleOptimizer(plain)  # or small gradients vanish
        self.optimizer.build(model.trainable_variables)
        # What resuming needs, in any precision: weights, dropout's random state and the optimiser's moments.
        self.state = [*model.trainable_variables, *model.non_trainable_variables, *plain.variables]
        self.examples = Examples(*map(ops.convert_to_tensor, examples))
        self._run = self._on_jax() if keras.backend.backend() == "jax" else self._on_tensorflow()

    def run(self, batches: NDArray[np.int32], learning_rate: float) -> Iterator[float]:
        """Take a step for each row of example numbers, and yield its loss."""
        self.optimizer.learning_rate = learning_rate
        return self._run(batches)

    def _loss(self, examples: Examples, rows: Tensor) -> Tensor:
        log_mels, *targets = (ops.take(field, rows, axis=0) for field in examples)
        return batch_loss(self.recipe.loss, self.model(log_mels, training=True), *targets)

    def _on_tensorflow(self) -> Callable[[NDArray[np.int32]], Iterator[float]]:
        import tensorflow as tf

        @compile_function
        def step(examples: Examples, rows: Tensor) -> Tensor:
            with tf.GradientTape() as tape:
                loss = self._loss(examples, rows)
                scaled = self.optimizer.scale_loss(loss)
            weights = self.model.trainable_variables
            self.optimizer.apply(tape.gradient(scaled, weights), weights)
            return loss

        def run(batches: NDArray[np.int32]) -> Iterator[float]:
            for some in _in_groups(batches):
                yield from map(float, [step(self.examples, rows) for rows in some])

        return run

    def _on_jax(self) -> Callable[[NDArray[np.int32]], Iterator[float]]:
        import jax

        weights = self.model.trainable_variables
        variables = [*weights, *self.model.non_trainable_variables, *self.optimizer.variables]

        def loss_and_state(trained: list[Tensor], others: list[Tensor], *batch: Any) -> tuple[Tensor, Any]:
            with keras.StatelessScope(list(zip(variables, trained + others, strict=True))) as scope:
                loss = self._loss(*batch)
                scaled = self.optimizer.scale_loss(loss)
            return scaled, (loss, [scope.get_current_value(v) for v in self.model.non_trainable_variables])

        @partial(jax.jit, donate_argnums=0)
        def step(state: list[Tensor], examples: Examples, rows: Tensor) -> tuple[list[Tensor], Tensor]:
            trained, others = state[: len(weights)], state[len(weights) :]
            gradients, (loss, untrained) = jax.grad(loss_and_state, has_aux=True)(
                trained, others, examples, rows
            )
            trained, moments = self.optimizer.stateless_apply(others[len(untrained) :], gradients, trained)
            return [*trained, *untrained, *moments], loss

        def run(batches: NDArray[np.int32]) -> Iterator[float]:
            state = jax.device_put([variable.numpy() for variable in variables])
            for some in _in_groups(batches):
                losses = []
                for rows in some:
                    state, loss = step(state, self.examples, rows)
                    losses.append(loss)
                yield from map(float, jax.device_get(losses))
            for variable, value in zip(variables, state, strict=True):
                variable.assign(value)

        return run


def _in_groups(batches: NDArray[np.int32]) -> list[NDArray[np.int32]]:
    """Reading a loss waits for the device, so a GPU is handed many steps before any is read."""
    size = 100 if gpus() else 1
    return [batches[first : first + size] for first in range(0, len(batches), size)]
