"""Features computed once, on every core, and kept in the cache folder by content and settings."""

import hashlib
import struct
import time
import warnings
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import NDArray

from rescaps_lib.audio import stream_audio, warn_of_damage
from rescaps_lib.audio.parts import open_audio
from rescaps_lib.features import FrontEnd
from rescaps_lib.features.front_end import counted
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import cache_folder, replacing

VERSION = 2  # raise it when the same file and front end come to give other features
CHECKSUM = struct.Struct("<Q")
ABOUT = struct.Struct("<d?7x")  # a file's seconds, and whether it is damaged
SETTLED_SECONDS = 2  # the coarsest clock that a file system stamps changes with


@dataclass(frozen=True)
class FileFeatures:
    """What a data set needs of one audio file."""

    features: NDArray[np.float16]  # (frames, bands), read-only
    duration: float  # seconds
    digest: str  # SHA-256 of the file's bytes


def file_features(paths: Iterable[str | Path], front_end: FrontEnd) -> list[FileFeatures | InputError]:
    """Each file's log-mels, in order. A file that cannot be used gives its error and stops no other."""

    def attempt(path: str | Path) -> FileFeatures | InputError:
        try:
            digest = file_digest(Path(path))
            entry = cached(("file", digest, front_end), lambda: _compute(path, front_end))
        except OSError as error:
            return InputError(f"{path} cannot be read: {error.strerror}.")
        except InputError as error:
            return InputError(str(error))  # without the traceback, which holds on to the samples
        features = np.frombuffer(entry, np.float16, offset=ABOUT.size).reshape(-1, front_end.bands)
        duration, is_damaged = ABOUT.unpack_from(entry)
        if is_damaged:  # on every use, and not only the first
            warn_of_damage(path, duration)
        return FileFeatures(features, duration, digest)

    front_end.prepare()
    return on_all_cores(attempt, paths)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, which are read again only if the file has been touched."""

    def read() -> bytes:
        with open_audio(path) as file:
            return hashlib.file_digest(file, "sha256").digest()

    status = path.stat()
    if abs(time.time() - status.st_ctime) < SETTLED_SECONDS:  # it could change again under the same stamp
        return read().hex()
    stamp = (str(path.absolute()), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return cached(stamp, read).hex()


def cached(key: tuple[object, ...], compute: Callable[[], bytes | memoryview]) -> memoryview:
    """The bytes stored under ``key``. They are computed if they are missing or fail their checksum."""
    name = hashlib.sha256(ascii((VERSION, key)).encode()).hexdigest()
    path = cache_folder().joinpath("features", name)
    with suppress(OSError):
        entry = memoryview(path.read_bytes())
        content = entry[CHECKSUM.size :]
        if content and entry[: CHECKSUM.size] == CHECKSUM.pack(zlib.crc32(content)):
            return content
    content = memoryview(compute()).cast("B").toreadonly()
    try:
        with replacing(path) as scratch, scratch.open("wb") as file:
            file.write(CHECKSUM.pack(zlib.crc32(content)))
            file.write(content)
    except OSError as error:
        warnings.warn(
            f"Features cannot be kept in {path.parent} for next time: {error.strerror}.", stacklevel=1
        )
    return content


def on_all_cores[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """``function`` of each item, in threads: decoding, resampling and FFTs all release Python's lock."""
    # Once glibc has seen a block this large freed, it reuses smaller ones instead of asking the system for
    # fresh pages each time, which took a third of a clip's time.
    np.empty(30 * 2**20, np.uint8)
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return list(pool.map(function, items))


def _compute(path: str | Path, front_end: FrontEnd) -> bytes:
    lengths: list[int] = []
    damage = []
    blocks = stream_audio(path, front_end.sample_rate, on_damage=lambda *_: damage.append(True))
    pieces = [piece.astype(np.float16).tobytes() for piece in front_end.stream(counted(blocks, lengths))]
    return b"".join([ABOUT.pack(sum(lengths) / front_end.sample_rate, any(damage)), *pieces])
