"""DESED: ten classes of domestic sound in 10 s clips, with weak and strong labels (Turpault et al. 2019)."""

from dataclasses import replace

import pandas as pd

from rescaps_lib.annotations import read_events
from rescaps_lib.datasets.base import Dataset
from rescaps_lib.datasets.published.downloads import Part, require
from rescaps_lib.datasets.recordings import from_lists, note
from rescaps_lib.features import FrontEnd
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder

NAME = "desed"
_SYNTHETIC = {"https://zenodo.org/record/6026841/files/dcase_synth.zip": None}
_PUBLIC = {"https://zenodo.org/record/4560759/files/DESED_public_eval.tar.gz": None}
_REAL_LABELS = {"https://zenodo.org/record/4639776/files/audioset_metadata.tar.gz": None}
_STRONG_LABELS = {"https://zenodo.org/record/6444477/files/audioset_strong.tsv": None}
_YOUTUBE = "these are YouTube clips: get them as github.com/turpaultn/DESED describes, and put them there"

LABELS = {
    "weak": Part("the weak labels", "weak.tsv", 1, _REAL_LABELS),
    "strong": Part("the strong labels of real clips", "audioset_strong.tsv", 1, _STRONG_LABELS),
    "synthetic": Part("the synthetic labels", "synthetic21_train/soundscapes.tsv", 1, _SYNTHETIC),
    "validation": Part("the validation labels", "validation.tsv", 1, _REAL_LABELS),
    "public": Part("the public evaluation labels", "public.tsv", 1, _PUBLIC),
}
AUDIO = (
    Part("the weakly labelled audio", "train/weak/*.wav", source=_YOUTUBE),
    Part("the strongly labelled real audio", "train/strong_label_real/*.wav", 0, source=_YOUTUBE),  # optional
    Part("the synthetic audio", "synthetic21_train/soundscapes/*.wav", 10_000, _SYNTHETIC),
    Part("the validation audio", "validation/*.wav", source=_YOUTUBE),
    Part("the public evaluation audio", "eval/public/*.wav", 692, _PUBLIC),
)
PARTS = (*LABELS.values(), *AUDIO)


def load(front_end: FrontEnd, fold: int | None = None) -> Dataset:
    """Train on the weak, strong and synthetic lists, validate on DESED's list, test on the public one."""
    if fold is not None:
        raise InputError(f"{NAME} has no folds.")
    some_of_each = [replace(part, count=min(part.count, 1)) for part in PARTS]  # the rest go in the notes
    files = require(data_folder() / NAME, some_of_each, name=NAME)
    paths = {path.name: path for part in AUDIO for path in part.among(files)}
    weak, strong, synthetic, validation, test = (read_events(p.among(files)[0]) for p in LABELS.values())

    # The published lists overlap. A clip takes its better labels, and a video stays in one split.
    weak = weak[~weak["filename"].isin(strong["filename"])]
    train = pd.concat([weak, strong, synthetic])
    train, leaks = _without_videos_of(train, pd.concat([validation, test]))
    validation, more_leaks = _without_videos_of(validation, test)

    lists = {"training": train, "validation": validation, "public evaluation": test}
    dataset = from_lists(NAME, front_end, lists, paths, weak=set(weak["filename"]))
    left_out = note("Left out, as a validation or test clip comes from the same video", leaks + more_leaks)
    return replace(dataset, notes=(*dataset.notes, *left_out))


def _without_videos_of(labels: pd.DataFrame, later: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    def videos(table: pd.DataFrame) -> pd.Series:
        # Clips are named <video>_<start>_<end>.wav, and most have a Y before YouTube's 11 characters.
        return table["filename"].map(lambda name: name.rsplit("_", 2)[0][-11:])

    shared = videos(labels).isin(videos(later)).to_numpy()
    return labels[~shared], sorted(set(labels["filename"][shared]))
