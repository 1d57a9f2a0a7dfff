"""The book's own settings and extension, on a book of three faulty pages."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

PROJECT = Path(__file__).parents[2]
CELLS = {
    "fails": "import os\n\nraise ValueError(f'The folder holds {os.listdir()}')",
    "warns": "import warnings\n\nwarnings.warn('Careful')",
    "draws": "display({'image/png': 'AAAA'}, raw=True)",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    (folder / "book").mkdir()
    shutil.copy(PROJECT / "_config.yml", folder)
    for name in ("_ext", "_static"):
        (folder / "book" / name).symlink_to(PROJECT / "book" / name)
    (folder / "_toc.yml").write_text("root: book/fails\nentries: [{file: book/warns}, {file: book/draws}]")
    for name, source in CELLS.items():
        notebook = nbformat.read(PROJECT / "book" / "00-tour.ipynb", 4)
        notebook.cells[2:] = [nbformat.v4.new_code_cell(source)]  # after the title and the install cell
        notebook.cells[0].source += "\n\nSee [the next\npage](draws.ipynb#a-tour-in-ten-minutes)."
        nbformat.write(notebook, folder / "book" / f"{name}.ipynb")
    done = subprocess.run(
        [Path(sys.executable).with_name("jupyter-book"), "build", folder, "--warningiserror", "--keep-going"],
        env=os.environ | {"RESCAPS_REPOSITORY": "owner/name", "RESCAPS_BOOK_DATA": "synthetic"},
        capture_output=True,
        text=True,
    )
    return done, folder / "_build" / "html"


def test_each_fault_is_named_and_fails_the_build(built):
    done, _ = built
    assert done.returncode != 0
    for message in ("The folder holds []", "stderr was found", "No caption"):
        assert message in done.stderr


def test_one_setting_gives_the_colab_button_and_the_install_cell(built):
    _, site = built
    button = "https://colab.research.google.com/github/owner/name/blob/gh-pages/downloads/warns.ipynb"
    assert button in (site / "book" / "warns.html").read_text("utf-8")
    title, install, _ = nbformat.read(site / "downloads" / "warns.ipynb", 4).cells
    assert (site / re.search('https://github.com/owner/name/raw/gh-pages/(.*)"', install.source)[1]).is_file()
    assert "(https://owner.github.io/name/book/draws.html#a-tour-in-ten-minutes)" in title.source


def test_from_a_file_address_the_notebook_is_saved_and_not_shown(built, tab):
    _, site = built
    tab.goto((site / "book" / "warns.html").as_uri())
    with tab.expect_download() as download:
        tab.get_by_role("link", name="the notebook").click()
    assert download.value.suggested_filename == "warns.ipynb"
    assert download.value.path().read_bytes() == (site / "downloads" / "warns.ipynb").read_bytes()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("git@github.com:some-one/a.book.git", "some-one/a.book"),
        ("https://user:secret@github.com/owner/name/", "owner/name"),
        ("ssh://git@github.com/owner/name.git", "owner/name"),
        ("https://notgithub.com/owner/name.git", ""),
        (None, ""),
    ],
)
def test_the_repository_is_the_git_remote(tmp_path, monkeypatch, remote, expected):
    monkeypatch.delenv("RESCAPS_REPOSITORY", raising=False)
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    if remote:
        subprocess.run(["git", "remote", "add", "origin", remote], cwd=tmp_path, check=True)
    assert runpy.run_path(PROJECT / "book" / "_ext" / "downloads.py")["repository"](tmp_path) == expected
