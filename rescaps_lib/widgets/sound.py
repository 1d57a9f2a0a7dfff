"""A whole recording for the explorer to play and to show, with one gain and one colour scale."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any

import numpy as np
import soundfile
from matplotlib.image import imsave
from numpy.typing import NDArray

from rescaps_lib.annotations.events import runs
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.plots.sound import peaks
from rescaps_lib.widgets.media import data_url

Sound = dict[str, Any]
FRONT_END = FRONT_ENDS["rescapsnet"]
RATE = FRONT_END.sample_rate
MOST_GAIN = 10  # a recording of near-silence stays quiet
# 32 kbit/s. A browser can find an exact time in an MP3 only if its bit rate is constant.
MP3 = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.84}
TILE_FRAMES = 8000  # WebP has a greatest width


def sound(read: Callable[[], Iterable[NDArray[np.float32]]], kept: NDArray[np.bool_] | None = None) -> Sound:
    """``read`` gives the samples at ``RATE``, in blocks. ``kept`` says which seconds can be played."""
    loudest = [0.8 / MOST_GAIN]

    def measured() -> Iterator[NDArray[np.float32]]:
        for block in read():
            loudest.append(float(np.abs(block).max(initial=0)))
            yield block

    log_mels = FRONT_END.level(np.concatenate(list(FRONT_END.stream(measured()))))
    mp3, position, gain = BytesIO(), 0, 0.8 / max(loudest)
    with soundfile.SoundFile(mp3, "w", RATE, 1, **MP3) as file:
        for block in read():
            seconds = np.arange(position, position := position + len(block)) // RATE
            file.write(gain * (block if kept is None else block[kept.take(seconds, mode="clip")]))
    firsts = range(0, len(log_mels), TILE_FRAMES)
    return {
        "mp3": b64encode(mp3.getvalue()).decode(),
        "kept": None if kept is None else np.transpose(runs(kept[:, None])[:2]).tolist(),
        "tiles": [_tile(log_mels[first : first + TILE_FRAMES], first) for first in firsts],
        "overview": _tile(log_mels, 0, most=2000) if len(firsts) > 1 else None,
    }


def _tile(log_mels: NDArray, first: int, most: int = TILE_FRAMES) -> tuple[float, float, str]:
    """A picture's start and length, in seconds, and its address."""
    picture = BytesIO()
    imsave(picture, peaks(log_mels, most).T, vmin=-70, vmax=0, cmap="magma", origin="lower", format="webp")
    step = FRONT_END.frame_seconds
    return first * step, len(log_mels) * step, data_url("image/webp", picture)
