"""The wheel and the notebooks that a reader takes away.

Where the book has a GitHub repository, its ``gh-pages`` branch is taken to hold the built book.
Each chapter then gets a Colab button, installs the wheel from there, and links to the site.
The repository is ``RESCAPS_REPOSITORY=owner/name``, or else the git remote.
"""

import os
import posixpath
import re
import shutil
import subprocess
from base64 import b64encode
from functools import cache
from pathlib import Path

import nbformat
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx

PROJECT = Path(__file__).resolve().parents[2]
DOWNLOADS = "downloads"
LINK_TO_PAGE = re.compile(r"\[([^][]+)\]\(([\w./-]+)\.(?:ipynb|md)(#[\w-]+)?\)")


@cache
def repository(folder: Path) -> str:
    """``owner/name``, or nothing. Only those two words are kept: a remote may hold a token."""
    if "RESCAPS_REPOSITORY" in os.environ or not shutil.which("git"):
        return os.environ.get("RESCAPS_REPOSITORY", "")
    remote = subprocess.run(["git", "ls-remote", "--get-url"], cwd=folder, capture_output=True)
    found = re.search(rb"[/@]github\.com[:/]([\w-]+/[\w.-]+?)(\.git)?/?$", remote.stdout.strip())
    return found[1].decode() if found else ""


def build_wheel(app: Sphinx) -> None:
    """Put the wheel among the downloads. A page has ``{{ wheel }}`` and ``{{ install }}``."""
    folder = str(Path(app.outdir, DOWNLOADS))
    wheel = Path(next(WheelBuilder(str(PROJECT)).build(directory=folder, versions=["standard"])))
    app.config.myst_substitutions.update(
        wheel_name=wheel.name,
        wheel=f'<a href="../{DOWNLOADS}/{wheel.name}" download>the wheel</a>',
        install=f"```bash\npip install {wheel.name}\nrescaps detect my.wav\n```",
    )


def publish(app: Sphinx, name: str) -> str:
    """Write the notebook that a reader downloads or opens in Colab. Returns the links to it."""
    home, wheel = repository(Path(app.srcdir)), app.config.myst_substitutions["wheel_name"]
    notebook = nbformat.read(app.env.doc2path(name), 4)

    def link_to_site(link: re.Match[str]) -> str:
        """A notebook travels alone, so with no site to link to, only the words are left."""
        page = posixpath.normpath(posixpath.join(name, "..", link[2]))
        site = home.replace("/", ".github.io/")
        return f"[{link[1]}](https://{site}/{page}.html{link[3] or ''})" if home else link[1]

    for cell in notebook.cells:
        cell.source = LINK_TO_PAGE.sub(link_to_site, cell.source)
    if home:
        install = next(cell for cell in notebook.cells if cell.cell_type == "code")
        address = f"https://github.com/{home}/raw/gh-pages/{DOWNLOADS}/{wheel}"
        install.source = install.source.replace('wheel = ""', f'wheel = "{address}"')
    path = Path(app.outdir, DOWNLOADS, f"{Path(name).name}.ipynb")
    nbformat.write(notebook, path)

    # The link holds the file: from file://, a browser would show a linked notebook as text.
    content = f"data:application/x-ipynb+json;base64,{b64encode(path.read_bytes()).decode()}"
    download = f'<a href="{content}" download="{path.name}">the notebook</a>'
    if home:
        colab = f"https://colab.research.google.com/github/{home}/blob/gh-pages/{DOWNLOADS}"
        button = f'<a class="colab-button" href="{colab}/{path.name}">Open in Colab</a>'
        return f"{button} or download {download}."
    wheel_link = f'<a href="{"../" * name.count("/")}{DOWNLOADS}/{wheel}" download>the wheel</a>'
    return f"Download {download} and {wheel_link}, and upload both to Colab or JupyterLab."
