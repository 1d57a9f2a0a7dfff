"""Making sure that a folder is one run's alone."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from rescaps_lib.records import Run, differences, read_identity
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import write_text


def finished_run(folder: Path, identity: dict[str, Any]) -> Run | None:
    """The run that ``identity`` describes, if it has finished. A folder with anything else is refused."""
    if (earlier := read_identity(folder)) is None:
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files. Choose a new or an empty folder for the run.")
    elif changed := differences({name: earlier.get(name) for name in identity}, identity):
        raise InputError(f"{folder} holds a run with other settings ({changed[0]}). Choose another folder.")
    if not (folder / "record.json").exists():
        return None
    if (folder / "settings.json").exists():  # it was killed at its very end
        tidy(folder)
    return Run.load(folder)


@contextmanager
def reserved(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Keep other processes and other runs out of a folder. The system lifts the lock when its holder dies."""
    try:
        with filelock.FileLock(folder / ".lock", timeout=0):
            if finished_run(folder, identity):  # since the caller looked
                raise filelock.Timeout(str(folder))
            write_text(folder / "settings.json", json.dumps(identity, indent=1))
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
    tidy(folder)


def tidy(folder: Path) -> None:
    """Remove what only an unfinished run needs, and what a killed one left half written."""
    for path in (
        *folder.glob(".partial-*"),
        folder / "checkpoint.npz",
        folder / ".lock",
        folder / "settings.json",
    ):
        path.unlink(missing_ok=True)
