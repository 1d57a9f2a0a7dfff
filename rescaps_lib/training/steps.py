"""Gradient steps, written out for each back end. ``fit`` would hide them and be slower."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from rescaps_lib.detector.network import Weights, compile_function
from rescaps_lib.layers.fast_paths import Tensor
from rescaps_lib.recipes import Recipe
from rescaps_lib.support.errors import choose
from rescaps_lib.support.hardware import gpus
from rescaps_lib.training.examples import Examples
from rescaps_lib.training.losses import batch_loss

Rows = NDArray[np.int32]
Fetch = Callable[[Rows], Examples]
Transform = Callable[[Examples, np.random.Generator], Examples]
OPTIMIZERS = {
    "adam": keras.optimizers.Adam,
    "adadelta": partial(keras.optimizers.Adadelta, rho=0.95, epsilon=1e-6),
}


class Stepper:
    """Trains a model. With a GPU the examples stay on it, unless ``transform`` has to change each batch."""

    def __init__(
        self, model: keras.Model, recipe: Recipe, examples: Examples, transform: Transform | None = None
    ) -> None:
        self.model, self.recipe, self.transform = model, recipe, transform
        self.optimizer = plain = choose("optimizer", recipe.optimizer, OPTIMIZERS)(recipe.learning_rate)
        if any(layer.compute_dtype == "float16" for layer in model.layers):
            self.optimizer = keras.optimizers.LossScaleOptimizer(plain)  # or small gradients vanish
        self.optimizer.build(model.trainable_variables)
        # What resuming needs, in any precision: weights, dropout's random state and the optimiser's moments.
        self.state = [*model.trainable_variables, *model.non_trainable_variables, *plain.variables]
        self._on_card = bool(gpus()) and not transform
        self.examples = Examples(*map(ops.convert_to_tensor, examples)) if self._on_card else examples
        self._take = compile_function(_take)
        self._run = self._on_jax() if keras.backend.backend() == "jax" else self._on_tensorflow()

    def run(self, batches: Rows, learning_rate: float, seed: int = 0) -> Iterator[float]:
        """Take a step for each row of example numbers, and yield its loss."""
        self.optimizer.learning_rate = learning_rate
        return self._run(batches, partial(self._fetch, np.random.default_rng(seed)))

    def snapshot(self) -> tuple[list[NDArray[Any]], Weights]:
        """Copies of ``state``, and of the model's weights among them."""
        values = [ops.convert_to_tensor(variable.value) for variable in self.state]
        if keras.backend.backend() == "jax":
            import jax

            values = jax.device_get(values)  # all at once, where one at a time would wait for each
        copies = {
            id(variable): np.asarray(value).copy() for variable, value in zip(self.state, values, strict=True)
        }
        return list(copies.values()), [copies[id(weight)] for weight in self.model.weights]

    def _fetch(self, rng: np.random.Generator, rows: Rows) -> Examples:
        """One batch of examples, or a stack of batches."""
        if self._on_card:
            return self._take(self.examples, rows)
        if rows.ndim > 1:
            return Examples(*map(np.stack, zip(*(self._fetch(rng, row) for row in rows), strict=True)))
        batch = Examples._make(field[rows] for field in self.examples)
        return self.transform(batch, rng) if self.transform else batch

    def _loss(self, batch: Examples) -> Tensor:
        outputs = self.model(batch.log_mels, training=True)
        return batch_loss(self.recipe.loss, outputs, batch.tags, batch.frames, batch.strong)

    def _on_tensorflow(self) -> Callable[[Rows, Fetch], Iterator[float]]:
        import tensorflow as tf

        @compile_function
        def step(batch: Examples) -> Tensor:
            with tf.GradientTape() as tape:
                loss = self._loss(batch)
                scaled = self.optimizer.scale_loss(loss)
            weights = self.model.trainable_variables
            self.optimizer.apply(tape.gradient(scaled, weights), weights)
            return loss

        def run(batches: Rows, fetch: Fetch) -> Iterator[float]:
            for first in range(0, len(batches), size := _steps_a_call()):
                yield from map(float, [step(fetch(rows)) for rows in batches[first : first + size]])

        return run

    def _on_jax(self) -> Callable[[Rows, Fetch], Iterator[float]]:
        import jax

        weights, statistics = self.model.trainable_variables, self.model.non_trainable_variables
        groups = (weights, statistics, self.optimizer.variables)
        variables, size = keras.tree.flatten(groups), _steps_a_call()

        def loss_and_statistics(trained: Any, others: Any, batch: Examples) -> tuple[Tensor, Any]:
            values = keras.tree.flatten([trained, others])
            with keras.StatelessScope(list(zip(variables, values, strict=True))) as scope:
                loss = self._loss(batch)
                scaled = self.optimizer.scale_loss(loss)
            return scaled, (loss, [scope.get_current_value(variable) for variable in statistics])

        @jax.jit
        def steps(state: Any, batches: Examples, count: int) -> tuple[Any, Tensor]:
            def step(i: Tensor, carried: Any) -> Any:
                (trained, untrained, moments), losses = carried
                gradient = jax.grad(loss_and_statistics, has_aux=True)
                gradients, (loss, untrained) = gradient(trained, (untrained, moments), _take(batches, i))
                trained, moments = self.optimizer.stateless_apply(moments, gradients, trained)
                return (trained, untrained, moments), losses.at[i].set(loss)

            start = state, ops.zeros(size)
            # On a CPU, XLA's convolutions are many times slower inside a loop.
            return step(0, start) if size == 1 else jax.lax.fori_loop(0, count, step, start)

        def run(batches: Rows, fetch: Fetch) -> Iterator[float]:
            state = tuple([variable.value for variable in group] for group in groups)
            for first in range(0, len(batches), size):
                count = min(size, len(batches) - first)
                rows = np.resize(batches[first:], (size, batches.shape[1]))  # one shape, so one compilation
                state, losses = steps(state, fetch(rows), count)
                yield from np.asarray(losses)[:count].tolist()
            for variable, value in zip(variables, keras.tree.flatten(state), strict=True):
                variable.assign(value)

        return run


def _take(examples: Examples, rows: Tensor) -> Examples:
    return Examples(*(ops.take(field, rows, axis=0) for field in examples))


def _steps_a_call() -> int:
    """Reading a loss waits for the device, so a GPU takes many steps before any is read."""
    return 64 if gpus() else 1
