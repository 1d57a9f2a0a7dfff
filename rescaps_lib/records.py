"""A finished run on disk. Reading its record, history and scores needs no Keras."""

from __future__ import annotations

import hashlib
from dataclasses import MISSING, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rescaps_lib import __version__
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.features import FrontEnd
from rescaps_lib.recipes import Recipe
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.formats import check_version, read_json

if TYPE_CHECKING:
    from rescaps_lib.detector import Detector


def code_version() -> str:
    """The release, and a digest of the library's source. An installed package has no commit to name."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return f"{__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"


def read_identity(folder: Path) -> dict[str, Any] | None:
    """The record of a folder's run or, until it has one, its settings, seed and data digest.

    A setting that is newer than the run has its default, which is how that run was made.
    """
    if (folder / "record.json").is_file():
        identity = Run.load(folder).record
    elif (folder / "settings.json").is_file():
        identity = read_json(folder / "settings.json")
    else:
        return None
    if isinstance(settings := identity.get("settings"), dict) and "front_end" in settings:
        front_end = _defaults(FrontEnd) | settings["front_end"]
        identity |= {"settings": _defaults(Recipe) | settings | {"front_end": front_end}}
    return identity


def _defaults(kind: Any) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind) if field.default is not MISSING}


def differences(earlier: Any, now: Any, name: str = "") -> list[str]:
    """A phrase for each setting that has changed, at any depth."""
    if isinstance(earlier, dict) and isinstance(now, dict):
        return [found for key in now | earlier for found in differences(earlier.get(key), now.get(key), key)]
    return [] if earlier == now else [f"{name} was {earlier}, and is now {now}"]


@dataclass(frozen=True, eq=False)
class Run:
    """What one training run left in its folder."""

    folder: Path
    record: dict[str, Any]  # settings, seed, data digest, code version, hardware and ``metrics``

    @classmethod
    def load(cls, folder: str | Path) -> Run:
        """Open a finished run."""
        path = Path(folder).expanduser() / "record.json"
        if not path.is_file():
            raise InputError(f"{folder} is not a finished run: it has no record.json.")
        return cls(path.parent, check_version(read_json(path), path))

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return pd.read_csv(self._file("history.csv"))

    @cached_property
    def detector(self) -> Detector:
        """The trained detector."""
        from rescaps_lib.detector import Detector

        return Detector.load(self.folder)

    def scores(self, split: str) -> Scores:
        """The detector's scores on the "validation" or the "test" split."""
        return Scores.load(self._file(f"{split}_scores.npz"))

    def reference(self, split: str) -> pd.DataFrame:
        """The labels of the "validation" or the "test" split, as an event table."""
        from rescaps_lib.annotations import read_events

        return read_events(self._file(f"{split}_reference.tsv"))

    def _file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise InputError(f"The run in {self.folder} has no {name}.")
        return self.folder / name

    def __repr__(self) -> str:
        return f"Run({self.record['settings']['model']} on {self.record['settings']['data']})"
