"""``rescaps fetch``."""

from typing import Annotated

from typer import Argument, Option


def fetch(
    data: Annotated[str, Argument(help="esc10, synthetic, tut2017, desed or dcase2017-task4.")],
    front_end: Annotated[str, Option(help="rescapsnet, capsnet, tut2017 or whisper.")] = "rescapsnet",
    fold: Annotated[
        int | None, Option(min=0, max=4, help="For tut2017: 1 to 4, or 0 for the evaluation set.")
    ] = None,
    no_download: Annotated[bool, Option("--no-download", help="Only check what is there.")] = False,
) -> None:
    """Download and verify a data set, and prepare its features. RESCAPS_DATA names the data folder."""
    from rescaps_lib.datasets import load_dataset, published
    from rescaps_lib.features import as_front_end

    wanted = as_front_end(front_end)
    if not no_download:
        published.download(data, fold=fold)
    dataset = load_dataset(data, front_end=wanted, fold=fold)
    print(f"{data} is ready, with {len(dataset.classes)} classes.")
    for title in ("train", "validation", "test"):
        split = getattr(dataset, title)
        print(f"{title:>10}: {len(split.filenames):,} recordings, {split.durations.sum() / 3600:.2f} hours")
    for line in dataset.notes:
        print(line)
