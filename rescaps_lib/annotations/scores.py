"""What a detector says about some recordings, before any threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.annotations.events import COLUMNS, seconds_to_frames
from rescaps_lib.support.files import replacing


@dataclass(frozen=True)
class Scores:
    """Frame scores and clip scores, all between 0 and 1."""

    filenames: tuple[str, ...]
    classes: tuple[str, ...]
    frame_seconds: float
    durations: NDArray[np.float64]  # (recordings,), in seconds
    frames: tuple[NDArray[np.float32], ...]  # a (frames, classes) array for each recording
    clips: NDArray[np.float32]  # (recordings, classes)

    @staticmethod
    def join(parts: Sequence["Scores"]) -> "Scores":
        """The recordings of several results of one detector, in order."""
        return replace(
            parts[0],
            filenames=tuple(name for part in parts for name in part.filenames),
            durations=np.concatenate([part.durations for part in parts]),
            frames=tuple(frames for part in parts for frames in part.frames),
            clips=np.concatenate([part.clips for part in parts]),
        )

    def with_confidence(self, events: pd.DataFrame) -> pd.DataFrame:
        """Add a ``confidence`` column: an event's highest frame score, or a tag's clip score."""
        index = {name: i for i, name in enumerate(self.filenames)}
        column = {label: k for k, label in enumerate(self.classes)}

        def confidence(filename: str, onset: float, offset: float, label: str) -> float:
            if label not in column:  # a recording with no events
                return math.nan
            if math.isnan(onset):
                return float(self.clips[index[filename], column[label]])
            first = seconds_to_frames(onset, self.frame_seconds)
            after = max(math.ceil(offset / self.frame_seconds - 1e-3), first + 1)  # times are rounded
            return float(self.frames[index[filename]][first:after, column[label]].max())

        found = [confidence(*row) for row in events[COLUMNS].itertuples(index=False)]
        return events.assign(confidence=np.round(np.array(found, float), 6))

    def save(self, path: Path) -> None:
        """Write one ``.npz`` file."""
        with replacing(path) as scratch:
            np.savez_compressed(
                scratch,
                filenames=self.filenames,
                classes=self.classes,
                frame_seconds=self.frame_seconds,
                durations=self.durations,
                lengths=[len(frames) for frames in self.frames],
                frames=np.concatenate(self.frames),
                clips=self.clips,
            )

    @classmethod
    def load(cls, path: Path) -> "Scores":
        """Read what :meth:`save` wrote."""
        with np.load(path) as stored:
            return cls(
                filenames=tuple(stored["filenames"].tolist()),
                classes=tuple(stored["classes"].tolist()),
                frame_seconds=float(stored["frame_seconds"]),
                durations=stored["durations"],
                frames=tuple(np.split(stored["frames"], np.cumsum(stored["lengths"])[:-1])),
                clips=stored["clips"],
            )
