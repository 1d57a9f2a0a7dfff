"""The HTML of a run's review: a table of confusions, and a card for each clip."""

from html import escape

import numpy as np
import pandas as pd

from rescaps_lib import plots
from rescaps_lib.annotations.events import timed
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import Samples
from rescaps_lib.features import FrontEnd
from rescaps_lib.widgets.media import audio_html, figure_html
from rescaps_lib.widgets.review.mistakes import Answers

MOST_CLASSES = 30  # in a table
MOST_ROWS = 6  # in a clip's figure
STYLE = f"""<style>
.rescaps-review, .rescaps-page > h1 {{ max-width: 780px; margin: auto; padding: 8px 16px;
  font-family: system-ui, sans-serif; overflow-wrap: anywhere }}
.rescaps-review {{ font-size: 15px; line-height: 1.5; color: {plots.INK}; background: white }}
.rescaps-review .scrolls {{ overflow-x: auto }}
.rescaps-review table {{ border-collapse: collapse; font-size: 13px; color: inherit; table-layout: auto }}
.rescaps-review table tr {{ background: white !important }}
.rescaps-review td {{ text-align: center; padding: 5px; min-width: 2em; border: 1px solid #E4E7EB }}
.rescaps-review :is(td, th) {{ white-space: nowrap }}
.rescaps-review th {{ font-weight: normal; text-align: right; padding: 4px 8px }}
.rescaps-review thead th {{ vertical-align: bottom; text-align: center }}
.rescaps-review thead span {{ writing-mode: vertical-rl; rotate: 180deg }}
.rescaps-review article {{ border-top: 1px solid #E4E7EB; margin-top: 20px }}
.rescaps-review article :is(h3, p) {{ font-size: 15px; margin: 8px 0 }}
.rescaps-review audio {{ display: block; width: 100%; max-width: 720px }}
</style>"""


def confusion_table(counts: pd.DataFrame, unit: str) -> str:
    """A table whose cells are shaded by their share of the row: blue where right, and pink where wrong."""
    values, names = counts.to_numpy(), [*map(escape, counts.index[:-1]), "<i>nothing</i>"]
    totals = values.sum(axis=1)
    mistakes = (totals + values.sum(axis=0) - 2 * values.diagonal())[:-1]
    shown = [*sorted(np.argsort(-mistakes, kind="stable")[:MOST_CLASSES]), len(mistakes)]

    def cell(true: int, found: int) -> str:
        count, colour = values[true, found], plots.HIT if true == found else plots.FALSE_ALARM
        if not count:
            return "<td></td>"
        opacity = round(15 + 150 * (count / totals[true]) ** 0.7)
        return f'<td style="background:{colour}{opacity:02x}">{count:,}</td>'

    def share(true: int) -> str:
        return f"{values[true, true] / totals[true]:.0%}" if totals[true] and true != shown[-1] else ""

    head = "".join(f'<th scope="col"><span>{names[k]}</span></th>' for k in shown)
    body = "".join(
        f'<tr><th scope="row">{names[true]}</th>{"".join(cell(true, found) for found in shown)}'
        f"<th>{share(true)}</th></tr>"
        for true in shown
    )
    only = f" These are the {MOST_CLASSES} classes with the most mistakes." * (len(shown) < len(names))
    return (
        f"<h2>Confusions, in {unit}</h2>"
        f"<p>Each row is what was there, and each column what was found. The last row holds "
        f"the false alarms that took no missed class's place.{only}</p>"
        f'<div class="scrolls"><table><thead><tr><th></th>{head}<th>recall</th></tr></thead>'
        f"{body}</table></div>"
    )


def describe(clip: Answers, classes: tuple[str, ...]) -> str:
    """What was missed, false and right in a clip, with each class's highest score there."""
    kinds = {
        "Missed": clip.true & ~clip.found,
        "False": clip.found & ~clip.true,
        "Right": clip.true & clip.found,
    }
    sentences = []
    for kind, cells in kinds.items():
        items = [
            f"{classes[k]} ({f'{cells[:, k].sum()} s, ' * (clip.start is not None)}"
            f"score {clip.scores[cells[:, k], k].max():.2f})"
            for k in np.flatnonzero(cells.any(axis=0))
        ]
        sentences += [f"{kind}: {', '.join(items)}."] * bool(items)
    return " ".join(sentences)


def card(
    clip: Answers,
    span: tuple[float, float],
    scores: Scores,
    tables: tuple[pd.DataFrame, pd.DataFrame],
    samples: Samples | None,
    front_end: FrontEnd,
) -> str:
    """A clip's spectrogram, frame scores, events and sound. ``tables`` are the true and the found events."""
    name, (start, end) = scores.filenames[clip.index], span
    weights = (clip.true != clip.found).sum(axis=0) + 0.5 * clip.true.any(axis=0)
    rows = [k for k in np.argsort(-weights, kind="stable")[:MOST_ROWS] if weights[k]]
    labels = [scores.classes[k] for k in rows]
    heights = [1.1] * (samples is not None) + [0.1 + 0.22 * len(rows)] * (1 + (clip.start is not None))
    made, grid = plots.figure(
        len(heights), height=sum(heights) + 0.9, height_ratios=heights, sharex=True, squeeze=False
    )
    axes = iter(grid[:, 0])
    if samples is not None:
        log_mels = front_end.mels.log_mel(samples)
        limits = tuple(
            np.percentile(log_mels[log_mels >= min(float(log_mels.max()), front_end.floor + 1)], [2, 100])
        )
        plots.spectrogram(next(axes), log_mels, front_end.mels.frame_seconds, unit=None, limits=limits)
    first = int(start / scores.frame_seconds)
    frames = scores.frames[clip.index][first : int(end / scores.frame_seconds) + 1, rows]
    left, right = np.array([first, first + len(frames)]) * scores.frame_seconds - start
    image = plots.frame_scores(next(axes), frames, labels, scores.frame_seconds)
    image.set_extent((left, right, *image.get_extent()[2:]))
    if clip.start is not None:
        own = (timed(table[table["filename"] == name]) for table in tables)
        true, found = (table.assign(onset=table.onset - start, offset=table.offset - start) for table in own)
        plots.timeline(next(axes), found, reference=true, classes=labels)
    grid[0, 0].set_xlim(0, end - start)
    grid[-1, 0].xaxis.set_major_formatter(lambda seconds, _: f"{start + seconds:g}")
    place = f", {start:g} to {end:.0f} s" if end - start < scores.durations[clip.index] else ""
    text = describe(clip, scores.classes)
    player = "" if samples is None else audio_html(samples, front_end.sample_rate, name)
    heading = f"<h3>{escape(name)}{place}</h3><p>{escape(text)}</p>"
    return f"<article>{heading}{figure_html(made, text)}{player}</article>"
