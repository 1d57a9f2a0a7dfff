"""What happens around each epoch of ``fit``: validation, a checkpoint, and a line of progress."""

import time
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from rescaps_lib.datasets.base import Split, Supervision
from rescaps_lib.detector import Detector
from rescaps_lib.detector.network import Network
from rescaps_lib.recipes import Recipe
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.progress import inform, with_bar
from rescaps_lib.training.checkpoints import Checkpoint, training_state
from rescaps_lib.training.validation import validate

AfterEpoch = Callable[[int, Detector], None]
Logs = dict[str, Any]


class Validation(keras.callbacks.Callback):
    """Adds the validation split's scores, and the seconds of training, to each epoch's logs."""

    def __init__(
        self, detector: Detector, split: Split, recipe: Recipe, labels: Supervision, then: AfterEpoch | None
    ) -> None:
        super().__init__()
        self.detector, self.split, self.recipe, self.labels, self.then = detector, split, recipe, labels, then

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self.started = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        seconds, weights = time.perf_counter() - self.started, self.model.get_weights()
        if not all(np.isfinite(array).all() for array in (logs["loss"], *weights)):
            raise InputError(
                f"Training diverged in epoch {epoch + 1}: the loss or a weight is not a number. "
                "Try a lower learning rate, or float32, in a new folder."
            )
        detector, columns = validate(self.detector, self.split, self.recipe, self.labels)
        logs |= columns | {
            "examples": self.params["steps"] * self.recipe.batch_size,
            "train_seconds": seconds,
        }
        if self.then:
            copy = keras.models.clone_model(self.model)  # which the next epoch leaves alone
            copy.set_weights(weights)
            self.then(epoch + 1, replace(detector, network=Network(copy)))


class Checkpointing(keras.callbacks.Callback):
    """Saves each finished epoch, and stops the training when the recipe's patience runs out."""

    def __init__(self, done: Checkpoint, recipe: Recipe, folder: Path) -> None:
        super().__init__()
        self.done, self.recipe, self.folder = done, recipe, folder

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        row = {"epoch": epoch + 1, "learning_rate": logs["learning_rate"], "loss": logs["loss"]}
        row |= {name: logs[name] for name in logs if name.startswith(("validation_", "examples", "train_"))}
        state = [np.array(variable.numpy()) for variable in training_state(self.model)]
        self.done.add(row, state, self.model.get_weights(), keep=self.recipe.members, last=self.recipe.cosine)
        self.done.save(self.folder)
        self.model.stop_training |= self.done.has_stalled(self.recipe.patience)


class Progress(keras.callbacks.Callback):
    """A bar during each epoch, and a line after it."""

    SHOWN = (("tagging F", "tagging_f"), ("segment F", "segment_f"), ("ER", "segment_er"))
    bar: Generator[int] | None = None

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self.title = f"Epoch {epoch + 1}/{self.params['epochs']}"
        self.bar = with_bar(range(self.params["steps"]), self.params["steps"], self.title)

    def on_train_batch_begin(self, batch: int, logs: Logs) -> None:  # at its end, a GPU would have to wait
        next(self.bar or iter(()), None)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.close()
        scores = ((name, logs.get(f"validation_{column}")) for name, column in self.SHOWN)
        summary = ", ".join(f"{name} {value:.2f}" for name, value in scores if value is not None)
        inform(f"{self.title}: loss {logs['loss']:.3f}; validation {summary}; {logs['train_seconds']:.0f} s")

    def close(self) -> None:
        if self.bar:
            self.bar.close()
