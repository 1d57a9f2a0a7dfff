"""The τ₂ explorer: hear a clip, move the threshold, and watch its events and the whole set's scores.

A score's *level* is how many of the slider's thresholds it reaches. Python smooths the levels, once for
each post-processing. The page then only compares and counts, so it needs no kernel, even in a notebook.
"""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rescaps_lib.annotations.events import frame_edges, timed
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import resample
from rescaps_lib.decoding import RESCAPSNET_DECODING, Decoding, smooth
from rescaps_lib.metrics.counts import _clips_of_equal_length, _pool_segments, _true_segments
from rescaps_lib.metrics.tuning import FILL_GAP_SECONDS, MEDIAN_SECONDS, THRESHOLDS
from rescaps_lib.plots.style import FALSE_ALARM, HIT, MISS
from rescaps_lib.support.errors import choose
from rescaps_lib.widgets.media import credit_html
from rescaps_lib.widgets.pages import Page, asset, json_script
from rescaps_lib.widgets.sound import RATE, Sound, sound

# Whatever a run can choose, and the paper's.
POST_PROCESSING = (
    *(Decoding(0.5, median, gap) for gap, median in product(FILL_GAP_SECONDS, MEDIAN_SECONDS)),
    RESCAPSNET_DECODING,
)
PLAIN = Decoding()
DEFAULT_CLIPS = 8


@dataclass(frozen=True, repr=False)
class Explorer(Page):
    """As a cell's last line it shows itself. ``page`` gives it as a file."""

    data: dict[str, Any]

    def html(self) -> str:
        code = "".join(map(asset, ["counting.js", "player.js", "lanes.js", "charts.js", "explorer.js"]))
        return (
            f"<style>{asset('controls.css')}{asset('explorer.css')}</style>"
            '<div class="rescaps-control rescaps-explorer mathjax_ignore" data-lm-suppress-shortcuts '
            f'style="--hit:{HIT};--miss:{MISS};--false-alarm:{FALSE_ALARM}">'
            f"{asset('explorer.html')}{json_script(self.data)}"
            f"<script>(() => {{{code}explore(document.currentScript.parentElement)}})()</script></div>"
        )


def explore(
    scores: Scores,
    reference: pd.DataFrame | None = None,
    *,
    clips: Iterable[Any] | None = None,
    decoding: Decoding = PLAIN,
    alternatives: Sequence[Decoding] = POST_PROCESSING,
) -> Explorer:
    """The τ₂ explorer for a detector's scores.

    Parameters
    ----------
    scores
        The whole set. With a reference, the curves count all of it.
    reference
        An event table with the file names of ``scores``. Without one, events are counted and not judged.
    clips
        The few clips to offer: file names, or soundscapes, which can be heard too. By default, eight names.
    decoding
        The threshold and the post-processing to start from.
    alternatives
        The other post-processing to offer. By default, all that a run chooses among, and the paper's.

    Returns
    -------
    Explorer
        Its ``page(title)`` is the text of a web page that stands alone.

    Examples
    --------
    >>> explore(run.scores("test"), data.test.labels, decoding=run.detector.decoding)  # doctest: +SKIP
    """
    sounds: dict[str, Sound | None] = {}
    for clip in scores.filenames[:DEFAULT_CLIPS] if clips is None else clips:
        if isinstance(clip, str):
            sounds[clip] = None
        else:
            heard = sound(list(resample([clip.samples], clip.sample_rate, RATE)).copy)
            sounds[clip.filename] = heard | {"credit": credit_html(getattr(clip, "placements", ()))}
    return explore_sounds(scores, reference, sounds, decoding, alternatives)


def explore_sounds(
    scores: Scores,
    reference: pd.DataFrame | None,
    sounds: Mapping[str, Sound | None],
    decoding: Decoding,
    alternatives: Sequence[Decoding],
) -> Explorer:
    """The explorer for the recordings that ``sounds`` names."""
    posts = {_describe(post): post for post in (PLAIN, *alternatives, decoding)}
    thresholds = np.union1d(THRESHOLDS, [decoding.threshold, RESCAPSNET_DECODING.threshold])
    frames, segments = _levels(scores, list(posts.values()), thresholds)
    lengths = np.ceil(scores.durations).astype(int)
    starts = np.cumsum(lengths) - lengths
    clips = []
    for name, heard in sounds.items():
        i = choose("clip", name, {filename: i for i, filename in enumerate(scores.filenames)})
        edges = frame_edges(len(scores.frames[i]), scores.frame_seconds, scores.durations[i])
        clip = {"name": name, "seconds": float(scores.durations[i]), "firstSegment": int(starts[i])}
        if reference is not None:
            true = timed(reference[reference["filename"] == name])
            clip["reference"] = true[["onset", "offset", "event_label"]].to_numpy().tolist()
        clips.append(clip | {"levels": _packed(frames[i][:, : len(edges) - 1]), "sound": heard})
    data = {
        "classes": scores.classes,
        "frameSeconds": scores.frame_seconds,
        "thresholds": thresholds.tolist(),
        "posts": list(posts),
        "start": {"threshold": decoding.threshold, "post": _describe(decoding)},
        "paper": RESCAPSNET_DECODING.threshold,
        "recordings": len(scores.filenames),
        "clips": clips,
    }
    if reference is not None:
        data["truth"] = _packed(_true_segments(scores, reference, starts, lengths))
        data["segments"] = _packed(np.concatenate([segments[i] for i in sorted(segments)], axis=1))
    return Explorer(data)


def _levels(scores: Scores, posts: Sequence[Decoding], thresholds: NDArray) -> tuple[dict[int, NDArray], ...]:
    """For each recording, the levels of its ``(posts, frames, classes)``, and likewise of its seconds."""
    frames, segments = {}, {}
    for (_, duration), clips in _clips_of_equal_length(scores).items():
        raw = np.stack([scores.frames[clip] for clip in clips], axis=1)
        raw = np.searchsorted(thresholds.astype(np.float32), raw, side="right").astype(np.uint8)
        smoothed = np.stack([smooth(raw, post, scores.frame_seconds) for post in posts])
        pooled = np.stack([_pool_segments(one, scores.frame_seconds, duration) for one in smoothed])
        for place, clip in enumerate(clips):
            frames[clip], segments[clip] = smoothed[:, :, place], pooled[:, :, place]
    return frames, segments


def _packed(levels: ArrayLike) -> str:
    return b64encode(zlib.compress(np.asarray(levels, np.uint8).tobytes())).decode()


def _describe(post: Decoding) -> str:
    steps = {
        "median": post.median_seconds,
        "fill gaps ≤": post.fill_gap_seconds,
        "drop runs ≤": post.drop_run_seconds,
    }
    return ", ".join(f"{step} {seconds:g} s" for step, seconds in steps.items() if seconds) or "none"
