"""Dividing a user's recordings: as they say where they do, and never through the middle of a source."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from rescaps_lib.annotations.events import timed, to_tags
from rescaps_lib.annotations.folders import places_of, split_named
from rescaps_lib.annotations.names import some
from rescaps_lib.datasets.base import SPLITS
from rescaps_lib.datasets.folder.labels import Columns
from rescaps_lib.datasets.folder.siblings import siblings
from rescaps_lib.datasets.folder.stratify import SHARES, TEST, TRAIN, VALIDATION, stratify
from rescaps_lib.datasets.recordings import Recordings, note
from rescaps_lib.support.errors import InputError

FOLDS = 5  # where the user has none of their own


def divide(
    recordings: Recordings, labels: pd.DataFrame, columns: Columns, fold: int | None
) -> tuple[list[Recordings], list[str]]:
    """The training, validation and test recordings, and notes on how they were chosen."""
    names = sorted(recordings, key=lambda name: recordings[name].digest)  # a shuffle that ignores names
    places = places_of(names)
    spelled = {name: columns["split"].get(name, places[name].split) for name in names}
    folds = {name: text for name in names if (text := columns["fold"].get(name, places[name].fold))}
    sources: dict[str, Hashable] = {**siblings(places, _pools(labels)), **columns["group"]}
    classes = sorted(labels["event_label"].dropna().unique())
    has_times = pd.Index(names).isin(timed(labels)["filename"])  # spread like one more class
    tags = dict(zip(names, np.column_stack([to_tags(labels, names, classes), has_times]), strict=True))
    split = _own_split(spelled)
    steps = [
        f"the {SPLITS[part]} recordings are those that you set aside" for part in sorted({*split.values()})
    ]

    def deal(shares: Sequence[float]) -> dict[str, int]:
        """The share that each recording not yet placed falls in."""
        by_source = defaultdict(list)
        for name in names:
            if name not in split:
                by_source[sources[name]].append(name)
        groups = sorted(by_source.values(), key=len, reverse=True)  # small ones even the shares out
        if len(groups) < 2:
            raise InputError(
                "Training and validation need two recordings from different sources, besides any that are "
                f"set aside. There is only this source: {some(groups[0]) if groups else 'none'}."
            )
        held = np.array([np.any([tags[name] for name in group], axis=0) for group in groups])
        seconds = np.array([sum(recordings[name].duration for name in group) for group in groups])
        parts = stratify(held, seconds, np.array(shares))
        return {name: part for group, part in zip(groups, parts, strict=True) for name in group}

    if fold is not None or (folds and TEST not in split.values()):
        role = VALIDATION if TEST in split.values() else TEST
        if role in split.values():
            raise InputError(
                "You have set aside validation and test recordings, so there is no fold to choose."
            )
        whose = "your" if folds else "our"
        folds = folds or {name: str(part + 1) for name, part in deal([1 / FOLDS] * FOLDS).items()}
        chosen, count = _choose_fold(folds, fold), len({*folds.values()})
        split = {name: role for name, text in folds.items() if text == chosen} | split
        steps.append(f"the {SPLITS[role]} recordings are fold {chosen!r} of {whose} {count} (see --fold)")
    if not split:
        split = deal(SHARES.tolist())
        steps.append("about 70% of each class trains, 15% validates and 15% tests")
    elif VALIDATION not in split.values():
        split |= deal([1 - SHARES[VALIDATION], SHARES[VALIDATION]])
        steps.append("about 15% of the others validate")

    parts = [
        {name: each for name, each in recordings.items() if split.get(name, TRAIN) == part}
        for part in (TRAIN, VALIDATION, TEST)
    ]
    if not parts[TRAIN]:
        raise InputError("Every recording is set aside for validation or test, so none is left to train on.")
    return parts, [f"The split: {'; '.join(steps)}.", *_about_sources(parts, sources, bool(columns["group"]))]


def _pools(labels: pd.DataFrame) -> dict[str, list[str]]:
    """The clips of each class. Recordings with times hold many classes, so they are all one pool."""
    first = labels.drop_duplicates("filename")
    everything = " ".join(timed(labels)["event_label"].unique())
    pools = first["event_label"].fillna("background").where(first["onset"].isna(), everything)
    return first["filename"].groupby(pools).agg(list).to_dict()


def _own_split(spelled: Mapping[str, str | None]) -> dict[str, int]:
    """The recordings that the user has kept from training. What "dev" and "eval" mean depends on the rest."""
    meanings = {text: split_named(text) for text in spelled.values() if text}
    if unknown := [text for text, meaning in meanings.items() if not meaning]:
        raise InputError(f"A split must be train, validation or test, not {some(sorted(unknown))}.")
    said = {*meanings.values()}
    for text, meaning in meanings.items():
        if text.lower().startswith("dev") and "train" not in said and all(spelled.values()):
            meanings[text] = "train"
        elif meaning == "test" and text.lower().startswith("eval") and "validation" not in said:
            meanings[text] = "validation" if any(t.lower().startswith("test") for t in meanings) else "test"
    parts = {name: SPLITS.index(str(meanings[text])) for name, text in spelled.items() if text}
    return {name: part for name, part in parts.items() if part != TRAIN}


def _choose_fold(folds: Mapping[str, str], fold: int | None) -> str:
    """The fold with that number in its name, or else the first. Folds without numbers count from 1."""
    texts = sorted({*folds.values()})
    numbered = {
        int(found[0]): text for text in texts if (found := re.search(r"-?\d{1,9}", text.strip("fold-")))
    }
    numbered = numbered if len(numbered) == len(texts) else dict(enumerate(texts, 1))
    if fold is not None and fold not in numbered:
        raise InputError(f"There is no fold {fold}. The folds are {some(sorted(numbered), 20)}.")
    return numbered[min(numbered) if fold is None else fold]


def _about_sources(parts: Sequence[Recordings], sources: Mapping[str, Hashable], given: bool) -> list[str]:
    groups, homes = defaultdict(list), defaultdict(set)
    for index, part in enumerate(parts):
        for name in part:
            groups[sources[name]].append(name)
            homes[sources[name]].add(index)
    divided = [some(groups[source], 2) for source, indices in homes.items() if len(indices) > 1]
    advice = "If that is wrong, name each file's source in a table with the columns filename and group."
    if len(largest := max(groups.values(), key=len)) == 1:
        return (
            []
            if given
            else [f"No names look like cuts of one recording, so each file counts alone. {advice}"]
        )
    by = "your groups" if given else "their names"
    return [
        f"By {by}, the files come from {len(groups):,} sources. One gave {some(largest, 2)}. "
        + ("" if divided else "No source is in two splits. ")
        + ("" if given else advice),
        *note("Sources that your own split divides, which will flatter the scores", divided, most=3),
    ]
