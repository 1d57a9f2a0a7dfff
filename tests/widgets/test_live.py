"""The widgets in a JupyterLab of the test's own."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from benchmarks.lab import PATIENCE_SECONDS, running_notebook

PATIENCE = {"timeout": PATIENCE_SECONDS * 1000}


@pytest.fixture
def tall_tab(tab):
    tab.set_viewport_size({"width": 1280, "height": 2000})  # JupyterLab draws only the cells in view
    return tab


def test_controls_move_while_the_kernel_is_busy_and_a_solution_waits(tall_tab, tmp_path):
    tab = tall_tab
    shutil.copy(Path(__file__).with_name("example.py"), tmp_path)
    cells = [
        "from rescaps_lib.widgets import Slider, control\n"
        "control(lambda side: f'Area {side**2}', caption='A square.', side=Slider('Side', [2, 3]))",
        "from example import explorer\nexplorer()",
        "import os, time\nwhile not os.path.exists('done'): time.sleep(0.1)",
        "from rescaps_lib import notebook\nnotebook.setup()",
        "# @title Solution\nnotebook.show_text(f'The answer is {6 * 7}')",
    ]
    with running_notebook(tab, tmp_path, *cells):
        readouts = tab.locator(".rx-readouts b")
        expect(readouts).to_have_text(["0.75", "0.75", "0.75", "0.50"], **PATIENCE)
        for _ in range(5):
            tab.get_by_role("slider", name="Threshold").press("ArrowLeft")
        expect(readouts).to_have_text(["0.80", "1.00", "0.89", "0.25"])
        tab.get_by_role("button", name="Play rain").click()
        expect(tab.locator(".rx-clock")).to_contain_text("0:04.")

        tab.get_by_role("slider", name="Side").press("ArrowRight")
        expect(tab.locator(".rescaps-panel")).to_have_text("Area 9")

        (tmp_path / "done").touch()
        button = tab.get_by_role("button", name="Show the solution")
        button.wait_for()
        answer = tab.locator(".jp-OutputArea", has_text="The answer is 42")
        expect(answer).to_have_count(0)
        button.click()
        expect(answer.first).to_be_visible(**PATIENCE)


def test_uploads_past_ten_mebibytes_arrive_one_after_another(tall_tab, tmp_path):
    tab, home = tall_tab, tmp_path / "home"
    home.mkdir()
    noise = np.random.default_rng(0).normal(0, 0.1, (200 * 44_100, 2))
    for name, seconds in [("home/first.wav", 59), ("home/a <song>.wav", 200), ("on disk.flac", 3)]:
        soundfile.write(tmp_path / name, noise[: seconds * 44_100], 44_100)
    (home / "empty.wav").touch()
    assert (home / "a <song>.wav").stat().st_size > 3 * 10 * 2**20

    def expect_on_view(name, length):
        expect(tab.locator(".rx-file")).to_have_text(name, **PATIENCE)
        expect(tab.locator(".rx-clock")).to_have_text(f"0:00.0 / {length}")

    with running_notebook(tab, tmp_path, "from rescaps_lib import widgets\nwidgets.explore_upload()"):
        chooser = tab.get_by_label("Upload a recording")
        chooser.set_input_files(home / "first.wav")
        expect_on_view("first.wav", "0:59.0")
        chooser.set_input_files(home / "a <song>.wav")
        expect_on_view("a <song>.wav", "3:20.0")
        chooser.set_input_files(home / "empty.wav")
        tab.get_by_text("empty.wav is empty").wait_for()
        expect(tab.locator(".rx-body")).to_have_count(0)

        expect(tab.locator("datalist option")).to_have_attribute("value", "on disk.flac")
        tab.get_by_placeholder("notebook's disk").fill("on disk.flac")
        tab.locator(".widget-button", has_text="Open").click()
        expect_on_view("on disk.flac", "0:03.0")
