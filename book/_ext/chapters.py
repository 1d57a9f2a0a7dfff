"""A Sphinx extension that runs each chapter as a reader would, and offers it with the wheel.

A chapter runs alone in an empty folder, so a build shows that it needs only the installed package.
``RESCAPS_REPOSITORY=owner/name`` names the GitHub repository whose ``gh-pages`` branch will hold
the built book. With it, each chapter gets a Colab button and installs the wheel from there.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from hatchling.builders.wheel import WheelBuilder
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from rescaps_lib import plots
from rescaps_lib.datasets import soundscapes
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.widgets.media import audio_html, figure_html

PROJECT = Path(__file__).resolve().parents[2]
REPOSITORY = os.environ.get("RESCAPS_REPOSITORY")
DOWNLOADS = "downloads"
UPLOADED_WHEEL = "./rescaps-*.whl"
FOLDED = "# @title "  # Colab folds a cell that starts so, and so does the book
AT_ONCE = 2
CELL_SECONDS = 600

logger = logging.getLogger(__name__)
executed: dict[str, nbformat.NotebookNode] = {}


def build_wheel(app: Sphinx) -> None:
    """Put the wheel among the downloads. A page links to it as ``{{ wheel }}``."""
    folder = Path(app.outdir) / DOWNLOADS
    wheel = Path(
        next(WheelBuilder(str(PROJECT)).build(directory=str(folder), versions=["standard"]))
    )
    app.config.wheel_name = wheel.name
    app.config.myst_substitutions["wheel"] = (
        f'<a href="../{DOWNLOADS}/{wheel.name}" download>the wheel</a>'
    )


def draw_scene(app: Sphinx) -> None:
    """A scene to hear and see, which the landing page shows as ``{{ scene }}``."""
    scene, front_end = soundscapes("synthetic", "validation")[0], FRONT_ENDS["rescapsnet"]
    log_mels = front_end.level(front_end.log_mel(scene.samples))
    figure, (above, below) = plots.figure(2, sharex=True, height=3, height_ratios=[2, 1])
    plots.spectrogram(above, log_mels, front_end.frame_seconds, unit=None, limits=(-60, 0))
    plots.timeline(below, scene.events, duration=10)
    player = audio_html(scene.samples, scene.sample_rate, "Ten seconds of a street")
    picture = figure_html(figure, "The street's spectrogram, above a bar for each of its sounds.")
    app.config.myst_substitutions["scene"] = f'<div class="rescaps-sound">{player}{picture}</div>'


def run_chapters(app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
    paths = {name: Path(env.doc2path(name)) for name in names}
    chapters = {name: publish(app, path) for name, path in paths.items() if path.suffix == ".ipynb"}
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(execute, chapters, chapters.values()))
    executed.update(chapters)


def publish(app: Sphinx, path: Path) -> nbformat.NotebookNode:
    """Write the notebook that a reader downloads or opens in Colab, and return it."""
    text = path.read_text("utf-8")
    if REPOSITORY:
        address = (
            f"https://github.com/{REPOSITORY}/raw/gh-pages/{DOWNLOADS}/{app.config.wheel_name}"
        )
        text = text.replace(UPLOADED_WHEEL, address).replace(" Upload its wheel first.", "")
    (Path(app.outdir) / DOWNLOADS / path.name).write_text(text, "utf-8")
    return nbformat.reads(text, 4)


def execute(name: str, notebook: nbformat.NotebookNode) -> None:
    started = time.monotonic()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        # Leave out the greetings of TensorFlow's C++. Python's standard error still fails a build.
        extra_arguments=["--IPKernelApp.capture_fd_output=False", "--HistoryManager.enabled=False"],
    )
    with TemporaryDirectory() as folder:
        try:
            client.execute(
                cwd=folder,
                env=os.environ | {"RESCAPS_STATIC": "1", "PATH": path},
                stderr=subprocess.DEVNULL,
            )
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            logger.warning("%s", error, location=name)
    logger.info("executed %s in %.0f s", name, time.monotonic() - started)


def use_executed(app: Sphinx, name: str, source: list[str]) -> None:
    """Give Sphinx the executed notebook, with its solutions folded and its links added."""
    if name not in executed:
        return
    notebook = executed.pop(name)
    notebook.metadata.pop(
        "widgets", None
    )  # it would make the page fetch ipywidgets from the network
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in code_cells:
        cell.outputs = [output for output in cell.outputs if not is_progress_bar(output)]
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            logger.warning(
                "A figure has no alt text: use show(figure, alt).\n%s", cell.source, location=name
            )
        if cell.source.startswith(FOLDED):
            title, _, cell.source = cell.source.removeprefix(FOLDED).partition("\n")
            cell.metadata.tags = ["hide-cell" if title == "Solution" else "hide-input"]
            cell.metadata.mystnb = {"code_prompt_show": title, "code_prompt_hide": title}
    links = nbformat.v4.new_markdown_cell(run_links(name, app.config.wheel_name))
    notebook.cells.insert(notebook.cells.index(code_cells[0]), links)
    source[0] = nbformat.writes(notebook)


def is_progress_bar(output: nbformat.NotebookNode) -> bool:
    """Whether an output is a live progress bar, or the empty block that one leaves behind."""
    data = output.get("data", {})
    return (
        "application/vnd.jupyter.widget-view+json" in data
        or not data.get("text/plain", "text").strip()
    )


def run_links(name: str, wheel_name: str) -> str:
    downloads = "../" * name.count("/") + DOWNLOADS
    file_name = f"{Path(name).name}.ipynb"
    notebook = f'<a href="{downloads}/{file_name}" download>the notebook</a>'
    wheel = f'<a href="{downloads}/{wheel_name}" download>the wheel</a>'
    how = f"Download {notebook} and {wheel}, and upload both to Colab or JupyterLab."
    if REPOSITORY:
        colab = f"https://colab.research.google.com/github/{REPOSITORY}/blob/gh-pages/{DOWNLOADS}/{file_name}"
        button = f'<a class="colab-button" href="{colab}">Open in Colab</a>'
        how = f"{button} or download {notebook} and {wheel}."
    return f'<p class="run-it"><b>Run this page.</b> {how}</p>'


def setup(app: Sphinx) -> None:
    app.add_config_value("wheel_name", "", "")
    app.connect("builder-inited", build_wheel, priority=100)  # before MyST reads its substitutions
    app.connect("builder-inited", draw_scene, priority=100)
    app.connect("env-before-read-docs", run_chapters)
    app.connect("source-read", use_executed)
