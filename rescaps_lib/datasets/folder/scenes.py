"""Clips of one sound each say nothing of silence, or of when. Mixed into backgrounds, they teach both."""

import hashlib
import heapq
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from rescaps_lib.annotations.events import timed
from rescaps_lib.audio import Samples, stream_audio
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.datasets.mixing import mixed, simple
from rescaps_lib.datasets.mixing.mixer import SECONDS, Sources
from rescaps_lib.features import windows

# An epoch on a folder is at least ten batches of 32, so the scenes make it under twice as long.
FEWEST_WINDOWS, GROWTH, MOST_SCENES = 320, 1.7, 4_000
PIECES_OF_A_BACKGROUND = 12
MURMURING_CLIPS = 3
EMPTY_SHARE = 0.25


def with_scenes(dataset: Dataset) -> Dataset:
    """See :func:`rescaps_lib.datasets.with_scenes`."""
    files = {name: _by_tag(getattr(dataset, name)) for name in ("train", "validation")}
    if not dataset.folder or not timed(dataset.train.labels).empty or not any(files["train"]):
        return dataset
    folder, rate = dataset.folder, dataset.front_end.sample_rate
    pieces = lru_cache(512)(partial(_loudest_pieces, rate=rate))

    def draw(split: str, label: str, rng: np.random.Generator) -> Samples:
        name = files[split][label][rng.integers(len(files[split][label]))]
        found = pieces(folder / name, 1 if label else PIECES_OF_A_BACKGROUND)
        return found[rng.integers(len(found))]

    def made_up(split: str, _: str, rng: np.random.Generator) -> Samples:
        labels = rng.choice([*files[split]], MURMURING_CLIPS)
        return simple.made_up_place([draw(split, label, rng) for label in labels], rate, rng)

    def extended(name: str, count: int) -> Split:
        split, digest = getattr(dataset, name), f"{dataset.digest} at {rate} Hz"
        sources = Sources(dataset.name, tuple(filter(None, files[name])), digest, draw, rate)
        if not sources.classes:
            return split
        others = replace(sources, classes=("",), draw=draw if "" in files[name] else made_up)
        scenes = mixed.varied_split(sources, others, name, count, dataset.front_end, EMPTY_SHARE, simple)
        is_background = pd.Index(split.filenames).isin(files[name].get("", ()))
        return replace(
            split,
            filenames=split.filenames + scenes.filenames,
            features=(*split.features, *scenes.features),
            durations=np.r_[split.durations, scenes.durations],
            labels=pd.concat([split.labels, scenes.labels], ignore_index=True),
            strong=np.r_[split.strong | is_background, scenes.strong],
            mixed_from=sum(len(files[name][label]) for label in sources.classes),
        )

    own = int(np.ceil(dataset.train.durations / SECONDS).sum())
    count = min(int(GROWTH * max(own, FEWEST_WINDOWS)) - own, MOST_SCENES)
    advice = "A subfolder called background, with recordings of your own place, would be better"
    backgrounds = "your backgrounds" if "" in files["train"] else f"made-up backgrounds. {advice}"
    return replace(
        dataset,
        train=extended("train", count),
        validation=extended("validation", count // 5),
        digest=hashlib.sha256(f"{dataset.digest} {count} scenes {simple.VERSION}".encode()).hexdigest(),
        supervision="strong",
        notes=(
            *dataset.notes,
            f"The training clips are also mixed into {count:,} scenes, over {backgrounds}.",
        ),
    )


def _by_tag(split: Split) -> dict[str, list[str]]:
    """The recordings that hold just one class, by class. Those that hold none are under ""."""
    tags = split.labels[split.labels["onset"].isna() & ~split.labels["filename"].duplicated(keep=False)]
    files = defaultdict(list)
    for label, name in sorted(zip(tags["event_label"].fillna(""), tags["filename"], strict=True)):
        files[label].append(name)
    return dict(files)


def _loudest_pieces(path: Path, count: int, rate: int) -> list[Samples]:
    length = SECONDS * rate
    pieces = (piece - piece.mean() for _, piece in windows.cut(stream_audio(path, rate), length, length))
    return heapq.nlargest(count, pieces, key=np.std)
