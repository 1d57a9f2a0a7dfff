"""How long the τ₂ explorer takes to draw a move of its slider: ``python -m benchmarks.explorer``.

A move is timed in Chromium, from the slider's event until the next frame has been painted, at every
threshold in turn. The scores are random, and so give far more events than a detector would.
"""

import json
import shutil
import statistics
import tempfile
import time
from datetime import date
from os import cpu_count
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import Page, sync_playwright
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from benchmarks.lab import running_notebook
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.support.files import STORED, write_text
from rescaps_lib.widgets import explore
from rescaps_lib.widgets.recordings import explore_recording

CLASSES, FRAME_SECONDS, RATE = tuple("abcdefghij"), 0.166, 16_000
MOVES = """async (slider) => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const times = [];
    slider.scrollIntoView();
    for (let place = 0; place <= slider.max; place++) {
        await painted();
        const began = performance.now();
        slider.value = place;
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        await painted();
        times.push(performance.now() - began);
    }
    return times;
}"""


def random_scores(recordings: int, seconds: int, seed: int = 0) -> Scores:
    noise = np.random.default_rng(seed).normal(size=(recordings, int(seconds / FRAME_SECONDS), len(CLASSES)))
    frames = expit(12 * uniform_filter1d(noise, 9, axis=1) - 4).astype(np.float32)
    names, durations = tuple(f"{i}.wav" for i in range(recordings)), np.full(recordings, float(seconds))
    return Scores(names, CLASSES, FRAME_SECONDS, durations, tuple(frames), frames.max(axis=1))


def write_pages(folder: Path) -> dict[str, Path]:
    pages = {"400 clips with a reference": folder / "clips.html", "an hour's recording": folder / "hour.html"}
    reference = decode(random_scores(400, 10, seed=1), Decoding(0.9))
    (folder / "clips.html").write_text(explore(random_scores(400, 10), reference).html(), "utf-8")
    noise = np.random.default_rng(0).integers(-3000, 3000, 3600 * RATE, np.int16)
    soundfile.write(folder / "hour.wav", noise, RATE)
    began = time.perf_counter()
    html = explore_recording(folder / "hour.wav", random_scores(1, 3600), Decoding()).html()
    print(f"An hour's page takes {time.perf_counter() - began:.0f} s to make, and {len(html) / 1e6:.0f} MB.")
    (folder / "hour.html").write_text(html, "utf-8")
    return pages


def time_moves(tab: Page, index: int = 0) -> dict[str, float]:
    times = tab.locator(".rx-body:not([hidden]) .rx-threshold input").nth(index).evaluate(MOVES)
    return {"median_ms": round(statistics.median(times)), "slowest_ms": round(max(times))}


def main() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        pages = write_pages(Path(scratch))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 1000})
        for name, path in pages.items():
            whole = path.with_suffix(".page.html")
            whole.write_text(f"<!doctype html><meta charset=utf-8>{path.read_text('utf-8')}", "utf-8")
            tab.goto(whole.as_uri())
            rows[f"In a page, {name}"] = time_moves(tab)
        cells = [f"from IPython.display import HTML\nHTML(filename='{path.name}')" for path in pages.values()]
        with running_notebook(tab, Path(scratch), *cells):
            tab.locator(".rx-body:not([hidden])").nth(len(pages) - 1).wait_for(state="attached")
            for index, name in enumerate(pages):
                rows[f"In JupyterLab, {name}"] = time_moves(tab, index)
        record = {"date": str(date.today()), "chromium": browser.version, "cores": cpu_count(), "rows": rows}
    print(text := json.dumps(record, indent=1))
    write_text(STORED / "benchmarks" / "explorer.json", text)


if __name__ == "__main__":
    main()
