"""A file's bytes, and the files in it if several were joined end to end."""

import io
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rescaps_lib.support.errors import InputError

BYTE_ORDER: dict[bytes, Any] = {b"RIFF": "little", b"FORM": "big"}  # of the sizes in WAV and in AIFF
FIRST_OGG_PAGE = b"OggS\0\2"


def open_audio(path: Path) -> io.FileIO:
    """Open a file's bytes, or say why not."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        return path.open("rb", buffering=0)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


class Part(io.RawIOBase):
    """Some of a file's bytes, as a file of their own."""

    def __init__(self, file: io.FileIO, start: int, end: int) -> None:
        self.file, self.start, self.size = file, start, end - start

    def seek(self, offset: int, whence: int = 0) -> int:
        return self.file.seek(self.start + max((0, self.tell(), self.size)[whence] + offset, 0)) - self.start

    def tell(self) -> int:
        return self.file.tell() - self.start

    def seekable(self) -> bool:
        return True

    readable = seekable

    def readinto(self, buffer: Any) -> int:
        return self.file.readinto(memoryview(buffer)[: max(self.size - self.tell(), 0)]) or 0

    def at(self, offset: int, count: int) -> bytes:
        """Up to ``count`` bytes from ``offset`` on. The position stays, since libsndfile shares it."""
        position = self.tell()
        self.seek(offset)
        content = self.read(count) or b""
        self.seek(position)
        return content


def parts(file: io.FileIO, size: int) -> Iterator[Part]:
    """Each WAV, AIFF or Ogg file in a row of them. Most often there is one part, the whole file."""
    whole, start = Part(file, 0, size), 0
    while start < size:
        head, end = whole.at(start, 8), -1
        if head[:4] in BYTE_ORDER:
            stated = start + 8 + int.from_bytes(head[4:], BYTE_ORDER[head[:4]])
            if (gap := whole.at(stated, 256).find(head[:4])) >= 0:
                end = stated + gap  # past any padding or tag
        elif head.startswith(FIRST_OGG_PAGE):
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                end = content.find(FIRST_OGG_PAGE, start + 256)  # a nearer one starts a parallel stream
        yield Part(file, start, end := size if end < 0 else end)
        start = end
