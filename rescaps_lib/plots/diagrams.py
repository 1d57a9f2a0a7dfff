"""Block diagrams of models."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import hypot

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from rescaps_lib.plots.style import COLOURS, GREY, INK, figure, styled

BOX_WIDTH, BOX_HEIGHT = 0.76, 0.62  # as shares of a grid cell


@styled()
def diagram(
    blocks: Mapping[str, tuple[float, float, str]],
    paths: Sequence[Sequence[str]],
    *,
    skips: Sequence[tuple[str, str]] = (),
    groups: Sequence[Sequence[str]] = (),
    row_inches: float = 0.85,
) -> Figure:
    """Boxes on a grid, joined by arrows.

    Parameters
    ----------
    blocks
        For each name, its column, its row (0 is the top) and its text.
    paths
        Chains of names. An arrow joins each name to the next.
    skips
        Pairs of names in one row, joined by an arrow that arches over the boxes between them.
    groups
        The names in each group share a colour. The other boxes are grey.
    """
    columns, rows, _ = zip(*blocks.values(), strict=True)
    top = min(rows) - (1.0 if skips else 0.5)
    made, ax = figure(height=row_inches * (max(rows) + 0.5 - top))
    ax.set(xlim=(min(columns) - 0.5, max(columns) + 0.5), ylim=(max(rows) + 0.5, top))
    ax.set_axis_off()

    colour_of = {name: COLOURS[i] for i, group in enumerate(groups) for name in group}
    boxes = {}
    for name, (x, y, text) in blocks.items():
        colour = colour_of.get(name, GREY)
        corner = (x - BOX_WIDTH / 2, y - BOX_HEIGHT / 2)
        boxes[name] = FancyBboxPatch(
            corner,
            BOX_WIDTH,
            BOX_HEIGHT,
            "round,pad=0.01,rounding_size=0.05",
            ec=colour,
            fc=to_rgba(colour, 0.14),
        )
        ax.add_patch(boxes[name])
        ax.text(x, y, text, ha="center", va="center", fontsize=9)

    column_inches = made.get_figwidth() / (max(columns) - min(columns) + 1)
    arrows = [(start, end, 0.0) for path in paths for start, end in pairwise(path)]
    for start, end in skips:
        across, down = blocks[end][0] - blocks[start][0], blocks[end][1] - blocks[start][1]
        arrows.append((start, end, -1.7 * row_inches / hypot(across * column_inches, down * row_inches)))
    for start, end, bend in arrows:
        ax.add_patch(
            FancyArrowPatch(
                blocks[start][:2],
                blocks[end][:2],
                patchA=boxes[start],
                patchB=boxes[end],
                connectionstyle=f"arc3,rad={bend}",
                arrowstyle="-|>",
                mutation_scale=11,
                color=INK,
            )
        )
    return made
