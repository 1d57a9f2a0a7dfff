"""Reading what a run or a detector stored, which may be a stranger's."""

import json
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rescaps_lib.support.errors import InputError

# 2 has Keras's own layout of a BiGRU's weights, and may hold a reader's architecture.
# 3 may have an encoder in its front end, and edge_seconds.
FORMAT_VERSION = 3
LARGEST_JSON_BYTES = 10_000_000
LARGEST_ARRAYS_BYTES = 2_000_000_000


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
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{where} has format version {version!r}: it needs a newer rescaps.")
    return stored
