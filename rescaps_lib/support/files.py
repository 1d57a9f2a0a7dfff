"""Where things are kept, and how they are written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

STORED = Path(__file__).parents[1] / "stored"  # the detectors and records that ship in the package
RUNS = Path("runs/studies")  # where a user's own runs of the studies go


def cache_folder() -> Path:
    """The folder for anything that can be computed again: ``RESCAPS_CACHE``, or the user's cache."""
    return Path(os.environ.get("RESCAPS_CACHE") or platformdirs.user_cache_dir("rescaps")).expanduser()


def data_folder() -> Path:
    """The folder of data sets: ``RESCAPS_DATA``, or ``data`` in the cache. It may be read-only."""
    return Path(os.environ.get("RESCAPS_DATA") or cache_folder() / "data").expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes ``path`` once it is whole, so a kill never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder that is not hidden, in the same order on any machine. Links are followed."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:  # a link that leads back
            folders.clear()
            continue
        visited.add(here.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        files += [here / name for name in sorted(names) if not name.startswith(".")]
    return files
