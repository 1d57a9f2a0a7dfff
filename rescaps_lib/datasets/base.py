"""What every data set looks like once it is loaded."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.features import FrontEnd
from rescaps_lib.support.errors import InputError

Supervision = Literal["weak", "strong"]
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Split:
    """Recordings of any length, as log-mels, with their labels."""

    filenames: tuple[str, ...]
    features: Sequence[NDArray[np.float16]]  # a (frames, bands) array for each recording
    durations: NDArray[np.float64]  # (recordings,), in seconds
    labels: pd.DataFrame  # an event table
    strong: NDArray[np.bool_]  # (recordings,): whether its events' times are known
    front_end: FrontEnd | None = None  # that made the features; a data set fills it in
    # For a validation split: the thresholds are for real use, not for a study. So the decoding is judged
    # by events as well as segments, and a recording may get no tag at all.
    practical: bool = False
    # If its timed events are all in scenes that we added: from how many of a user's clips.
    mixed_from: int = 0

    def content_digest(self) -> str:
        """A hash of everything that a run reads of the split."""
        labels = self.labels.to_csv(index=False)
        digest = hashlib.sha256(ascii((self.filenames, self.strong.tolist(), labels)).encode())
        for features in self.features:
            digest.update(np.ascontiguousarray(features).data)
        return digest.hexdigest()


@dataclass(frozen=True)
class Dataset:
    """Three splits that share no recording.

    ``dataclasses.replace`` with other splits or classes gives a data set with another ``digest``, so that
    no run mistakes it for the one that it came from.
    """

    name: str
    classes: tuple[str, ...]
    front_end: FrontEnd
    train: Split
    validation: Split
    test: Split
    digest: str  # of the audio and the labels, whatever the machine or the folder
    supervision: Supervision  # "weak" hides the training events' times unless a run asks for them
    notes: tuple[str, ...] = ()  # what a user should know before training: missing clips, rare classes
    folder: Path | None = None  # of a user's own recordings, whose names are relative to it
    _digested: tuple[Any, ...] = field(default=(), repr=False, compare=False)  # the digest, and of what

    def __post_init__(self) -> None:
        set_field = partial(object.__setattr__, self)
        for name in SPLITS:
            if (split := getattr(self, name)).front_end is None:
                set_field(name, replace(split, front_end=self.front_end))
            elif split.front_end != self.front_end:
                raise InputError(f"The features of the {name} split come from another front end.")
        splits = [getattr(self, name) for name in SPLITS]
        if self._digested and self._digested[0] == self.digest:
            _, classes, *earlier = self._digested
            pairs = zip(splits, earlier, strict=True)
            changes = [None if new is old else new.content_digest() for new, old in pairs]
            if any(changes) or classes != self.classes:
                history = ascii((self.digest, self.classes, changes))
                set_field("digest", hashlib.sha256(history.encode()).hexdigest())
        set_field("_digested", (self.digest, self.classes, *splits))
