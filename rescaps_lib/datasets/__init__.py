"""Data sets by name or by folder. Each one's module is imported when it is first needed."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from rescaps_lib.support.errors import InputError, choose

if TYPE_CHECKING:
    from rescaps_lib.datasets.base import Dataset, Split
    from rescaps_lib.datasets.mixing.mixer import Soundscape, Sources
    from rescaps_lib.features import FrontEnd

MIXED = {"synthetic": "mixing.street", "esc10": "published.esc10"}  # modules with ``sources()``
RECORDED = {"tut2017": "tut2017", "desed": "desed", "dcase2017-task4": "dcase2017"}  # and with ``load()``
DATASETS = (*MIXED, "esc10-varied", *RECORDED)


def load_dataset(
    data: str | Path,
    *,
    front_end: str | FrontEnd = "rescapsnet",
    fold: int | None = None,
    clips: int | None = None,
    label_column: str | None = None,
) -> Dataset:
    """Load a data set as log-mels and labels.

    Parameters
    ----------
    data
        One of ``DATASETS``, or a folder of your own. A name wins: write ``./esc10`` for a folder so called.
    front_end
        One of ``FRONT_ENDS``, or its name.
    fold
        The fold to test on, where the data set has official ones. A folder has its own folds, or else five.
    clips
        For ``synthetic`` and ``esc10``: how many soundscapes to train on (2,000 by default). Validation and
        test get a fifth as many, up to 400 each. A smaller set is always the start of a larger one.
    label_column
        For a folder: the column of its tables that holds the labels, where more than one could.

    Returns
    -------
    Dataset
        Its ``classes``, ``front_end``, and ``train``, ``validation`` and ``test`` splits. A split has
        ``filenames``, ``durations``, ``labels`` (an event table) and ``features``, each ``(frames, bands)``.
    """
    from rescaps_lib.features import as_front_end

    front_end = as_front_end(front_end)
    check_name(data)
    if clips is not None and data not in MIXED:
        raise InputError(f"Only {' and '.join(MIXED)} can be made with a chosen number of clips, not {data}.")
    if data not in DATASETS:
        return _module("folder").load(Path(data).expanduser(), front_end, fold, label_column)
    if label_column is not None:
        raise InputError(f"{data} has its own labels, so there is no label column to choose.")
    if data in RECORDED:
        return _module(f"published.{RECORDED[str(data)]}").load(front_end=front_end, fold=fold)
    if fold is not None:
        raise InputError(f"{data} has one fixed split, so there is no fold to choose.")
    if data == "esc10-varied":
        return _module("mixing.mixed").load_varied(data, _sources("esc10"), _sources("synthetic"), front_end)
    return _module("mixing.mixed").load(_sources(str(data)), front_end, clips)


def with_scenes(dataset: Dataset) -> Dataset:
    """Add scenes, whose times are known, to a folder of tagged clips. ``train`` does this by default.

    The training and validation splits each get scenes that are mixed from their own clips with one tag, and
    their own recordings with none. The test split stays as it is, and so does any other kind of data set.
    """
    return _module("folder.scenes").with_scenes(dataset) if dataset.folder else dataset


def check_name(data: str | Path) -> None:
    """Refuse what is neither a data set's name nor a folder."""
    if data not in DATASETS and not (data and Path(data).expanduser().is_dir()):
        raise InputError(
            f"{str(data)!r} is neither a folder nor one of the data sets: {', '.join(DATASETS)}."
        )


def soundscapes(name: str, split: str) -> Sequence[Soundscape]:
    """The audio of ``synthetic`` or ``esc10``, in the order of its train, validation or test split.

    Examples
    --------
    >>> soundscapes("synthetic", "test")[0].samples.shape
    (160000,)
    """
    from rescaps_lib.datasets.mixing import mixed

    count = choose("split", split, mixed.SIZES)
    return mixed.scenes(_sources(name), split, count)


def overlap_split(name: str, front_end: str | FrontEnd = "rescapsnet") -> Split:
    """150 test soundscapes each with 1, 2, 3 and 4 events of different classes, which all sound at once."""
    from rescaps_lib.datasets.mixing import mixed
    from rescaps_lib.features import as_front_end

    return mixed.overlap(_sources(name), as_front_end(front_end))


def _sources(name: str) -> Sources:
    return _module(choose("mixed data set", name, MIXED)).sources()


def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
