"""Finding the sound of a run's recordings again. A run stores their names and scores alone."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import Samples, resample, stream_audio
from rescaps_lib.datasets import MIXED, RECORDED, soundscapes
from rescaps_lib.features import FrontEnd
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import data_folder, files_under

Sound = Callable[[], Iterable[Samples]]  # gives a recording's blocks, at the front end's rate
PIECE = re.compile(r"(.*) from frame (\d+)", re.DOTALL)  # as training from tags cuts up a long recording


def find_sounds(data: str | Path, split: str, scores: Scores, front_end: FrontEnd) -> dict[int, Sound]:
    """The sound of each recording that a folder or a named data set has, by its index."""
    if data in MIXED:
        scenes = soundscapes(str(data), split)

        def mix(index: int) -> Iterable[Samples]:
            if (scene := scenes[index]).filename != scores.filenames[index]:
                raise InputError(f"{scores.filenames[index]} is not in the {split} split of {data}.")
            return resample([scene.samples], scene.sample_rate, front_end.sample_rate)

        return {index: partial(mix, index) for index in range(min(len(scores.filenames), len(scenes)))}
    # Published sets list their files without folders, and DCASE's without the Y in front.
    published = {path.name: path for path in files_under(data_folder() / data)} if data in RECORDED else {}
    sounds: dict[int, Sound] = {}
    for index, name in enumerate(scores.filenames):
        piece = PIECE.fullmatch(name)
        name, first = (piece[1], int(piece[2]) * front_end.frame_length) if piece else (name, 0)
        path = published.get(f"Y{name}") or published.get(name) or Path(data).expanduser() / name
        if path.is_file():
            duration = None if piece else scores.durations[index]
            sounds[index] = partial(_read, path, front_end.sample_rate, first, duration)
    return sounds


def _read(path: Path, rate: int, first: int, duration: float | None) -> Iterable[Samples]:
    done = 0
    for block in stream_audio(path, rate):
        yield block[max(first - done, 0) :]
        done += len(block)
    if duration is not None and abs(done / rate - duration) > 0.1:
        raise InputError(f"{path} lasts {done / rate:.1f} s, but the run heard {duration:.1f} s.")


def cut(sound: Sound, spans: Sequence[tuple[float, float]], rate: int) -> list[Samples]:
    """The samples of each span of seconds, in one pass over a recording of any length."""
    pieces: list[list[Samples]] = [[] for _ in spans]
    done = 0
    for block in sound():
        for kept, span in zip(pieces, spans, strict=True):
            first, after = (max(round(seconds * rate) - done, 0) for seconds in span)
            kept.append(block[first:after].copy())
        done += len(block)
    return [np.concatenate(kept) for kept in pieces]
