"""The τ₂ explorer for a recording of the reader's own, of any length."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from IPython.display import Markdown
from numpy.typing import NDArray

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import stream_audio
from rescaps_lib.decoding import Decoding
from rescaps_lib.support.errors import InputError
from rescaps_lib.widgets.controls import Control, is_static
from rescaps_lib.widgets.drawing import clock
from rescaps_lib.widgets.explorer import Excerpt, excerpt_frames, explore

# Twelve excerpts keep a page to a few megabytes, whatever the recording's length.
EXCERPT_SECONDS, MOST_EXCERPTS = 30, 12
SHORTEST_SECONDS = 5


def explore_recording(path: str | Path, scores: Scores, decoding: Decoding) -> Control:
    """The explorer for one scored file.

    A long recording is offered whole, without sound, and as the twelve half-minutes that score highest.
    """
    duration = float(scores.durations[0])
    starts = np.arange(0, max(duration - SHORTEST_SECONDS, 1), EXCERPT_SECONDS).tolist()
    excerpts = [
        Excerpt(f"{clock(start)} to {clock(end)}", 0, start, end)
        for start, end in zip(starts, [*starts[1:], duration], strict=True)
    ]
    excerpts.sort(key=lambda excerpt: -excerpt_frames(scores, excerpt).max())
    excerpts = sorted(excerpts[:MOST_EXCERPTS], key=lambda excerpt: excerpt.start)
    clips = list(_with_sound(excerpts, stream_audio(path, Excerpt.sample_rate)))
    if len(starts) > 1:
        clips.append(Excerpt("the whole recording, without sound", 0, 0.0, duration))
    return explore(scores, clips=clips, decoding=decoding, alternatives=[Decoding()])


def explore_file(path: str | Path, run: str | Path | None = None) -> Control:
    """Score an audio file with a run's detector, or with the shipped one, and explore the result."""
    from rescaps_lib.detector import Detector

    detector = Detector.load(run)
    return explore_recording(path, detector.score_file(path), detector.decoding)


def explore_upload(run: str | Path | None = None) -> Any:
    """A button that takes an audio file from the reader's computer, and explores it."""
    if is_static():
        return Markdown("*In a running notebook, a button here takes a recording of your own.*")
    button = ipywidgets.FileUpload(accept="audio/*", description="Your sound")
    box = ipywidgets.VBox([button])

    def receive(_change: object) -> None:
        uploads = button.value
        if isinstance(uploads, dict):  # ipywidgets 7, which Colab has
            uploads = [{"name": name, **upload} for name, upload in uploads.items()]
        if not uploads:
            return
        box.children = [button, ipywidgets.Label("Listening…")]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / Path(uploads[-1]["name"]).name
            path.write_bytes(uploads[-1]["content"])
            try:
                box.children = [button, explore_file(path, run).widget()]
            except InputError as error:
                box.children = [button, ipywidgets.HTML(escape(str(error).replace(str(path), path.name)))]

    button.observe(receive, "value")
    return box


def _with_sound(excerpts: Iterable[Excerpt], blocks: Iterator[NDArray[np.float32]]) -> Iterator[Excerpt]:
    """Cut the samples of excerpts, which are in order of time, out of one pass through the recording."""
    block, position = np.zeros(0, np.float32), 0
    for excerpt in excerpts:
        first, after = (round(seconds * excerpt.sample_rate) for seconds in (excerpt.start, excerpt.end))
        pieces = [block[max(first - position, 0) : after - position].copy()]
        while position + len(block) < after and (following := next(blocks, None)) is not None:
            block, position = following, position + len(block)
            pieces.append(block[max(first - position, 0) : after - position].copy())
        yield replace(excerpt, samples=np.concatenate(pieces))
