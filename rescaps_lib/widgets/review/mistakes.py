"""Where a run's answers differ from the reference: between which classes, and in which clips."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescaps_lib.annotations.events import timed, to_frames, to_tags
from rescaps_lib.annotations.scores import Scores

EXCERPT_SECONDS = 10


@dataclass(frozen=True)
class Answers:
    """One recording's ``(cells, classes)`` arrays. A cell is a second, or all of a clip with tags alone."""

    index: int  # of the recording in its split
    true: NDArray[np.bool_]
    found: NDArray[np.bool_]
    scores: NDArray[np.float32]
    start: int | None = None  # the first cell's second, if the cells are seconds

    @property
    def wrongness(self) -> float:
        """The mistakes, each weighed by how far its score is from the truth."""
        return float((np.abs(self.scores - self.true) + 1e-6)[self.true != self.found].sum())

    def excerpts(self) -> Iterator["Answers"]:
        """Stretches that are short enough to listen to."""
        for first in range(0, len(self.true), EXCERPT_SECONDS):
            cells = slice(first, first + EXCERPT_SECONDS)
            start = None if self.start is None else first
            yield Answers(self.index, self.true[cells], self.found[cells], self.scores[cells], start)


def by_clip(scores: Scores, reference: pd.DataFrame, tags: pd.DataFrame) -> list[Answers]:
    """The tags of every recording."""
    true, found = (to_tags(table, scores.filenames, scores.classes) for table in (reference, tags))
    return [Answers(i, true[i, None], found[i, None], scores.clips[i, None]) for i in range(len(true))]


def by_second(scores: Scores, reference: pd.DataFrame, events: pd.DataFrame) -> list[Answers]:
    """The one-second segments of each recording whose events' times are known."""
    if timed(reference).empty:
        return []
    tagged = set(reference.dropna(subset="event_label")["filename"]) - set(timed(reference)["filename"])
    tables = [(table, table.groupby("filename").indices) for table in (reference, events)]
    answers = []
    for index, name in enumerate(scores.filenames):
        if name not in tagged:
            frames, seconds = scores.frames[index], math.ceil(scores.durations[index])
            true, found = (
                to_frames(table.iloc[rows.get(name, [])], scores.classes, seconds, 1)
                for table, rows in tables
            )
            firsts = np.minimum(np.arange(seconds) // scores.frame_seconds, len(frames) - 1).astype(int)
            answers.append(Answers(index, true, found, np.maximum.reduceat(frames, firsts), 0))
    return answers


def confusions(answers: Iterable[Answers], classes: tuple[str, ...]) -> pd.DataFrame:
    """How often each true class (a row) was taken for each class (a column). The last of each is ``None``.

    A missed class counts as taken for the highest-scoring false one in its cell, or else for nothing.
    Other false classes count in the last row. So each class's row adds up to its cells in the reference.
    """
    nothing = len(classes)
    counts = np.zeros((nothing + 1, nothing + 1), int)
    for each in answers:
        missed, false = each.true & ~each.found, each.found & ~each.true
        taken_for = np.where(false.any(axis=1), np.where(false, each.scores, -1).argmax(axis=1), nothing)
        cells, true = np.nonzero(each.true)
        np.add.at(counts, (true, np.where(missed[cells, true], taken_for[cells], true)), 1)
        is_explained = missed.any(axis=1, keepdims=True) & (np.arange(nothing) == taken_for[:, None])
        counts[nothing, :nothing] += (false & ~is_explained).sum(axis=0)
        counts[nothing, nothing] += (~(each.true | each.found).any(axis=1)).sum()
    names = pd.Index([*classes, None], dtype=object)
    return pd.DataFrame(counts, names.rename("true"), names.rename("found"))
