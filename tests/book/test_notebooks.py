"""What every notebook's source must be like, to work alone in JupyterLab and Colab."""

import importlib.util
import os
import re
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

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


@pytest.mark.parametrize("copy", ["", " (1)", "(2)", "-3"], ids=["first", "Chrome", "Firefox", "Safari"])
def test_the_install_cell_gives_pip_the_newest_wheel_under_its_true_name(tmp_path, monkeypatch, copy):
    shell, commands = InteractiveShell(), []
    shell.register_magic_function(lambda line: commands.append(line), magic_name="pip")
    code = shell.transform_cell(cells(BOOK / "00-tour.ipynb", "code")[0].source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    shell.user_ns["get_ipython"] = lambda: shell
    with pytest.raises(FileNotFoundError, match="Upload"):
        exec(code, shell.user_ns)

    Path("rescaps-9.0-py3-none-any (7).whl").write_text("old")
    os.utime("rescaps-9.0-py3-none-any (7).whl", (0, 0))
    Path(f"rescaps-9.0-py3-none-any{copy}.whl").write_text("new")
    exec(code, shell.user_ns)
    (command,) = commands
    wheel = Path(re.fullmatch('install --quiet "(.*)"', command)[1])
    assert (wheel.name, wheel.read_text()) == ("rescaps-9.0-py3-none-any.whl", "new")
