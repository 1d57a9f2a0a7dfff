"""What an audio file says about its own length. libsndfile reads a cut-off file without complaint."""

import os
import re
from pathlib import Path

from soundfile import SoundFile

LARGEST_OGG_PAGE = 65_307  # bytes


def is_cut_off(path: Path, sound: SoundFile) -> bool:
    """Whether it is plain, before any decoding, that the file's end is missing."""
    if sound.format == "OGG":
        return not _ends_with_last_page(path)
    notes = sound.extra_info  # libsndfile's, on each chunk. Long tags can crowd out the one on "data".
    chunks = "data|SSND|riff|Riff size" + ("" if "\ndata :" in notes else "|RIFF")
    for stated, held in re.findall(rf"^ *(?:{chunks}) : (\d+) \(should be (\d+)\)", notes, re.MULTILINE):
        # A program that writes to a pipe cannot go back to fill in the size, and leaves about 2 or 4 GB.
        placeholder = min(abs(int(stated) - 2**31), abs(int(stated) - 2**32)) < 2**16
        if int(stated) > int(held) + 64 and not placeholder:  # some recorders count the header too
            return True
    return False


def states_length(path: Path, sound: SoundFile) -> bool:
    """Whether ``sound.frames`` is the file's own count, and not a guess from its size or "unknown"."""
    if sound.format != "MP3":
        return sound.frames < 2**62
    with path.open("rb") as file:
        while (start := file.read(10)).startswith(b"ID3"):  # a tag, whose size has seven bits a byte
            file.seek(sum(byte << 7 * i for i, byte in enumerate(start[:5:-1])), os.SEEK_CUR)
        return re.search(b"Xing|Info", file.read(40)) is not None


def length_in_ffmpeg_log(log: bytes) -> float:
    """The seconds that the header states, or 0 if ffmpeg guessed them or they may be a film's."""
    stated = re.search(rb"^  Duration: (\d+):(\d+):([\d.]+)", log, re.MULTILINE)
    if not stated or re.search(rb"Estimating duration|: Video: (?!.*attached pic)", log):
        return 0
    hours, minutes, seconds = map(float, stated.groups())
    return 3600 * hours + 60 * minutes + seconds


def _ends_with_last_page(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2 * LARGEST_OGG_PAGE))
        _, marker, rest = file.read().rpartition(b"OggS\0")
    page = marker + rest
    if not marker or len(page) < 27:
        return False
    is_last, n_segments = page[5] & 4, page[26]
    return bool(is_last) and len(page) >= 27 + n_segments + sum(page[27 : 27 + n_segments])
