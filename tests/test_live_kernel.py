"""What a reader sees in a live notebook. The book's build hides standard error, so it cannot tell."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

PROJECT = Path(__file__).parents[1]
pytestmark = pytest.mark.xdist_group("one kernel")
CELLS = [
    "from tests.toy import train_toy\nrun = train_toy(epochs=1, progress=True)",
    "import os, time\nos.write(2, b'another library speaks\\n')\ntime.sleep(0.5)",
    "from signal import *\ntrain_toy(after_epoch=lambda *_: raise_signal(SIGINT), out=run.folder / 'b')",
]


@pytest.fixture(scope="module")
def outputs():
    cells = [nbformat.v4.new_code_cell(source) for source in ["import rescaps_lib", *CELLS]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("TF_CPP_MIN_LOG_LEVEL", "PYTEST_CURRENT_TEST"):  # a kernel captures less under pytest
            patch.delenv(name, raising=False)
        NotebookClient(notebook, timeout=600, allow_errors=True).execute(cwd=PROJECT)
    return [cell.outputs for cell in notebook.cells[1:]]


def text_of(outputs, *streams):
    return "".join(output.text for output in outputs if output.get("name") in streams)


def test_training_names_its_device_and_shows_none_of_tensorflows_logs(outputs):
    assert "Training on " in text_of(outputs[0], "stdout") and " in float32." in text_of(outputs[0], "stdout")
    assert text_of(outputs[0], "stderr") == ""


def test_other_messages_still_arrive(outputs):
    assert text_of(outputs[1], "stderr") == "another library speaks\n"


def test_an_interrupt_gives_one_line_that_says_how_to_go_on(outputs):
    (error,) = outputs[2]
    assert error.traceback == ["Stopped. To go on from the last finished epoch, make the same call."]
