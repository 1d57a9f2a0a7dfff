"""What every data set looks like once it is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.features import FrontEnd

Supervision = Literal["weak", "strong"]


@dataclass(frozen=True)
class Split:
    """Recordings of any length, as log-mels, with their labels."""

    filenames: tuple[str, ...]
    features: Sequence[NDArray[np.float16]]  # a (frames, bands) array for each recording
    durations: NDArray[np.float64]  # (recordings,), in seconds
    labels: pd.DataFrame  # an event table
    strong: NDArray[np.bool_]  # (recordings,): whether its events' times are known


@dataclass(frozen=True)
class Dataset:
    """Three splits that share no recording."""

    name: str
    classes: tuple[str, ...]
    front_end: FrontEnd
    train: Split
    validation: Split
    test: Split
    digest: str  # of the audio and the labels, whatever the machine or the folder
    supervision: Supervision  # "weak" hides the training events' times unless a run asks for them
    notes: tuple[str, ...] = ()  # what a user should know before training: missing clips, rare classes
