"""All the samples that a file holds, whatever its header says.

libsndfile goes first: it is up to twice as fast, and the stored records rest on its rounding of Ogg files.
It believes headers, so PyAV's FFmpeg reads whatever it leaves, and the formats that it does not know.
"""

import io
import os
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import accumulate, groupby, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from rescaps_lib.audio.parts import Part, open_audio, parts
from rescaps_lib.support.errors import InputError

Block = tuple[int, NDArray[Any]]  # a sample rate, and (frames, channels) in any type of number

SHORTEST_SECONDS, LONGEST_HOURS = 0.05, 10
LOWEST_RATE, HIGHEST_RATE = 100, 2_000_000
BLOCK_SAMPLES = 2**19
MOST_CAF_CHUNKS = 100  # before the sound
SAMPLE_BYTES = {"PCM_U8": 1, "PCM_S8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
BYTE_ORDERS = dict.fromkeys(("WAV", "WAVEX", "RF64", "W64"), "little") | {"AIFF": "big"}
# Playlists are left out, since they would have FFmpeg open other files and addresses.
FOR_FFMPEG = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
# From libsndfile's log. A program that writes to a pipe cannot fill in the size, and leaves 2 or 4 GB.
WRONG_SIZE = re.compile(r"(?i:data|SSND|riff|size) +: (?!21474|42949)(\d+) \(should be (\d+)")
CHUNK = re.compile(rb"\0?[A-Za-z_][\w ]{3}(.{4})", re.DOTALL)  # any padding, a name and a size
TAG = re.compile(rb"\0?(ID3|TAG|APET|LIST|levl)", re.IGNORECASE)


class _ForwardOnly(soundfile.SoundFile):
    """soundfile seeks after every read if it may, which is slow."""

    def seekable(self) -> bool:
        return False


class Decoder:
    """One pass over a file. After the last block, ``is_damaged`` says whether sound may be missing."""

    def __init__(self, path: Path) -> None:
        self.path, self.seconds, self.is_damaged = path, 0.0, False

    def __iter__(self) -> Iterator[Block]:
        for rate, block in self._blocks():
            if not LOWEST_RATE <= rate <= HIGHEST_RATE:
                limits = f"{LOWEST_RATE} to {HIGHEST_RATE:,} Hz"
                raise InputError(f"{self.path} is sampled at {rate:,} Hz, outside {limits}.")
            self.seconds += len(block) / rate
            self._check_not_long(self.seconds)
            yield rate, block
        if not self.seconds:
            raise InputError(f"{self.path} holds no audio: it is empty, or cut off before its first sound.")
        if round(self.seconds, 3) < SHORTEST_SECONDS:
            limit = f"the limit of {1000 * SHORTEST_SECONDS:g} ms"
            raise InputError(f"{self.path} lasts {1000 * self.seconds:.1f} ms, under {limit}.")

    def _check_not_long(self, seconds: float) -> None:
        if seconds > LONGEST_HOURS * 3600 + 1:  # encoders add a little
            raise InputError(f"{self.path} is longer than the limit of {LONGEST_HOURS} hours. Split it up.")

    def _blocks(self) -> Iterator[Block]:
        with open_audio(self.path) as file:
            if not (size := os.fstat(file.fileno()).st_size):
                raise InputError(f"{self.path} is empty.")
            for part in parts(file, size):
                before = self.seconds
                part.seek(0)
                # A descriptor is quicker. libsndfile closes its copy, which shares the file's position.
                source = os.dup(file.fileno()) if part.size == size else part
                with suppress(soundfile.LibsndfileError), _ForwardOnly(source) as sound:
                    if (yield from self._libsndfile(sound, part)):
                        continue
                yield from self._ffmpeg(part, skip=self.seconds - before)

    def _libsndfile(self, sound: soundfile.SoundFile, part: Part) -> Generator[Block, None, bool]:
        """Yield what the header counts, and any bare samples after it. Returns whether that was all."""
        rate, channels, done = sound.samplerate, sound.channels, 0
        stated = sound.frames if sound.frames < 2**62 else 0
        if sound.format in ("FLAC", "MP3") and stated / rate > LONGEST_HOURS * 3600:  # which may be wrong
            return False
        self._check_not_long(stated / rate)
        if part.size > 2**32 and sound.format in BYTE_ORDERS and sound.subtype in SAMPLE_BYTES:
            # No plain header can count so much, and reading up to its end would take a minute.
            self._check_not_long(part.size / (channels * SAMPLE_BYTES[sound.subtype]) / rate)
        step = _block_frames(rate, channels)
        dtype = "int16" if sound.subtype == "PCM_16" else "float32"  # NumPy converts faster than libsndfile
        self.is_damaged |= _is_cut_off(sound.extra_info, part)
        while len(block := sound.read(min(step, sound.frames - done), dtype, always_2d=True)):
            done += len(block)
            yield rate, block
        end, byte_order = part.tell(), BYTE_ORDERS.get(sound.format)
        if sound.format == "OGG":
            self.is_damaged |= done < stated
            return True
        if not byte_order:  # FFmpeg settles any doubt. The last 128 bytes may be a tag.
            return done >= stated and part.size - end <= 128 and not _flac_goes_on(part, done)
        if _holds_only_tags(part, end, byte_order):
            return True
        if sound.subtype not in SAMPLE_BYTES:
            return False
        frame_bytes = channels * SAMPLE_BYTES[sound.subtype]
        self._check_not_long(self.seconds + (part.size - end) / frame_bytes / rate)
        endian = "BIG" if byte_order == "big" and sound.endian != "LITTLE" else "LITTLE"
        layout = {"samplerate": rate, "channels": channels, "subtype": sound.subtype, "endian": endian}
        for start in range(end, part.size, step * frame_bytes):
            raw = io.BytesIO(part.at(start, step * frame_bytes))
            yield rate, soundfile.read(raw, dtype=dtype, always_2d=True, format="RAW", **layout)[0]
        return True

    def _ffmpeg(self, part: Part, skip: float) -> Iterator[Block]:
        """The blocks from ``skip`` seconds on."""
        self.is_damaged |= _caf_is_cut_off(part)
        part.seek(0)
        options = {"format_whitelist": FOR_FFMPEG}
        if part.at(8, 4) == b"WAVE":  # PyAV warns of an option that a format does not have
            options["ignore_length"] = "1"
        try:
            container = av.open(part, "r", container_options=options)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"{self.path} is not audio, or is cut off or damaged at its start.") from error
        with container:
            if not (stream := container.streams.best("audio")) or not stream.codec_context:
                raise InputError(f"{self.path} holds no audio that can be decoded.")
            tick = float(stream.time_base or 0)
            stated = (stream.duration or 0) * tick
            if stated > LONGEST_HOURS * 3600:  # it may be wrong, and packets are quick to count
                for ticks in accumulate(packet.duration or 0 for packet in container.demux(stream)):
                    self._check_not_long(ticks * tick)
                container.seek(0)
            held, rate = 0.0, 1
            for rate, block in _gathered(self._frames(container, stream)):
                if len(rest := block[max(round((skip - held) * rate), 0) :]):
                    yield rate, rest
                held += len(block) / rate
            # A length that is merely guessed from the file's size shows nothing. Encoders pad a little.
            is_guess = (
                container.format.name in ("mp3", "aac")
                and stated * (stream.codec_context.bit_rate or 0) < 8.1 * part.size
            )
            self.is_damaged |= not is_guess and (stated - held) * rate > 4000

    def _frames(self, container: Any, stream: Any) -> Iterator[av.AudioFrame]:
        """Every frame that can be decoded, as a player would go on past a bad one."""
        try:
            for packet in container.demux(stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.is_damaged = True
        except (av.FFmpegError, OSError):
            self.is_damaged = True


def _is_cut_off(log: str, part: Part) -> bool:
    """Whether libsndfile's log tells of a missing end. It reads such a file without complaint."""
    return (
        any(int(stated) > int(held) + 64 for stated, held in WRONG_SIZE.findall(log))  # some count a header
        or "end-of-stream" in log.lower()
        or ("Junk after the last page" in log and part.at(part.size - 128, 3) != b"TAG")
    )


def _caf_is_cut_off(part: Part) -> bool:
    """Whether a CAF's sound is shorter than its chunk says. FFmpeg takes the length from the file's size."""
    if part.at(0, 4) != b"caff":
        return False
    start = 8
    for _ in range(MOST_CAF_CHUNKS):
        if len(head := part.at(min(start, part.size), 12)) < 12:
            break
        start += 12 + int.from_bytes(head[4:])
        if head.startswith(b"data"):
            return part.size < start < 2**64  # a recorder that has not finished leaves a size of -1
    return False


def _flac_goes_on(part: Part, done: int) -> bool:
    """Whether the bytes that libsndfile read ahead may hold the FLAC frame that follows ``done`` samples."""
    head = part.at(0, 10)
    if not head.startswith(b"fLaC"):
        return False
    number = -(-done // max(int.from_bytes(head[8:]), 1))  # a frame starts with its number, as UTF-8
    next_frame = rb"\xff\xf8.." + re.escape(chr(min(number, 0x10FFFF)).encode(errors="surrogatepass"))
    return bool(re.search(next_frame, part.at(max(part.size - 2**16, 0), 2**16), re.DOTALL))


def _holds_only_tags(part: Part, start: int, byte_order: Any) -> bool:
    """Whether the bytes from ``start`` on are notes, pictures or padding, which would sound as a click."""
    while part.size - start > 256 and not TAG.match(ahead := part.at(start, 9)):
        if not (chunk := CHUNK.match(ahead)):
            return False
        start += chunk.end() + int.from_bytes(chunk[1], byte_order)
    return start <= part.size


def _gathered(frames: Iterator[av.AudioFrame]) -> Iterator[Block]:
    """FFmpeg's frames, which last milliseconds, in blocks."""
    forms = groupby(frames, lambda frame: (frame.sample_rate, frame.layout.nb_channels, frame.format.name))
    for (rate, channels, form), alike in forms:
        for first in alike:
            batch = [first, *islice(alike, _block_frames(rate, channels) // max(first.samples, 256))]
            joined = np.concatenate([frame.to_ndarray() for frame in batch], axis=1)
            yield rate, joined.T if form.endswith("p") else joined.reshape(-1, channels)


def _block_frames(rate: int, channels: int) -> int:
    """How many frames to take at once, so that a block is small before and after resampling."""
    return min(BLOCK_SAMPLES // channels, 10 * rate)
