"""Results for reading: narrow blocks of text, which fit an 80-column terminal or a phone."""

import io
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

import pandas as pd
from rich.console import Console
from rich.table import Column, Table

WIDTH = 80
LONGEST_FIGURE = len("[+0.000, +0.000]")  # in a terminal, only longer text may wrap


@dataclass(frozen=True, eq=False, repr=False)
class TextTable:
    """Blocks under one title and caption. In a notebook, all but the first block are folded."""

    title: str
    caption: str
    blocks: Mapping[str, Mapping[str, pd.Series]]  # by heading, then by column; see ``written``

    def __str__(self) -> str:
        console = Console(file=io.StringIO(), width=WIDTH, markup=False, emoji=False, force_jupyter=False)
        parts = ["\n".join(textwrap.fill(line, WIDTH) for line in [self.title, *self.caption.splitlines()])]
        for heading, block in self._filled().items():
            columns = (Column(name, no_wrap=block[name].str.len().max() <= LONGEST_FIGURE) for name in block)
            grid = Table("", *columns, box=None, pad_edge=False)
            for cells in block.itertuples():
                grid.add_row(*cells)
            lines = ("".join(piece.text for piece in line).rstrip() for line in console.render_lines(grid))
            parts.append("\n".join([textwrap.fill(heading, WIDTH), *lines]))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        caption = escape(self.caption).replace("\n", "<br>")
        parts = [
            f'<b>{escape(self.title)}</b><div style="font-size: 0.8em; line-height: 1.4">{caption}</div>'
        ]
        for place, (heading, block) in enumerate(self._filled().items()):
            with pd.option_context("display.max_colwidth", None):
                grid = block.rename_axis(None).to_html(border=0).replace("± ", "±&nbsp;")
            summary = f'<summary style="font-size: 0.9em; cursor: pointer">{escape(heading)}</summary>'
            parts.append(f"<details{'' if place else ' open'}>{summary}{grid}</details>")
        return f'<div class="rescaps-sheet">{"".join(parts)}</div>'

    def _filled(self) -> dict[str, pd.DataFrame]:
        blocks = {
            heading: pd.DataFrame(block).dropna(how="all").dropna(how="all", axis="columns")
            for heading, block in self.blocks.items()
        }
        return {heading: block.astype(object).fillna("") for heading, block in blocks.items() if len(block)}


def written(rows: pd.DataFrame, form: str, *columns: str) -> pd.Series:
    """Each row's ``columns`` put into a format string. It is blank where one of them is blank or absent."""
    known = rows.reindex(columns=columns).dropna()
    texts = [form.format(*values) for values in known.itertuples(index=False)]
    return pd.Series(texts, known.index, dtype=object).reindex(rows.index)
