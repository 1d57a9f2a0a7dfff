"""A finished run on disk. Reading its record, history and scores needs no Keras."""

from __future__ import annotations

import hashlib
import json
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib import __version__
from rescaps_lib.errors import InputError
from rescaps_lib.scores import Scores

if TYPE_CHECKING:
    from rescaps_lib.detector import Detector

FORMAT_VERSION = 1
LARGEST_JSON_BYTES = 10_000_000
LARGEST_ARRAYS_BYTES = 2_000_000_000


def code_version() -> str:
    """The release, and a digest of the library's source. An installed package has no commit to name."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return f"{__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"


def read_json(path: Path) -> dict[str, Any]:
    """One of a run's JSON files."""
    with path.open("rb") as file:
        text = file.read(LARGEST_JSON_BYTES)
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def read_arrays(file: Path | IO[bytes]) -> list[NDArray[Any]]:
    """The arrays of an ``.npz`` file, in order. Nothing is unpickled."""
    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > LARGEST_ARRAYS_BYTES:
            raise InputError(f"its arrays take more than the limit of {LARGEST_ARRAYS_BYTES:,} bytes.")
        return [
            np.lib.format.read_array(archive.open(name), allow_pickle=False) for name in archive.namelist()
        ]


def check_version(stored: dict[str, Any], where: Path) -> dict[str, Any]:
    """``stored``, if this release can read it."""
    if (version := stored.get("format_version")) is None:
        raise InputError(f"{where} was not written by rescaps: it has no format version.")
    if version != FORMAT_VERSION:
        raise InputError(f"{where} has format version {version!r}: it needs a newer rescaps.")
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
