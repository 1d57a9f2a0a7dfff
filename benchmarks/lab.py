"""A JupyterLab of one's own, for a browser to drive."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import Page

PATIENCE_SECONDS = 120
OPTIONS = (
    "--no-browser --allow-root --ip=127.0.0.1 --port=0 --LabApp.news_url=None "
    "--LabApp.extension_manager=readonly --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
)


@contextmanager
def running_notebook(tab: Page, folder: Path, *cells: str) -> Iterator[None]:
    """Serve a notebook from ``folder``, open it in ``tab``, and start all its cells."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, folder / "live.ipynb")
    private = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *OPTIONS.split()],
        cwd=folder,
        env=os.environ | dict.fromkeys(private, str(folder)),
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not any(folder.glob("jpserver-*-open.html")):  # written after the server's details
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("JupyterLab did not start.")
            time.sleep(0.1)
        details = json.loads(next(folder.glob("jpserver-*.json")).read_text())
        tab.set_default_timeout(PATIENCE_SECONDS * 1000)
        tab.goto(f"http://127.0.0.1:{details['port']}/doc/tree/live.ipynb?token={details['token']}")
        tab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        tab.get_by_role("menuitem", name="Run", exact=True).click()
        tab.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        yield
    finally:
        server.terminate()
        server.wait()
