"""What each script in ``data_scripts`` does."""

import argparse
import sys
from collections.abc import Sequence

from rescaps_lib.datasets import load_dataset
from rescaps_lib.datasets.published.downloads import Part, fetch
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder


def prepare(name: str, parts: Sequence[Part] = (), *, description: str | None = None) -> None:
    """Fetch the missing ``parts``, compute the features into the cache, and print what the data set holds."""
    parser = argparse.ArgumentParser(description=description, epilog="RESCAPS_DATA names the data folder.")
    parser.add_argument("--front-end", choices=FRONT_ENDS, default="rescapsnet", help="default: %(default)s")
    parser.add_argument("--fold", type=int, help="for tut2017: 1 to 4, or 0 for the evaluation set")
    if parts:
        parser.add_argument("--no-download", action="store_true", help="only check what is already there")
    arguments = parser.parse_args()
    try:
        if parts and not arguments.no_download:
            fetch(data_folder() / name, parts)
        dataset = load_dataset(name, front_end=arguments.front_end, fold=arguments.fold)
    except InputError as error:
        sys.exit(str(error))
    print(f"{name} is ready, with {len(dataset.classes)} classes.")
    for title, split in [
        ("train", dataset.train),
        ("validation", dataset.validation),
        ("test", dataset.test),
    ]:
        print(f"{title:>10}: {len(split.filenames):,} recordings, {split.durations.sum() / 3600:.2f} hours")
    for line in dataset.notes:
        print(line)
