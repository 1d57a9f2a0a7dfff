"""From samples to log-mels, and from log-mels to a model's windows."""

from collections.abc import Mapping
from typing import Any

from rescaps_lib.features.encoded import WhisperFrontEnd
from rescaps_lib.features.front_end import FRONT_ENDS, FrontEnd, mel_filters
from rescaps_lib.support.errors import choose

__all__ = ["FRONT_ENDS", "FrontEnd", "WhisperFrontEnd", "as_front_end", "front_end_from", "mel_filters"]


def as_front_end(front_end: str | FrontEnd) -> FrontEnd:
    """A front end, given either itself or its name: one of ``FRONT_ENDS``, or "whisper"."""
    if isinstance(front_end, str):
        return choose("front end", front_end, {**FRONT_ENDS, "whisper": WhisperFrontEnd()})
    return front_end


def front_end_from(settings: Mapping[str, Any]) -> FrontEnd:
    """The front end whose fields a run or a detector stored."""
    return (WhisperFrontEnd if "encoder" in settings else FrontEnd)(**settings)
