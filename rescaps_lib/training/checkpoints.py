"""The last finished epoch of an unfinished run."""

import io
import json
import warnings
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.detector.network import Weights
from rescaps_lib.detector.storage import from_version_1
from rescaps_lib.support.files import replacing
from rescaps_lib.support.formats import FORMAT_VERSION, check_version, read_arrays


@dataclass
class Checkpoint:
    """Everything that the epochs so far have produced."""

    history: list[dict[str, float]] = field(default_factory=list)
    state: list[NDArray[Any]] = field(default_factory=list)  # the values of ``training_state``
    best: dict[int, Weights] = field(default_factory=dict)  # by epoch, the best first
    format_version: int = FORMAT_VERSION

    def add(
        self,
        row: dict[str, float],
        state: list[NDArray[Any]],
        weights: Weights,
        keep: int,
        last: bool = False,
    ) -> None:
        """Note a finished epoch, and hold on to its weights if it is among the ``keep`` best, or last."""
        self.history.append(row)
        self.state = state
        ranked = sorted(self.history, key=lambda row: (row["validation_cost"], row["validation_loss"]))
        ranked = self.history[::-1] if last else ranked
        known = self.best | {len(self.history): weights}
        self.best = {int(row["epoch"]): known[int(row["epoch"])] for row in ranked[:keep]}

    def has_stalled(self, patience: int | None) -> bool:
        """Whether ``patience`` epochs have gone by since the best one."""
        return bool(patience and self.best and len(self.history) - next(iter(self.best)) >= patience)

    def save(self, folder: Path) -> None:
        sizes = {"best": list(self.best), "state": len(self.state)}
        index = json.dumps({"format_version": self.format_version, "history": self.history, **sizes})
        with replacing(folder / "checkpoint.npz") as scratch:
            np.savez(scratch, index, *self.state, *map(np.stack, zip(*self.best.values(), strict=True)))

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        """The last finished epoch. Without a readable checkpoint, the run starts again and ends the same."""
        path = folder / "checkpoint.npz"
        if not path.exists():
            return cls()
        content = io.BytesIO(path.read_bytes())  # a drive that fails to answer is no reason to start again
        try:
            text, *arrays = read_arrays(content)
            index = json.loads(text.item())
            members = map(list, zip(*arrays[index["state"] :], strict=True))
            best = dict(zip(index["best"], members, strict=True))
            found = cls(index["history"], arrays[: index["state"]], best, index.get("format_version", 1))
        except Exception:  # damaged archives fail in a dozen ways
            warnings.warn(f"{path} is damaged, so the run starts again.", stacklevel=2)
            return cls()
        check_version(vars(found), path)
        return found


def training_state(model: keras.Model) -> list[keras.Variable]:
    """What resuming needs, in any precision: weights, dropout's random state and the optimiser's moments."""
    optimizer = getattr(model.optimizer, "inner_optimizer", model.optimizer)
    return [*model.trainable_variables, *model.non_trainable_variables, *optimizer.variables]


def resume(folder: Path, model: keras.Model) -> Checkpoint:
    """The folder's checkpoint. A compiled model is set to where it stood then."""
    done = Checkpoint.load(folder)
    if done.format_version == 1:
        best = {epoch: from_version_1(weights, model) for epoch, weights in done.best.items()}
        done = Checkpoint(done.history, _state_from_version_1(done.state, model), best)
    if done.history:
        for variable, value in zip(training_state(model), done.state, strict=True):
            variable.assign(value)
    return done


def _state_from_version_1(state: list[NDArray[Any]], model: keras.Model) -> list[NDArray[Any]]:
    """A BiGRU had three stacked weights, with two moments each, and no random state of its own."""
    bigrus = [layer for layer in model.layers if isinstance(layer, keras.layers.Bidirectional)]
    added = {id(variable) for layer in bigrus for variable in layer.non_trainable_variables}
    rest = iter(state)
    trained = list(islice(rest, len(model.trainable_variables) - 3 * len(bigrus)))
    others = [one.numpy() if id(one) in added else next(rest) for one in model.non_trainable_variables]
    steps, rate, *moments = rest
    trained, first, second = (
        from_version_1(arrays, model, "trainable_weights")
        for arrays in (trained, moments[::2], moments[1::2])
    )
    return [*trained, *others, steps, rate, *chain(*zip(first, second, strict=True))]
