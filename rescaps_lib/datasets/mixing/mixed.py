"""The mixer's soundscapes as data sets, with their features cached."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from rescaps_lib.annotations.events import event_table
from rescaps_lib.audio import resample
from rescaps_lib.datasets.base import Dataset, Split
from rescaps_lib.datasets.mixing import mixer, varied
from rescaps_lib.datasets.mixing.mixer import Soundscape, Sources
from rescaps_lib.features import FrontEnd
from rescaps_lib.features.cache import cached, on_all_cores
from rescaps_lib.support.errors import InputError

SIZES = {"train": 2000, "validation": 400, "test": 400}
MOST_CLIPS = 100_000  # 3 GB of ResCapsnet's features
MOST_AT_ONCE = 4
CLIPS_PER_POLYPHONY = 150


@dataclass(frozen=True)
class Scenes(Sequence[Soundscape]):
    """A list of soundscapes that makes each one when it is asked for."""

    make: Callable[[int], Soundscape | varied.Scene]
    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.numbers[index]
        return Scenes(self.make, chosen) if isinstance(chosen, range) else self.make(chosen)


def scenes(sources: Sources, split: str, count: int) -> Scenes:
    """The first ``count`` soundscapes of a split."""
    return Scenes(lambda number: mixer.scene(sources, split, number), range(count))


def load(sources: Sources, front_end: FrontEnd, clips: int | None = None) -> Dataset:
    """``clips`` soundscapes to train on, and a fifth as many (400 at most) each for validation and test."""
    clips = SIZES["train"] if clips is None else clips
    if not isinstance(clips, int | np.integer) or not 1 <= clips <= MOST_CLIPS:
        raise InputError(f"clips must be a whole number from 1 to {MOST_CLIPS:,}, not {clips!r}.")
    sizes = {split: min(max(int(clips) // 5, 1), size) for split, size in SIZES.items()} | {
        "train": int(clips)
    }
    train, validation, test = (
        _split(sources, split, scenes(sources, split, size), front_end) for split, size in sizes.items()
    )
    # Of the recipe, not of the mixed samples, whose last bits differ from machine to machine.
    digest = hashlib.sha256(json.dumps([sources.digest, mixer.VERSION, sizes]).encode()).hexdigest()
    return Dataset(sources.name, sources.classes, front_end, train, validation, test, digest, "weak")


def load_varied(
    name: str,
    sources: Sources,
    others: Sources,
    front_end: FrontEnd,
    counts: Sequence[int] = (4000, 400, 400),
) -> Dataset:
    """The soundscapes of ``varied``, to be learned from with their events' times."""
    sizes = dict(zip(mixer.SPLITS, counts, strict=True))
    train, validation, test = (
        varied_split(sources, others, split, size, front_end) for split, size in sizes.items()
    )
    recipe = json.dumps([name, sources.digest, others.digest, varied.VERSION, sizes])
    digest = hashlib.sha256(recipe.encode()).hexdigest()
    validation = replace(validation, practical=True)
    return Dataset(name, sources.classes, front_end, train, validation, test, digest, "strong")


def varied_split(
    sources: Sources,
    others: Sources | None,
    split: str,
    count: int,
    front_end: FrontEnd,
    empty: float = 0.4,
    style: ModuleType = varied,
) -> Split:
    """The first ``count`` scenes of a split, in the ``style`` of ``varied`` or of ``simple``."""
    clips = Scenes(partial(style.scene, sources, others, split, empty=empty), range(count))
    name = f"{style.__name__} {style.VERSION} {varied.VERSION} {split} {empty} {others and others.digest}"
    return _split(sources, name, clips, front_end)


def overlap(sources: Sources, front_end: FrontEnd) -> Split:
    """Test soundscapes with one event, then with two at once, and so on."""

    def make(index: int) -> Soundscape:
        others, number = divmod(index, CLIPS_PER_POLYPHONY)
        return mixer.overlap_scene(sources, 1 + others, number)

    return _split(sources, "overlap", Scenes(make, range(MOST_AT_ONCE * CLIPS_PER_POLYPHONY)), front_end)


def _split(sources: Sources, name: str, clips: Scenes, front_end: FrontEnd) -> Split:
    shape = (
        len(clips),
        max(1, mixer.SECONDS * front_end.sample_rate // front_end.frame_length),
        front_end.bands,
    )

    rows: dict[int, list[Any]] = {}  # kept from mixing, so that no scene is made twice

    def mix() -> memoryview:
        features = np.empty(shape, np.float16)

        def fill(index: int) -> None:
            clip = clips[index]
            rows[index] = clip.rows
            blocks = resample([clip.samples], clip.sample_rate, front_end.sample_rate)
            features[index] = np.concatenate(list(front_end.stream(blocks)))

        on_all_cores(fill, range(len(clips)))
        return features.data

    def label() -> bytes:
        return json.dumps([row for i in range(len(clips)) for row in rows.get(i) or clips[i].rows]).encode()

    key = (sources.digest, mixer.VERSION, name, len(clips))
    features = np.frombuffer(cached((*key, front_end), mix), np.float16).reshape(shape)
    labels = event_table(json.loads(bytes(cached(key, label))))
    return Split(
        filenames=tuple(labels["filename"].unique()),  # every scene has a row
        features=features,  # type: ignore[arg-type]
        durations=np.full(len(clips), float(mixer.SECONDS)),
        labels=labels,
        strong=np.ones(len(clips), bool),
        front_end=front_end,
    )
