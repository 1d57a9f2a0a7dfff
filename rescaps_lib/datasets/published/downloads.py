"""What a data set's folder must hold, and how to fetch what it lacks.

A part is judged by its files, never by its folders, so a download that was cut short is simply missing.
"""

import gzip
import hashlib
import sys
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pooch

from rescaps_lib import __version__
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import files_under

HEADERS = {"User-Agent": f"rescaps/{__version__} (a book on sound event detection)"}  # Zenodo asks for a name
PAUSES = (2, 10, 60)  # seconds before each further try


@dataclass(frozen=True)
class Part:
    """One row of a data set's table of downloads."""

    name: str  # as a message should call it: "the development audio"
    pattern: str  # how its files' paths end, such as "audio/street/*.wav"; any folders may come before
    count: int = 1  # at least this many files match, and are not empty
    urls: Mapping[str, str | None] = field(default_factory=dict)  # each with its MD5, where one is known
    sha256: str | None = None  # files_sha256 of the matching files, for an archive with no stable hash
    source: str = ""  # where a user gets a part that has no URL

    def among(self, files: Iterable[Path]) -> list[Path]:
        """The files that belong to this part."""
        return [path for path in files if path.match(self.pattern)]

    def is_whole(self, files: Iterable[Path]) -> bool:
        """Whether enough of its files are there."""
        return sum(path.is_file() and path.stat().st_size > 0 for path in self.among(files)) >= self.count


def files_sha256(files: Iterable[Path]) -> str:
    """One hash of some files' names and contents, whatever their folders and order."""
    lines = sorted(f"{path.name} {pooch.file_hash(str(path))}\n" for path in files)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def require(folder: Path, parts: Sequence[Part], *, name: str) -> list[Path]:
    """Return :func:`files_under` the folder, or name each missing part and how to get it."""
    files = files_under(folder)
    lines = [
        f"- {part.name} ({part.pattern}): "
        + (
            f"run `rescaps fetch {name}`, or put {' and '.join(part.urls)} there, unpacked"
            if part.urls
            else part.source
        )
        for part in parts
        if not part.is_whole(files)
    ]
    if lines:
        ending = "If the data sets are in another folder, set RESCAPS_DATA to it."
        raise InputError("\n".join([f"{folder} lacks all or some of:", *lines, ending]))
    return files


def fetch(folder: Path, parts: Sequence[Part]) -> list[Path]:
    """Download, verify and unpack each missing part that has a URL. Returns the folder's files."""
    files = files_under(folder)
    for part in parts:
        if not part.urls or part.is_whole(files):
            continue
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
                _install(part, Path(scratch), folder)
        except OSError as error:
            raise InputError(
                f"Cannot save {part.name} in {folder}: {error.strerror or error}. "
                "Set RESCAPS_DATA to a folder that can be written to and has room."
            ) from error
        files = files_under(folder)  # one archive may hold several parts
    return files


def _install(part: Part, scratch: Path, folder: Path) -> None:
    """Nothing reaches ``folder`` until the whole part is verified, and each file arrives by one rename."""
    unpacked = scratch / "unpacked"
    unpacked.mkdir()
    for url, md5 in part.urls.items():
        download = scratch / url.rpartition("/")[2]
        _download(url, md5, download, folder)
        try:
            _unpack(download, unpacked)
        except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{url} is damaged or unsafe to unpack ({error}). Try again.") from error
        download.unlink(missing_ok=True)

    files = files_under(unpacked)
    if not part.is_whole(files) or (part.sha256 and files_sha256(part.among(files)) != part.sha256):
        raise InputError(
            f"{' and '.join(part.urls)} did not hold {part.name} as published "
            f"({part.count} × {part.pattern}). Try again."
        )
    for path in files:
        target = folder / path.relative_to(unpacked)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)


def _download(url: str, md5: str | None, path: Path, folder: Path) -> None:
    """Try again if the server is busy or the file arrives broken, but not if nothing answers at all."""
    from requests import exceptions  # pooch's transport, and slow to import

    print(f"Downloading {url}", flush=True)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20, headers=HEADERS)
    for pause in (*PAUSES, None):
        try:
            downloader(url, path, None)
            if not md5 or pooch.file_hash(str(path), "md5") == md5:
                return
            cause, may_pass = f"it arrived damaged: its MD5 is not {md5}", True
        except exceptions.RequestException as error:
            status = 0 if error.response is None else error.response.status_code
            cause = f"HTTP {status}" if status else type(error).__name__
            broke_off = isinstance(error, exceptions.ChunkedEncodingError | exceptions.ReadTimeout)
            has_begun = path.exists() and path.stat().st_size > 0
            may_pass = status in (408, 429) or status >= 500 or broke_off or (has_begun and not status)
        if pause is None or not may_pass:
            raise InputError(
                f"Could not download {url} ({cause}). Check the connection and try again, "
                f"or fetch it another way and unpack it in {folder}."
            )
        print(f"That failed ({cause}). Trying again in {pause} s.", flush=True)
        time.sleep(pause)


def _unpack(download: Path, folder: Path) -> None:
    """Neither way of unpacking lets a member land outside ``folder``."""
    if download.suffix == ".zip":
        with zipfile.ZipFile(download) as archive:
            archive.extractall(folder)
    elif download.name.endswith(".tar.gz"):
        with tarfile.open(download) as tar:
            tar.extractall(folder, (member for member in tar if member.isfile()), filter="data")
    else:
        download.replace(folder / download.name)
