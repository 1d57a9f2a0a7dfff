"""The training loop."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from rescaps_lib.datasets.base import Split, Supervision
from rescaps_lib.detector import Detector
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.progress import inform, with_bar
from rescaps_lib.training.checkpoints import Checkpoint
from rescaps_lib.training.examples import draw_batches
from rescaps_lib.training.steps import Stepper
from rescaps_lib.training.validation import validate

AfterEpoch = Callable[[int, Detector], None]


def run_epochs(
    detector: Detector,
    stepper: Stepper,
    validation: Split,
    folder: Path,
    *,
    labels: Supervision,
    seed: int,
    progress: bool,
    after_epoch: AfterEpoch | None,
) -> Checkpoint:
    """Train from the folder's last finished epoch until the recipe says stop."""
    recipe, tags = stepper.recipe, np.asarray(stepper.examples.tags)
    done = Checkpoint.load(folder)
    if done.history:
        for variable, value in zip(stepper.state, done.state, strict=True):
            variable.assign(value)
        if progress:
            inform(f"Resuming after epoch {len(done.history)}.")

    for epoch in range(len(done.history) + 1, recipe.epochs + 1):
        if recipe.patience and done.best and epoch - next(iter(done.best)) > recipe.patience:
            break
        started, title = time.perf_counter(), f"Epoch {epoch}/{recipe.epochs}"
        # An epoch's draws depend on nothing before it, which is what makes resuming exact.
        rng = np.random.default_rng([seed, epoch])
        batches = draw_batches(tags, recipe, rng)
        losses = stepper.run(batches, recipe.rate_in(epoch), int(rng.integers(2**63)))
        loss = float(np.mean(list(with_bar(losses, len(batches), title) if progress else losses)))
        seconds = time.perf_counter() - started
        state, weights = stepper.snapshot()
        if not (np.isfinite(loss) and all(np.isfinite(array).all() for array in weights)):
            raise InputError(
                f"Training diverged in epoch {epoch}: the loss or a weight is not a number. "
                "Try a lower learning rate, or float32, in a new folder."
            )

        current = replace(detector, members=(weights,))
        row = {"epoch": epoch, "learning_rate": recipe.rate_in(epoch), "loss": loss}
        row |= validate(current, validation, recipe, labels)
        row |= {"examples": batches.size, "train_seconds": seconds}
        if after_epoch:
            after_epoch(epoch, current)
        done.add(row, state, weights, keep=recipe.members, last=recipe.cosine)
        done.save(folder)
        if progress:
            inform(f"{title}: loss {loss:.3f}; validation {_summary(row)}; {seconds:.0f} s")
    return done


def _summary(row: dict[str, float]) -> str:
    names = {
        "validation_tagging_f": "tagging F",
        "validation_segment_f": "segment F",
        "validation_segment_er": "ER",
    }
    return ", ".join(f"{name} {row[column]:.2f}" for column, name in names.items() if column in row)
