"""The explorer's pictures as HTML and SVG: a millisecond each, and their text stays legible on a phone."""

from collections.abc import Mapping, Sequence
from html import escape
from io import BytesIO

import numpy as np
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rescaps_lib.annotations.events import runs
from rescaps_lib.audio import resample
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.plots.sound import peaks
from rescaps_lib.plots.style import COLOURS, FALSE_ALARM, HIT, MISS
from rescaps_lib.widgets.media import audio_html, data_url

COLUMNS = 600  # steps across a lane, however long the recording
LANE, SCORE_TOP, SCORE_HEIGHT = 46, 4, 28  # in pixels
BAR_MIDDLE = 38
CSS_COLOURS = (
    f".rescaps-explorer{{--lane:{LANE}px;--score:{SCORE_HEIGHT}px;"
    f"--hit:{HIT};--miss:{MISS};--false-alarm:{FALSE_ALARM}}}"
)
LINE_COLOURS = {"Precision": COLOURS[4], "Recall": COLOURS[2], "F": HIT, "ER": COLOURS[3], "Events": HIT}
TICK_SECONDS = (0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200)

# In attributes, because a live widget runs no script elements.
FOLLOW_PLAYER = (
    "const control=this.closest('.rescaps-control'),follow=()=>{"
    "control?.style.setProperty('--played',this.currentTime/this.duration||0);"
    "if(!this.paused&amp;&amp;this.isConnected)requestAnimationFrame(follow)};follow()"
)
SEEK = (
    "const player=this.closest('.rescaps-panel').querySelector('audio');"
    "player.currentTime=player.duration*event.offsetX/this.width"
)


def sound(samples: NDArray, sample_rate: int, title: str) -> str:
    """A player, and under it the log-mels with a line that follows it."""
    front_end = FRONT_ENDS["rescapsnet"]
    resampled = np.concatenate(list(resample([samples], sample_rate, front_end.sample_rate)))
    levels = front_end.level(front_end.log_mel(resampled))
    picture = BytesIO()
    imsave(picture, peaks(levels).T, vmin=-60, vmax=0, cmap="magma", origin="lower", format="webp")
    handlers = "".join(f' on{event}="{FOLLOW_PLAYER}"' for event in ("play", "seeked", "loadstart"))
    return (
        audio_html(samples, sample_rate, title).replace("<audio", f"<audio{handlers}", 1)
        + '<div class="rx-row"><div class="rx-name">log-mels</div><div class="rx-track">'
        f'<img alt="The log-mel spectrogram of {escape(title)}" onclick="{SEEK}" '
        f'src="{data_url("image/webp", picture)}"><i class="rx-head"></i></div></div>'
    )


def lanes(
    frames: NDArray,
    classes: Sequence[str],
    first_second: float,
    frame_seconds: float,
    start: float,
    end: float,
) -> str:
    """Each class's scores from ``start`` to ``end``, and the time axis. Frame 0 is at ``first_second``."""
    heights = peaks(frames, COLUMNS)
    edges = first_second + np.linspace(0, len(frames) * frame_seconds, len(heights) + 1)
    x = (edges - start) / (end - start) * COLUMNS
    outline = ""
    for lane, values in enumerate(heights.T):
        floor = lane * LANE + SCORE_TOP + SCORE_HEIGHT
        steps = (
            f"V{floor - SCORE_HEIGHT * v:.1f}H{right:.1f}" for v, right in zip(values, x[1:], strict=True)
        )
        outline += f"M{x[0]:.1f} {floor}{''.join(steps)}V{floor}"
    names = "".join(
        f'<div class="rx-name" title="{name}"><span>{name.replace("_", "_<wbr>")}</span></div>'
        for name in map(escape, classes)
    )
    step = next((step for step in TICK_SECONDS if (end - start) / step <= 6), (end - start) // 6)
    times = np.arange(np.ceil(start / step), end / step + 1e-9) * step
    ticks = _ticks((times - start) / (end - start), [clock(t) if end > 60 else f"{t:g} s" for t in times])
    picture = _svg(COLUMNS, len(classes) * LANE, f'<path class="rx-score" d="{outline}"/>', "Frame scores")
    return (
        f'<div class="rx-row"><div>{names}</div>'
        f'<div class="rx-track rx-lanes">{picture}<i class="rx-head"></i>{ticks}</div></div>'
    )


def marks(spans: Mapping[str, NDArray[np.bool_]], legend: Mapping[str, str], hidden: int) -> str:
    """``(COLUMNS, lanes)`` spans of each kind: the reference behind the scores, and detections under them."""
    paths, n_lanes = "", 0
    for kind, active in spans.items():
        n_lanes = active.shape[1]
        middle = SCORE_TOP + SCORE_HEIGHT // 2 if kind in ("reference", "miss") else BAR_MIDDLE
        strokes = (f"M{a} {lane * LANE + middle}H{b}" for a, b, lane in zip(*runs(active), strict=True))
        paths += f"<path class='rx-{kind}' d='{''.join(strokes)}'/>"
    keys = "".join(f"<span class='rx-{kind}'>{text}</span>" for kind, text in legend.items())
    keys += "<span class='rx-threshold'>τ₂</span>"
    note = f"<small>Not drawn: {hidden} {'class' if hidden == 1 else 'classes'} too faint for any τ₂.</small>"
    picture = _svg(COLUMNS, n_lanes * LANE, paths, "Events")
    return f"{picture}<div class='rx-key'>{keys}{note * bool(hidden)}</div>"


def level(threshold: float, n_lanes: int) -> str:
    """The threshold as a line that repeats down the lanes."""
    y = SCORE_TOP + SCORE_HEIGHT * (1 - threshold)
    return f"<i style='height:{n_lanes * LANE}px;background-position-y:{y:.1f}px'></i>"


def curves(title: str, measures: Mapping[str, NDArray], thresholds: Sequence[float], at: int) -> str:
    """Each measure against the threshold, with its value at ``thresholds[at]``. ER has a chart of its own."""
    shares = {name: values for name, values in measures.items() if name != "ER"}
    most = MaxNLocator(2, integer=True).tick_values(0, max(1, *map(np.max, shares.values())))[-1]
    charts = _chart(shares, thresholds, at, most)
    if np.isfinite(measures.get("ER", np.nan)).all():
        charts += _chart({"ER": measures["ER"]}, thresholds, at, 2)
    return f"{title}<div class='rx-charts'>{charts}</div>"


def clock(seconds: float) -> str:
    """Minutes and seconds, with hours where there are any."""
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _chart(measures: Mapping[str, NDArray], thresholds: Sequence[float], at: int, top: float) -> str:
    x = np.multiply(thresholds, 100)
    readouts = lines = dots = ""
    for name, values in measures.items():
        y = 100 - 100 * values / top
        colour = LINE_COLOURS[name]
        value = f"{values[at]:,}" if values.dtype.kind == "i" else f"{values[at]:.2f}"
        readouts += f"<div style='--c:{colour}' class='rx-{name.lower()}'>{name}<b>{value}</b></div>"
        points = " ".join(f"{a:g},{b:.1f}" for a, b in zip(x, y, strict=True))
        lines += f"<polyline class='rx-{name.lower()}' stroke='{colour}' points='{points}'/>"
        dots += f"<i style='--c:{colour};left:{x[at]:g}%;top:{max(y[at], 0):.1f}%'></i>"
    picture = _svg(
        100, 100, f"<path d='M{x[at]:g} 0V100'/>{lines}", f"{', '.join(measures)} against the threshold"
    )
    return (
        f"<div><div class='rx-readouts'>{readouts}</div><div class='rx-chart' data-top='{top:,g}'>"
        f"{picture}{dots}{_ticks([0, 0.5, 1], ['0', 'threshold τ₂', '1'])}</div></div>"
    )


def _svg(width: int, height: int, content: str, label: str) -> str:
    return (
        f"<svg viewBox='0 0 {width} {height}' height='{height}' preserveAspectRatio='none' "
        f"role='img' aria-label='{label}'>{content}</svg>"
    )


def _ticks(shares: Sequence[float] | NDArray, texts: Sequence[str]) -> str:
    ticks = (
        f"<span style='--at:{share:.1%}'>{text}</span>" for share, text in zip(shares, texts, strict=True)
    )
    return f"<div class='rx-ticks'>{''.join(ticks)}</div>"
