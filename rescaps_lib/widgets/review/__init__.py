"""One page for a run: the confusions between its classes, and its worst clips to see and hear."""

import warnings
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

import pandas as pd

from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import Samples
from rescaps_lib.decoding import decode
from rescaps_lib.records import Run
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import write_text
from rescaps_lib.widgets.pages import Page
from rescaps_lib.widgets.review import page
from rescaps_lib.widgets.review.mistakes import EXCERPT_SECONDS, Answers, by_clip, by_second, confusions
from rescaps_lib.widgets.review.sounds import cut, find_sounds

MOST_CLIPS = 200
NAME_THE_DATA = "If the recordings are in a folder, name it with --data, or data= in Python."


@dataclass(frozen=True, eq=False)
class Review(Page):
    """A run's mistakes. It shows itself in a notebook."""

    title: str
    confusions: dict[str, pd.DataFrame] = field(repr=False)  # in "clips", and "seconds" if times are known
    worst: pd.DataFrame = field(repr=False)  # filename, onset, offset and mistakes of each clip shown
    body: str = field(repr=False)

    def html(self) -> str:
        return f'{page.STYLE}<div class="rescaps-review tex2jax_ignore mathjax_ignore">{self.body}</div>'

    def save(self, path: str | Path) -> None:
        """Write one HTML file, which holds its pictures and sounds."""
        write_text(Path(path).expanduser(), self.page(self.title))


def review_run(
    run: Run | str | Path, *, data: str | Path | None = None, split: str | None = None, clips: int = 12
) -> Review:
    """Show what a finished run gets wrong, from the scores that it stored.

    Parameters
    ----------
    run
        A run, or its folder.
    data
        The folder that it was trained on, if that has moved or the run does not record it.
    split
        "test" or "validation". By default, the one that the run's scores were printed for.
    clips
        How many of the worst clips to show. A long recording counts as clips of 10 s.

    Returns
    -------
    Review
        With ``confusions``, the ``worst`` clips, and ``save(path)`` to write its page.

    Examples
    --------
    >>> review_run("runs/mine").save("mistakes.html")  # doctest: +SKIP
    """
    if not 0 <= clips <= MOST_CLIPS:
        raise InputError(f"A review shows 0 to {MOST_CLIPS} clips, not {clips}.")
    run = run if isinstance(run, Run) else Run.load(run)
    split, settings = split or run.record["scored_on"], run.record["settings"]
    stored, reference, detector = run.scores(split), run.reference(split), run.detector
    source = data or run.record.get("data_folder") or settings["data"]
    sounds = find_sounds(source, split, stored, detector.front_end)
    if data and not sounds:
        raise InputError(f"{data} holds none of the run's recordings, such as {stored.filenames[0]}.")
    # The reference was read from text, which trims its names.
    scores = replace(
        stored,
        filenames=tuple(map(str.strip, stored.filenames)),
        classes=tuple(map(str.strip, stored.classes)),
    )
    events = decode(scores, detector.decoding)
    tags = replace(detector, classes=scores.classes).tags(scores)
    answers = {"seconds": by_second(scores, reference, events), "clips": by_clip(scores, reference, tags)}
    counts = {unit: confusions(found, scores.classes) for unit, found in answers.items() if found}

    finest = {each.index: each for each in answers["clips"] + answers["seconds"]}
    wrong = [clip for each in finest.values() for clip in each.excerpts() if clip.wrongness]
    wrong.sort(key=lambda clip: (clip.index not in sounds, -clip.wrongness))  # those to hear come first
    shown = [(clip, _span(clip, scores)) for clip in wrong[:clips]]
    samples: dict[int, Samples] = {}
    problems = []
    for index in sorted({clip.index for clip, _ in shown} & sounds.keys()):
        spans = {place: span for place, (clip, span) in enumerate(shown) if clip.index == index}
        try:
            pieces = cut(sounds[index], list(spans.values()), detector.front_end.sample_rate)
            samples |= dict(zip(spans, pieces, strict=True))
        except InputError as error:
            problems.append(f"{error} It is shown without its sound.")
    if shown and not sounds:
        problems.append(f"The recordings of {source} were not found, so there is no sound. {NAME_THE_DATA}")
    for problem in problems:
        warnings.warn(problem, stacklevel=2)

    title = f"Mistakes of {settings['model']} on {settings['data'].removesuffix('/')}"
    metrics = run.record["validation_metrics" if split == "validation" else "metrics"]
    kinds = [kind for kind in ("tagging", "segment", "event") if f"{kind}_f" in metrics]
    headline = [f"{kind} F {metrics[f'{kind}_f']:.2f}" for kind in kinds]
    parts = [
        f"<p>The {split} split has {len(scores.filenames):,} recordings: {', '.join(headline)}.</p>",
        *(page.confusion_table(table, unit) for unit, table in counts.items()),
        f"<h2>The worst clips</h2><p>Clips with a mistake: {len(wrong):,}. "
        "The more mistakes a clip has and the surer they were, the earlier it comes.</p>",
        *(f"<p><b>{escape(problem)}</b></p>" for problem in problems),
        *(
            page.card(clip, span, scores, (reference, events), samples.get(place), detector.front_end)
            for place, (clip, span) in enumerate(shown)
        ),
    ]
    worst = pd.DataFrame(
        [(scores.filenames[clip.index], *span, page.describe(clip, scores.classes)) for clip, span in shown],
        columns=["filename", "onset", "offset", "mistakes"],
    )
    return Review(title, counts, worst, "".join(parts))


def _span(clip: Answers, scores: Scores) -> tuple[float, float]:
    """The seconds to show. For a long recording with tags alone, that is where a wrong class peaks."""
    start, duration = clip.start, float(scores.durations[clip.index])
    if start is None:
        peak = scores.frames[clip.index][:, (clip.true != clip.found)[0]].max(axis=1).argmax()
        start = max(
            int(min(peak * scores.frame_seconds - EXCERPT_SECONDS / 2, duration - EXCERPT_SECONDS)), 0
        )
    return start, min(start + EXCERPT_SECONDS, duration)
