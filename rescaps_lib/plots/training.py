"""How a run went."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rescaps_lib.plots.style import figure, styled

PANELS = {
    "Loss": {"loss": "training", "validation_loss": "validation"},
    "Validation F": {"validation_tagging_f": "tagging", "validation_segment_f": "1 s segments"},
    "Validation ER": {"validation_segment_er": "1 s segments"},
}


@styled()
def learning_curves(history: pd.DataFrame) -> Figure:
    """Loss, F and error rate against the epoch. What a run did not measure is left out."""
    measured = history.dropna(axis="columns", how="all")
    panels = {title: lines for title, lines in PANELS.items() if measured.columns.isin(list(lines)).any()}
    made, axes = figure(1, len(panels), height=2.6, squeeze=False)
    for ax, (title, lines) in zip(axes[0], panels.items(), strict=True):
        for column, label in lines.items():
            if column in measured:
                ax.plot(measured["epoch"], measured[column], marker="o", markersize=3, label=label)
        ax.set(title=title, xlabel="Epoch", ylim=(0, 1 if title == "Validation F" else None))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        ax.grid(axis="y")
        ax.legend()
    return made
