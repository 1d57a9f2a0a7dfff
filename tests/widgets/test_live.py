"""The explorer as ipywidgets, in a JupyterLab of the test's own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

PATIENCE_SECONDS = 120


@pytest.fixture
def lab(browser, tmp_path):
    """The address of a notebook whose one cell shows the explorer."""
    cell = nbformat.v4.new_code_cell("from example import explorer\n\nexplorer()")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "live.ipynb")
    private = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    server = subprocess.Popen(
        [
            *(
                sys.executable,
                "-m",
                "jupyterlab",
                "--no-browser",
                "--allow-root",
                "--ip=127.0.0.1",
                "--port=0",
            ),
            *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(private, str(tmp_path)) | {"PYTHONPATH": str(Path(__file__).parent)},
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not any(tmp_path.glob("jpserver-*-open.html")):  # written after the server's details
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        details = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())
        yield f"http://127.0.0.1:{details['port']}/doc/tree/live.ipynb?token={details['token']}"
    finally:
        server.terminate()
        server.wait()


def test_keys_move_the_live_threshold(lab, tab):
    tab.set_default_timeout(PATIENCE_SECONDS * 1000)
    tab.goto(lab)
    tab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    tab.locator(".jp-CodeCell .cm-content").first.press("Control+Enter")
    readouts = tab.locator(".rx-readouts b")
    expect(readouts).to_have_text(["0.75", "0.75", "0.75", "0.50"], timeout=PATIENCE_SECONDS * 1000)

    for _ in range(10):
        tab.locator(".noUi-handle").press("ArrowLeft")
    expect(readouts).to_have_text(["0.80", "1.00", "0.89", "0.25"], timeout=PATIENCE_SECONDS * 1000)
    tab.locator(".rescaps-knob select").first.select_option("b.wav")
    expect(tab.locator(".rx-name span")).to_have_text(["rain"], timeout=PATIENCE_SECONDS * 1000)
