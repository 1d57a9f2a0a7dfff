"""A study's table as a picture. Our figures and a paper's never share an axis, since their data differ."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rescaps_lib.plots.style import COLOURS, INK, figure, plain, styled
from rescaps_lib.studies.tables import Table

MARKERS = "osD^v"


@styled()
def intervals(table: Table, metric: str | None = None, *, lines: str = "name") -> Figure:
    """Each system's mean and 95% interval, with the paper's figure beside.

    ``metric`` is by default the study's first. There is a line for each name and a colour for each series,
    such as "tuned", or the other way round with ``lines="series"``.
    """
    metric = metric or table.study.metrics[0]
    rows = table.rows.replace({"series": {"": "as its recipe decodes"}})
    names, groups = (
        pd.Index(rows[lines].unique()),
        rows.groupby("series" if lines == "name" else "name", sort=False),
    )
    has_paper = f"paper_{metric}" in rows and rows[f"paper_{metric}"].notna().any()
    widths = [3, 2] if has_paper else [1]
    height = 1.5 + 0.15 * len(names) * max(len(groups), 2)
    made, (axes,) = figure(1, len(widths), height=height, sharey=True, squeeze=False, width_ratios=widths)
    for index, (label, some) in enumerate(groups):
        places = names.get_indexer(some[lines]) + 0.6 * (index + 0.5) / len(groups) - 0.3
        axes[0].hlines(places, some[f"{metric}_low"], some[f"{metric}_high"], color=COLOURS[index])
        axes[0].plot(some[metric], places, MARKERS[index], color=COLOURS[index], label=plain(label))
        if has_paper:
            axes[1].plot(some[f"paper_{metric}"], places, MARKERS[index], color=INK, markersize=5)
    _name_data(axes[0], f"Ours: {table.our_data}", 40 if has_paper else 62)
    if has_paper:
        _share_scale(axes, widths)
        _name_data(axes[1], f"The paper's: {table.study.paper_data}", 27)
    for ax in axes:
        ax.set_xlabel(table.label(metric))
        ax.grid()
    axes[0].set_yticks(range(len(names)), map(plain, names))
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    if len(groups) > 1:
        made.legend(loc="outside lower center", ncols=len(groups))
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
