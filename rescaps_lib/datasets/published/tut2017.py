"""TUT Sound Events 2017: street recordings of a few minutes, with six classes (Mesaros et al. 2017)."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pooch
from numpy.typing import NDArray

from rescaps_lib.annotations import read_events
from rescaps_lib.annotations.events import frames_to_seconds
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.datasets.published.downloads import Part, require
from rescaps_lib.datasets.recordings import Recordings, assemble, note, read_recordings
from rescaps_lib.features import FRONT_ENDS, FrontEnd, mel_filters
from rescaps_lib.features.cache import FileFeatures
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder, files_under

NAME = "tut2017"
VALIDATION_RECORDINGS = 4
CREST_FACTOR = 3.2  # a recording's peak over its loudest frame's RMS: the median in ESC-10, give or take 4 dB

_DEVELOPMENT = "https://zenodo.org/record/814831/files/TUT-sound-events-2017-development"
_EVALUATION = "https://zenodo.org/record/1040179/files/TUT-sound-events-2017-evaluation"
_DEVELOPMENT_META = {f"{_DEVELOPMENT}.meta.zip": "50e870b3a89ed3452e2a35b508840929"}
DEVELOPMENT = (
    Part(
        "the development audio",
        "*-development/audio/street/*.wav",
        24,
        {
            f"{_DEVELOPMENT}.audio.1.zip": "6f1cd31592b8240a14be3ee513db6a23",
            f"{_DEVELOPMENT}.audio.2.zip": "adcff03341b84dc8d35f035b93c1efa0",
        },
    ),
    Part("the development labels", "*-development/meta.txt", 1, _DEVELOPMENT_META),
    Part("the folds", "*-development/evaluation_setup/street_fold?_test.txt", 4, _DEVELOPMENT_META),
)
EVALUATION = (
    Part(
        "the evaluation audio",
        "*-evaluation/audio/street/*.wav",
        8,
        {f"{_EVALUATION}.audio.zip": "1d3aa81896be0f142130ca9ca7a2b871"},
    ),
    Part(
        "the evaluation labels",
        "*-evaluation/meta/street/*.ann",  # its archive may have no meta.txt
        8,
        {f"{_EVALUATION}.meta.zip": "a951598abaea87296ca409e30fb0b379"},
    ),
)
PARTS = DEVELOPMENT + EVALUATION
_NO_URL = f"run `rescaps fetch {NAME}` for the official audio, which is then read instead"
FEATURES_ONLY = (
    Part("the stored log-mels", "tut2017-dev/logmel/*.npy", 24, source=_NO_URL),
    Part("the labels", "tut2017-dev/meta.txt", source=_NO_URL),
    Part("the folds", "tut2017-dev/evaluation_setup/street_fold?_test.txt", 4, source=_NO_URL),
)


def load(front_end: FrontEnd, fold: int | None = None) -> Dataset:
    """One of the four official folds (1 by default), or with fold 0 the evaluation set as the test split.

    The official archives are read from ``tut2017`` in the data folder. Without them, log-mels are read from
    ``tut2017-dev``, and the data set's front end is the one that made those.
    """
    fold = 1 if fold is None else fold
    if fold not in range(5):
        raise InputError(f"{NAME} has folds 1 to 4, and 0 for its evaluation set. There is no fold {fold}.")
    official, stored = data_folder() / NAME, data_folder() / "tut2017-dev"
    notes = []
    if stored.is_dir() and not all(part.is_whole(files_under(official)) for part in DEVELOPMENT):
        front_end, parts, folder = challenge_front_end(front_end), FEATURES_ONLY, stored
        notes.append(
            f"The development audio is absent, so its log-mels come from {stored.name}. "
            f"The front end is therefore {NAME!r} (44.1 kHz, 40 bands), whichever was asked for."
            + " Each recording's peak is estimated from its loudest frame."
            * front_end.peak_scaled
        )
    else:
        parts, folder = DEVELOPMENT, official

    files = require(folder, parts, name=NAME)
    if fold == 0:  # a missing part is reported before any features are computed
        evaluation_files = require(official, EVALUATION, name=NAME)
    paths, metas, fold_lists = (part.among(files) for part in parts)
    development, labels = _read(paths, read_events(metas[0]), front_end)
    if fold == 0:
        paths, lists = (part.among(evaluation_files) for part in EVALUATION)
        each = [read_events(path).assign(filename=f"{path.stem}.wav") for path in lists]
        test, test_labels = _read(paths, pd.concat(each, ignore_index=True), front_end)
        labels = pd.concat([labels, test_labels])
    else:
        listed = {PurePosixPath(word).name for word in fold_lists[fold - 1].read_text().split()}
        test = {name: each for name, each in development.items() if name in listed}

    rest = {name: each for name, each in development.items() if name not in test}
    held_out = validation_recordings(labels[labels["filename"].isin(rest.keys())])
    train = {name: each for name, each in rest.items() if name not in held_out}
    validation = {name: rest[name] for name in held_out}
    return assemble(NAME, front_end, [train, validation, test], labels, notes=notes)


def challenge_front_end(asked: FrontEnd) -> FrontEnd:
    """The front end of the stored log-mels. Of another one, only the scaling to a peak can carry over."""
    return replace(FRONT_ENDS[NAME], peak_scaled=asked.peak_scaled)


def estimated_peak(log_mels: NDArray[np.floating]) -> float:
    """A recording's highest sample, roughly, from the power in its loudest frame (Parseval's theorem)."""
    front_end = FRONT_ENDS[NAME]
    heights = mel_filters(front_end.sample_rate, front_end.n_fft, front_end.n_mels).max(axis=1)
    power = (np.exp(log_mels, dtype=float) @ (1 / heights)).max()
    hann_energy = 3 / 8 * front_end.window_length
    return CREST_FACTOR * float(np.sqrt(2 * power / front_end.n_fft / hann_energy))


def validation_recordings(labels: pd.DataFrame) -> list[str]:
    """The four training recordings to hold out, from their labels alone.

    Every choice is tried. The winner leaves the most classes on both sides, and then holds out of each
    class the share of seconds that is nearest to its share of the recordings.
    """
    lengths = (labels["offset"] - labels["onset"]).groupby([labels["filename"], labels["event_label"]])
    table = lengths.sum().unstack(fill_value=0.0)
    seconds = table.to_numpy()  # (recordings, classes)
    choices = np.array(list(combinations(range(len(seconds)), VALIDATION_RECORDINGS)))
    present = seconds > 0
    holding = present[choices].sum(axis=1)
    one_sided = ((holding == 0) | (holding == present.sum(axis=0))).sum(axis=1)
    share = seconds[choices].sum(axis=1) / seconds.sum(axis=0)
    imbalance = ((share - VALIDATION_RECORDINGS / len(seconds)) ** 2).sum(axis=1)
    return table.index[choices[np.lexsort([imbalance, one_sided])[0]]].tolist()


def _read(paths: list[Path], labels: pd.DataFrame, front_end: FrontEnd) -> tuple[Recordings, pd.DataFrame]:
    """Every recording that has labels. With so few, one less would change the benchmark."""
    labels["filename"] = labels["filename"].str.replace(r".*/", "", regex=True)
    found = {f"{path.stem}.wav": path for path in paths}
    names = sorted(set(labels["filename"]))
    if problems := note("Recordings that have labels are missing", [n for n in names if n not in found]):
        raise InputError(problems[0])
    if paths[0].suffix == ".npy":
        return {name: _stored(found[name], front_end) for name in names}, labels
    recordings, errors = read_recordings({name: found[name] for name in names}, front_end)
    if errors:
        raise InputError(
            f"{note('Damaged recordings', errors)[0]} Delete them and run `rescaps fetch {NAME}`."
        )
    return recordings, labels


def _stored(path: Path, front_end: FrontEnd) -> FileFeatures:
    try:
        log_mels = np.load(path)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    features = np.maximum(log_mels[:-1], np.float16(front_end.floor))  # librosa gives one frame more
    if front_end.peak_scaled:
        features = front_end.scaled(features, estimated_peak(features)).astype(np.float16)
    duration = float(frames_to_seconds(len(features), front_end.frame_seconds))
    return FileFeatures(features, duration, pooch.file_hash(str(path)))
