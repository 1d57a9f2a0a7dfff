"""What a detector says about some recordings, before any threshold."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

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
