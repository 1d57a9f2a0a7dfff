"""A run's folder while the run is unfinished. Every file in it is either whole or absent."""

import errno
import hashlib
import io
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.detector.network import Weights
from rescaps_lib.records import Run
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import cache_folder, replacing, write_text
from rescaps_lib.support.formats import read_arrays, read_json


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a run's folder. The system lifts the lock when its holder dies."""
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()
    try:
        with filelock.FileLock(cache_folder() / "locks" / name, timeout=0):
            yield
    except filelock.Timeout:
        raise InputError(
            f"Another process is training in {folder}. Wait, or choose another folder."
        ) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        advice = "Make room and train again: the finished epochs are kept."
        raise OSError(error.errno, f"The disk is full, so {folder} cannot be written. {advice}") from error


def claim(folder: Path, identity: dict[str, Any]) -> Run | None:
    """Reserve a folder for the run that ``identity`` describes. Returns the run if it has finished."""
    note = folder / "settings.json"
    finished = Run.load(folder) if (folder / "record.json").exists() else None
    if finished or note.exists():
        earlier = finished.record if finished else read_json(note)
        if changed := _differences({name: earlier.get(name) for name in identity}, identity):
            raise InputError(
                f"{folder} holds a run with other settings ({changed[0]}). Choose another folder."
            )
        if finished and note.exists():  # it was killed at its very end
            tidy(folder)
    elif folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files. Choose a new or an empty folder for the run.")
    else:
        write_text(note, json.dumps(identity, indent=1))
    return finished


def _differences(earlier: Any, now: Any, name: str = "") -> list[str]:
    if isinstance(earlier, dict) and isinstance(now, dict):
        return [found for key in now | earlier for found in _differences(earlier.get(key), now.get(key), key)]
    return [] if earlier == now else [f"{name} was {earlier}, and is now {now}"]


def tidy(folder: Path) -> None:
    """Remove what only an unfinished run needs, and what a killed one left half written."""
    for path in (folder / "checkpoint.npz", *folder.glob(".partial-*"), folder / "settings.json"):
        path.unlink(missing_ok=True)


@dataclass
class Checkpoint:
    """Everything that the epochs so far have produced."""

    history: list[dict[str, float]] = field(default_factory=list)
    state: list[NDArray[Any]] = field(default_factory=list)  # ``Stepper.state``
    best: dict[int, Weights] = field(default_factory=dict)  # by epoch, the best first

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

    def save(self, folder: Path) -> None:
        index = json.dumps({"history": self.history, "best": list(self.best), "state": len(self.state)})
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
            return cls(index["history"], arrays[: index["state"]], best)
        except Exception:  # damaged archives fail in a dozen ways
            warnings.warn(f"{path} is damaged, so the run starts again.", stacklevel=2)
            return cls()
