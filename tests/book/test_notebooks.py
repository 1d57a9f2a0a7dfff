"""What every notebook's source must be like, to work alone in JupyterLab and Colab."""

import re
from pathlib import Path

import nbformat
import pytest

BOOK = Path(__file__).parents[2] / "book"
NOTEBOOKS = sorted([*BOOK.glob("*.ipynb"), *BOOK.glob("reference/*.ipynb")])


def cells(path, kind):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_stands_alone(path):
    install, *code = cells(path, "code")
    assert install.source == cells(BOOK / "00-tour.ipynb", "code")[0].source
    assert not any(cell.outputs or "pip install" in cell.source for cell in code)
    for cell in cells(path, "markdown"):
        assert not re.search(r"\{[a-z:-]+\}`|^(```|:::)+\{", cell.source, re.MULTILINE), (
            "only the book shows MyST"
        )


@pytest.mark.parametrize("path", sorted(BOOK.glob("[0-9]*.ipynb")), ids=lambda path: path.stem)
def test_a_chapter_has_folded_solutions(path):
    solutions = [cell for cell in cells(path, "code") if cell.source.startswith("# @title Solution\n")]
    assert len(solutions) >= 2
    assert all(cell.metadata.jupyter.source_hidden and cell.metadata.cellView == "form" for cell in solutions)
