"""A study's table as a picture. Our figures and a paper's never share an axis, since their data differ."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rescaps_lib.plots.style import COLOURS, GREY, INK, figure, plain, styled
from rescaps_lib.studies.tables import Table

TUNED = ", tuned"
DECODINGS = ("as its recipe decodes", "decoding tuned on validation")
TESTED_ON = {
    "esc10": "esc10's test split\n(a stand-in for YouTube audio)",
    "tut2017": "TUT's development folds",
}
MARKERS = "osD^v"


@styled()
def intervals(table: Table, metric: str | None = None) -> Figure:
    """Each system's mean and 95% interval, with its tuned twin just below and the paper's figure beside.

    ``metric`` is by default the study's first.
    """
    metric = metric or table.study.metrics[0]
    rows = table.rows.set_index("system")
    names = rows.index.str.removesuffix(TUNED)
    lines, is_tuned = names.unique(), np.asarray(rows.index.str.endswith(TUNED))
    paper = rows.get(f"paper_{metric}", pd.Series(dtype=float)).dropna()
    widths = [3, 2] if len(paper) else [1]
    made, (axes,) = figure(
        1, len(widths), height=1.5 + 0.3 * len(lines), sharey=True, squeeze=False, width_ratios=widths
    )
    twins = is_tuned.any() and not is_tuned.all()
    for kind in np.unique(is_tuned).astype(int):
        chosen = is_tuned == kind
        places = lines.get_indexer(names[chosen]) + 0.3 * (kind - 0.5) * twins
        some, colour = rows[chosen], COLOURS[kind]
        axes[0].hlines(places, some[f"{metric}_low"], some[f"{metric}_high"], color=colour)
        axes[0].plot(some[metric], places, MARKERS[kind], color=colour, label=DECODINGS[kind])
    _name_data(axes[0], f"Ours: {table.our_data}", 40 if len(paper) else 62)
    if len(paper):
        axes[1].plot(paper, lines.get_indexer(paper.index), "D", color=INK, markersize=5)
        _share_scale(axes, widths)
        _name_data(axes[1], f"The paper's: {table.study.paper_data}", 27)
    for ax in axes:
        ax.set_xlabel(table.label(metric))
        ax.grid()
    axes[0].set_yticks(range(len(lines)), map(plain, lines))
    axes[0].set_ylim(len(lines) - 0.5, -0.5)
    if twins:
        made.legend(loc="outside lower center", ncols=2)
    return made


@styled()
def kernel_maps(table: Table) -> Figure:
    """Table III as 3×3 maps: ours in both decodings, and the paper's. Each has its own scale of colour."""
    rows, sizes = table.rows.set_index("system"), (3, 5, 7)
    panels = {
        f"Ours: {table.our_data}": ("segment_er", ""),
        f"Ours, tuned: {table.our_data}": ("segment_er", TUNED),
        f"The paper's: {table.study.paper_data}": ("paper_segment_er", ""),
    }
    made, axes = figure(1, 3, height=3.2, sharey=True)
    for ax, (title, (column, suffix)) in zip(axes, panels.items(), strict=True):
        errors = np.array([[rows.loc[f"{t}×{f}{suffix}", column] for f in sizes] for t in sizes])
        image = ax.imshow(errors, cmap="Greys" if "paper" in column else "Blues", aspect="auto")
        for (t, f), error in np.ndenumerate(errors):
            ink = "white" if image.norm(error) > 0.55 else INK
            ax.text(f, t, f"{error:.2f}", color=ink, ha="center", va="center", fontsize=12)
        ax.set(xticks=range(3), xticklabels=sizes, yticks=range(3), yticklabels=sizes)
        ax.set_xlabel("Kernel in frequency (bands)")
        _name_data(ax, title, 27)
    axes[0].set_ylabel("Kernel in time (frames)")
    made.supxlabel("Segment ER: paler is better", fontsize=10)
    return made


@styled()
def validation_curves(histories: Mapping[str, Sequence[pd.DataFrame]], data: str) -> Figure:
    """Fig. 6: validation accuracy and loss on ``data``. Lines are means over seeds, bands their range."""
    made, axes = figure(1, 2, height=3.4)
    for ax, measure in zip(axes, ("accuracy", "loss"), strict=True):
        for (system, seeds), marker in zip(histories.items(), MARKERS, strict=False):
            by_epoch = pd.concat(seeds).groupby("epoch")[f"validation_{measure}"]
            mean = by_epoch.mean()
            (line,) = ax.plot(mean, marker=marker, markevery=5, markersize=4, label=plain(system))
            ax.fill_between(mean.index, by_epoch.min(), by_epoch.max(), color=line.get_color(), alpha=0.15)
        ax.set(xlabel="Epoch", ylabel=f"Validation {measure}")
        ax.grid(axis="y")
    made.suptitle(f"Ours: {data}", fontsize=9.5, fontweight="bold")
    made.legend(handles=list(axes[0].lines), loc="outside lower center", ncols=len(histories))
    return made


@styled()
def overlap_lines(table: Table) -> Figure:
    """The ``overlap`` study: each head's segment and tagging F against the number of simultaneous events."""
    rows = table.rows.join(table.rows["system"].str.extract(r"(?P<head>.*), (?P<events>\d+) at once"))
    made, axes = figure(1, 2, height=3.4)
    for ax, metric in zip(axes, ("segment_f", "tagging_f"), strict=True):
        for index, (head, some) in enumerate(rows.groupby("head", sort=False)):
            places = some["events"].astype(int) + 0.07 * (index - 1)
            ax.vlines(
                places, some[f"{metric}_low"], some[f"{metric}_high"], color=COLOURS[index], linewidth=1
            )
            ax.plot(places, some[metric], marker=MARKERS[index], color=COLOURS[index], label=head)
        ax.set(
            xlabel="Events at once", ylabel=table.label(metric), xticks=rows["events"].astype(int).unique()
        )
        ax.grid(axis="y")
    made.suptitle(f"Ours: {table.our_data}", fontsize=9.5, fontweight="bold")
    made.legend(handles=list(axes[0].lines), loc="outside lower center", ncols=3)
    return made


@styled()
def gains(card: pd.DataFrame, *, tuned: bool = False) -> Figure:
    """Each claim's gain in the scorecard, with its two 95% intervals. There is a panel for each data set."""
    prefix = "tuned_" * tuned
    groups = card.dropna(subset=f"{prefix}gain").groupby(["data", "metric"], sort=False)
    sizes = groups.size().to_numpy()
    made, axes = figure(len(sizes), height=2.1 + 0.32 * sizes.sum(), height_ratios=sizes, squeeze=False)
    for ax, ((data, metric), some) in zip(axes[:, 0], groups, strict=True):
        places = np.arange(len(some))
        for index, (kind, over) in enumerate((("", "recordings"), ("seed_", "seeds"))):
            ends = some[f"{prefix}{kind}low"], some[f"{prefix}{kind}high"]
            label = f"95% interval over {over}"
            ax.hlines(places + 0.2 * index - 0.1, *ends, color=COLOURS[index], linewidth=2.5, label=label)
        ax.plot(some[f"{prefix}gain"], places, "o", color=INK, markersize=5)
        ax.axvline(0, color=GREY, linewidth=1)
        change = "Fall in segment ER" if metric == "segment_er" else "Rise in segment F"
        ax.set(xlabel=f"{change}, on {TESTED_ON[data]}", ylim=(len(some) - 0.5, -0.5))
        ax.set_yticks(places, some["claim"])
        ax.locator_params(axis="x", nbins=6)
        ax.grid(axis="y")
    made.legend(handles=list(axes[0, 0].collections), loc="outside lower right", ncols=2)
    return made


def _share_scale(axes: Sequence[Axes], widths: Sequence[int]) -> None:
    """Make a gap look the same size in every panel, so that a tiny gain is not blown up to fill one."""
    scale = max(1.1 * np.ptp(ax.dataLim.intervalx) / width for ax, width in zip(axes, widths, strict=True))
    for ax, width in zip(axes, widths, strict=True):
        middle = ax.dataLim.intervalx.mean()
        ax.set_xlim(middle - scale * width / 2, middle + scale * width / 2)
        ax.locator_params(axis="x", nbins=2 * width)


def _name_data(ax: Axes, text: str, width: int) -> None:
    ax.set_title(textwrap.fill(text, width), fontsize=8.5)
