"""Reading audio files as mono samples, a block at a time: through libsndfile, or else through ffmpeg."""

import io
import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from rescaps_lib.audio.headers import is_cut_off, length_in_ffmpeg_log, states_length
from rescaps_lib.support.errors import InputError

Samples = NDArray[np.float32]

AUDIO_SUFFIXES = frozenset(
    {".aac", ".aif", ".aiff", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".rf64", ".w64", ".wav"}
)
SHORTEST_SECONDS = 0.05
LONGEST_HOURS = 10
LOWEST_RATE, HIGHEST_RATE = 100, 2_000_000
LARGEST_SAMPLE = 1e12  # full scale is 1, and far beyond it a power spectrum overflows
BLOCK_SAMPLES = 2**19
SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
TAG_BYTES = 4096  # more than this after the last sample may be more audio
# Playlists are left out, since they would have ffmpeg open other files and addresses.
FFMPEG_FORMATS = "mov,aac,mp3,ogg,wav,flac"


def read_audio(path: str | Path, sample_rate: int) -> Samples:
    """A whole file as ``(samples,)``: the mean of its channels at ``sample_rate``, with full scale at 1."""
    return np.concatenate(list(stream_audio(path, sample_rate)))


def stream_audio(path: str | Path, sample_rate: int) -> Iterator[Samples]:
    """:func:`read_audio` in consecutive blocks, in the same memory for a file of any length.

    Raises
    ------
    InputError
        If the file is missing, empty, cut off, not audio or past a limit. Damage inside a compressed file
        shows only when it is reached, so keep no result until the last block has come.
    """
    samples = 0
    for block in _decode(Path(path), sample_rate):
        samples += len(block)
        _check_length(path, samples / sample_rate, finished=False)
        yield block
    _check_length(path, samples / sample_rate)


def resample(blocks: Iterable[Samples], from_rate: int, to_rate: int) -> Iterator[Samples]:
    """Consecutive blocks of mono samples at another rate, by the filter that librosa uses."""
    if from_rate == to_rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(from_rate, to_rate, 1, quality="HQ")
    taken = given = 0
    for block in blocks:
        resampled = resampler.resample_chunk(np.asarray(block, np.float32))
        taken, given = taken + len(block), given + len(resampled)
        yield resampled
    # Rounded down, so that nothing detected can end after the recording does.
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)[: taken * to_rate // from_rate - given]


def open_audio(path: Path) -> io.FileIO:
    """Open a file's bytes, or say why not."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        return path.open("rb", buffering=0)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


class _ForwardOnly(soundfile.SoundFile):
    """soundfile seeks after every read if it may. That is slow, and puts glitches into MP3s."""

    def seekable(self) -> bool:
        return False


def _decode(path: Path, sample_rate: int) -> Iterator[Samples]:
    with open_audio(path) as file:
        size = path.stat().st_size
        if not size:
            raise InputError(f"{path} is empty.")
        try:
            # libsndfile closes this copy. It shares the file's position, which shows how much was read.
            sound = _ForwardOnly(os.dup(file.fileno()))
        except soundfile.LibsndfileError:
            yield from _ffmpeg(path, sample_rate, "is not WAV, FLAC, Ogg or MP3 audio")
            return
        with sound:
            if sound.format in ("WAV", "WAVEX") and size > 2**32 + 8:
                yield from _oversize_wav(path, file, sound, sample_rate)
                return
            seconds = yield from _libsndfile(path, sound, sample_rate)
            # Such files were joined end to end, or are MP3s whose length libsndfile guessed too short.
            if sound.format in ("MP3", "OGG") and size - file.tell() > TAG_BYTES:
                yield from _ffmpeg(path, sample_rate, "is longer than its header says", start=seconds)


def _libsndfile(path: Path, sound: soundfile.SoundFile, sample_rate: int) -> Generator[Samples, None, float]:
    """Yield the blocks, and return how many seconds they came to."""
    if is_cut_off(path, sound):
        raise InputError(f"{path} is cut off: the file ends before its recording does.")
    if counted := states_length(path, sound):
        _check_length(path, sound.frames / sound.samplerate)
    dtype = "int16" if sound.subtype == "PCM_16" else "float32"  # NumPy converts faster than libsndfile
    step, done = _block_frames(path, sound.samplerate, sound.channels), 0

    def blocks() -> Iterator[Samples]:
        nonlocal done
        while len(block := sound.read(min(step, sound.frames - done), dtype, always_2d=True)):
            done += len(block)
            yield _mono(path, block)

    try:
        yield from resample(blocks(), sound.samplerate, sample_rate)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is cut off or damaged.") from error
    slack = 2 * 1152 if sound.format == "MP3" else 0  # editors miscount an MP3's frames by one or two
    if counted and done < sound.frames - slack:
        held, stated = done / sound.samplerate, sound.frames / sound.samplerate
        raise InputError(f"{path} is cut off or damaged: it holds {held:.2f} s of its {stated:.2f} s.")
    return done / sound.samplerate


def _oversize_wav(
    path: Path, file: io.FileIO, sound: soundfile.SoundFile, sample_rate: int
) -> Iterator[Samples]:
    """A WAV header counts no further than 4 GB, so take all that follows it as samples."""
    if sound.subtype not in SAMPLE_BYTES:
        raise InputError(
            f"{path} is a compressed WAV of over 4 GB, which its header cannot describe. Split it."
        )
    rate, channels, width = sound.samplerate, sound.channels, SAMPLE_BYTES[sound.subtype]
    _check_length(path, (path.stat().st_size - file.tell()) / (rate * channels * width))
    yield from _raw(
        path, file, sample_rate, samplerate=rate, channels=channels, subtype=sound.subtype, endian="LITTLE"
    )


def _ffmpeg(path: Path, sample_rate: int, problem: str, *, start: float = 0) -> Iterator[Samples]:
    """The blocks from ``start`` seconds on, of a file that libsndfile cannot read because of ``problem``."""
    program = shutil.which("ffmpeg")
    if not program:
        raise InputError(
            f"{path} {problem}. If it is a recording, such as a phone's M4A, install ffmpeg and try again. "
            "Or convert it to WAV in an audio editor, or elsewhere with `ffmpeg -i INPUT OUTPUT.wav`."
        )
    command = [program, "-nostdin", "-nostats", "-hide_banner"]
    command += ["-protocol_whitelist", "file", "-format_whitelist", FFMPEG_FORMATS]
    command += ["-i", f"file:{path.absolute()}", "-map", "0:a:0", "-map_metadata", "-1"]
    command += ["-ss", f"{start:.6f}"] if start else ["-xerror"]  # the seam of joined files is no fault
    command += ["-c:a", "pcm_f32be", "-f", "au", "-"]  # AU is six numbers, then the samples
    with (
        tempfile.TemporaryDirectory() as scratch,
        Path(scratch, "log").open("wb") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        assert process.stdout
        if len(header := process.stdout.read(24)) < 24:
            raise InputError(f"{path} is not WAV, FLAC, Ogg, MP3 or M4A audio, or is cut off or damaged.")
        _, offset, _, _, rate, channels = struct.unpack(">6I", header)
        process.stdout.read(offset - len(header))
        stated, samples = length_in_ffmpeg_log(Path(log.name).read_bytes()), 0
        _check_length(path, stated, finished=False)
        layout = {"samplerate": rate, "channels": channels, "subtype": "FLOAT", "endian": "BIG"}
        for block in _raw(path, process.stdout, sample_rate, **layout):
            samples += len(block)
            yield block
    # ffmpeg takes a cut between two packets for the end. The slack is for an encoder's padding.
    if process.returncode or start + samples / sample_rate < stated - 0.3:
        raise InputError(f"{path} is cut off or damaged.")


def _raw(path: Path, source: IO[bytes], sample_rate: int, **layout: Any) -> Iterator[Samples]:
    """The blocks of a stream of bare samples. ``layout`` is how soundfile describes them."""
    rate, channels = layout["samplerate"], layout["channels"]
    size = _block_frames(path, rate, channels) * channels * SAMPLE_BYTES[layout["subtype"]]
    blocks = (
        soundfile.read(io.BytesIO(raw), dtype="float32", always_2d=True, format="RAW", **layout)[0]
        for raw in iter(lambda: source.read(size), b"")
    )
    return resample((_mono(path, block) for block in blocks), rate, sample_rate)


def _mono(path: Path, block: NDArray[np.int16 | np.float32]) -> Samples:
    """The mean of ``(frames, channels)``."""
    full_scale = 2**15 if block.dtype == np.int16 else 1
    block = block.astype(np.float32, copy=False)
    if full_scale == 1 and not np.abs(block).max(initial=0) < LARGEST_SAMPLE:
        raise InputError(f"{path} is damaged: some of its samples are NaN, infinite or far past full scale.")
    # Adding whole channels is several times faster than a mean along the short axis.
    mono = sum(block.T[1:], block.T[0])
    mono *= 1 / (full_scale * block.shape[1])
    return mono


def _block_frames(path: Path, rate: int, channels: int) -> int:
    """How many frames to read at once, so that a block is small before and after resampling."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(f"{path} is sampled at {rate:,} Hz, outside {LOWEST_RATE} to {HIGHEST_RATE:,} Hz.")
    return min(BLOCK_SAMPLES // channels, 10 * rate)


def _check_length(path: str | Path, seconds: float, *, finished: bool = True) -> None:
    if seconds > LONGEST_HOURS * 3600 + 1:  # encoders add a little
        raise InputError(f"{path} is longer than the limit of {LONGEST_HOURS} hours. Split it into parts.")
    if finished and not seconds:
        raise InputError(f"{path} holds no audio: it is empty, or its recording was never finished.")
    if finished and round(seconds, 3) < SHORTEST_SECONDS:
        raise InputError(
            f"{path} lasts {1000 * seconds:.1f} ms, under the limit of {1000 * SHORTEST_SECONDS:g} ms."
        )
