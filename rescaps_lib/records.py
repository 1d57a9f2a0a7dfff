"""A finished run on disk. Reading its record, history and scores needs no Keras."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rescaps_lib import __version__
from rescaps_lib.errors import InputError
from rescaps_lib.scores import Scores

if TYPE_CHECKING:
    from rescaps_lib.detector import Detector

FORMAT_VERSION = 1


def code_version() -> str:
    """The release, and a digest of the library's source. An installed package has no commit to name."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return f"{__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"


def check_version(stored: dict[str, Any], where: Path) -> dict[str, Any]:
    """``stored``, if this release can read it."""
    if stored["format_version"] != FORMAT_VERSION:
        raise InputError(f"{where} has format version {stored['format_version']}: it needs a newer rescaps.")
    return stored


@dataclass(frozen=True, eq=False)
class Run:
    """What one training run left in its folder."""

    folder: Path
    record: dict[str, Any]  # settings, seed, data digest, code version, hardware and ``metrics``

    @classmethod
    def load(cls, folder: str | Path) -> Run:
        """Open a finished run."""
        path = Path(folder).expanduser() / "record.json"
        try:
            return cls(path.parent, check_version(json.loads(path.read_bytes()), path))
        except FileNotFoundError:
            raise InputError(f"{folder} is not a finished run: it has no record.json.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not a run's record: {error}") from error

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return pd.read_csv(self.folder / "history.csv")

    @cached_property
    def detector(self) -> Detector:
        """The trained detector."""
        from rescaps_lib.detector import Detector

        return Detector.load(self.folder)

    def scores(self, split: str) -> Scores:
        """The detector's scores on the "validation" or the "test" split."""
        return Scores.load(self.folder / f"{split}_scores.npz")

    def reference(self, split: str) -> pd.DataFrame:
        """The labels of the "validation" or the "test" split, as an event table."""
        from rescaps_lib.annotations import read_events

        return read_events(self.folder / f"{split}_reference.tsv")

    def __repr__(self) -> str:
        return f"Run({self.record['settings']['model']} on {self.record['settings']['data']})"
