"""A Sphinx extension that runs each chapter as a reader would, and offers it with the wheel.

A chapter runs alone in an empty folder, so a build shows that it needs only the installed package.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import nbformat
from downloads import build_wheel, publish
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from rescaps_lib import plots
from rescaps_lib.datasets import soundscapes
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.notebook import data_name
from rescaps_lib.widgets.media import audio_html, credit_html, figure_html

SOUNDS = {
    "esc10": "The book's scenes are mixed from the real recordings of ESC-10 (Piczak, 2015).",
    "synthetic": "This copy of the book was built without ESC-10's recordings, so its scenes are "
    "mixed from synthetic sounds.",
}
FOLDED = "# @title "  # Colab folds a cell that starts so, and so does the book
AT_ONCE = 2
CELL_SECONDS = 600

logger = logging.getLogger(__name__)
executed: dict[str, nbformat.NotebookNode] = {}


def choose_data(app: Sphinx) -> None:
    """Fetch ESC-10 once for all the chapters, or say that they will go without it."""
    os.environ["RESCAPS_BOOK_DATA"] = name = data_name()
    logger.info("The chapters use the data set %s.", name)
    app.config.myst_substitutions["sounds"] = SOUNDS[name]


def draw_scene(app: Sphinx) -> None:
    """A scene to hear and see, which the landing page shows as ``{{ scene }}``."""
    scenes, front_end = soundscapes(data_name(), "validation")[95:115], FRONT_ENDS["rescapsnet"]
    busy = [scene for scene in scenes if scene.events["event_label"].nunique() == 3]
    scene = max(busy, key=lambda scene: scene.events.offset.max() - scene.events.onset.min())
    log_mels = front_end.level(front_end.log_mel(scene.samples))
    figure, (above, below) = plots.figure(2, sharex=True, height=3, height_ratios=[2, 1])
    plots.spectrogram(above, log_mels, front_end.frame_seconds, unit=None, limits=(-60, 0))
    plots.timeline(below, scene.events, duration=10)
    player = audio_html(scene.samples, scene.sample_rate, "A ten-second scene")
    player += credit_html(scene.placements)
    picture = figure_html(figure, "The scene's spectrogram, above a bar for each of its sounds.")
    app.config.myst_substitutions["scene"] = f'<div class="rescaps-sound">{player}{picture}</div>'


def run_chapters(app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
    paths = {name: Path(env.doc2path(name)) for name in names}
    chapters = {
        name: nbformat.read(path, 4) for name, path in paths.items() if path.suffix == ".ipynb"
    }
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(execute, chapters, chapters.values()))
    executed.update(chapters)


def execute(name: str, notebook: nbformat.NotebookNode) -> None:
    started = time.monotonic()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    cores = str(max(joblib.cpu_count() // AT_ONCE, 1))
    share = dict.fromkeys(("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"), cores)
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
                env=share | dict(os.environ) | {"RESCAPS_STATIC": "1", "PATH": path},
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
    install, *code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in code_cells:
        cell.outputs = [output for output in cell.outputs if not is_progress_bar(output)]
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            logger.warning(
                "No caption: use show(figure, caption).\n%s",
                cell.source,
                location=name,
            )
        if cell.source.startswith(FOLDED):
            title, _, cell.source = cell.source.removeprefix(FOLDED).partition("\n")
            cell.metadata.tags = ["hide-cell" if title == "Solution" else "hide-input"]
            cell.metadata.mystnb = {"code_prompt_show": title, "code_prompt_hide": title}
    links = publish(app, name)
    if data_name() == "synthetic" and any("data_name()" in cell.source for cell in code_cells):
        links += f" {SOUNDS['synthetic']}"
    notebook.cells[notebook.cells.index(install)] = nbformat.v4.new_markdown_cell(
        f'<p class="run-it"><b>Run this page.</b> {links}</p>'
    )
    source[0] = nbformat.writes(notebook)


def is_progress_bar(output: nbformat.NotebookNode) -> bool:
    """Whether an output is a live progress bar, or the empty block that one leaves behind."""
    data = output.get("data", {})
    return (
        "application/vnd.jupyter.widget-view+json" in data
        or not data.get("text/plain", "text").strip()
    )


def setup(app: Sphinx) -> None:
    for step in (build_wheel, choose_data, draw_scene):
        app.connect("builder-inited", step, priority=100)  # before MyST reads its substitutions
    app.connect("env-before-read-docs", run_chapters)
    app.connect("source-read", use_executed)
