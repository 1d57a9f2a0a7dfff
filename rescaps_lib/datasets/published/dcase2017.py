"""DCASE 2017 Task 4: 17 classes of warning and vehicle sounds in 10 s clips (Mesaros et al. 2017)."""

from rescaps_lib.annotations import read_events
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.datasets.published.downloads import Part, require
from rescaps_lib.datasets.recordings import from_lists
from rescaps_lib.features import FrontEnd
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder

NAME = "dcase2017-task4"
_SOURCE = "get it from dcase.community/challenge2017/task-large-scale-sound-event-detection"

LABELS = {
    "training": Part("the training list", "groundtruth_weak_label_training_set.csv", source=_SOURCE),
    "testing": Part("the testing list", "groundtruth_strong_label_testing_set.csv", source=_SOURCE),
    "evaluation": Part("the evaluation list", "groundtruth_strong_label_evaluation_set.csv", source=_SOURCE),
}
AUDIO = Part("the audio", "Y*.wav", source=_SOURCE)
PARTS = (*LABELS.values(), AUDIO)


def load(front_end: FrontEnd, fold: int | None = None) -> Dataset:
    """Train on the weak labels, validate on the challenge's "testing" list, test on its evaluation list."""
    if fold is not None:
        raise InputError(f"{NAME} has no folds.")
    files = require(data_folder() / NAME, PARTS, name=NAME)
    # A file is named Y + its name in the lists, even where that name starts with a Y of its own.
    paths = {path.name[1:]: path for path in AUDIO.among(files)}
    lists = {what: read_events(part.among(files)[0]) for what, part in LABELS.items()}
    return from_lists(
        NAME, front_end, lists, paths, weak=set(lists["training"]["filename"]), supervision="weak"
    )
