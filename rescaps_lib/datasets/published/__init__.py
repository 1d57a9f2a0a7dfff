"""The published data sets, and their downloads."""

from importlib import import_module

from rescaps_lib.datasets import DATASETS, RECORDED
from rescaps_lib.support.errors import choose
from rescaps_lib.support.files import data_folder


def download(name: str, *, fold: int | None = None) -> None:
    """Fetch into the data folder those missing parts of a data set that have a public address.

    For TUT's folds 1 to 4, its evaluation set is left out. ESC-10 is fetched whenever it is first used.
    """
    if choose("data set", name, dict.fromkeys(DATASETS) | RECORDED):
        from rescaps_lib.datasets.published.downloads import fetch

        module = import_module(f"{__name__}.{RECORDED[name]}")
        fetch(data_folder() / name, getattr(module, "DEVELOPMENT", module.PARTS) if fold else module.PARTS)
