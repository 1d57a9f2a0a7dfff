"""Two clips that are small enough to score by hand, and ways to read an explorer in a browser."""

import re
from types import SimpleNamespace

import numpy as np

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.widgets import explore


def explorer(classes=("dog", "rain", "owl")):
    """At 0.5, a.wav has 2 s of hits, 1 s missed and a false alarm of 1 s; b.wav has 1 s of hits."""
    a, b = np.zeros((2, 12, 3), np.float32)
    a[0:4, 0], a[4:6, 0], a[8:9, 1] = 0.9, 0.3, 0.6
    b[2:4, 1] = 0.7
    scores = Scores(
        ("a.wav", "b.wav"), classes, 0.5, np.array([6.0, 6.0]), (a, b), np.zeros((2, 3), np.float32)
    )
    reference = event_table([("a.wav", 0.5, 3.0, classes[0]), ("b.wav", 1.0, 2.0, classes[1])])
    tone = np.sin(np.arange(6 * 8000) * 0.3).astype(np.float32)
    heard = SimpleNamespace(filename="a.wav", samples=tone, sample_rate=8000)
    return explore(scores, reference, clips=[heard, "b.wav"])


def one_recording(frames, frame_seconds):
    frames = np.asarray(frames, np.float32)
    classes = tuple(f"c{k}" for k in range(frames.shape[1]))
    durations = np.array([len(frames) * frame_seconds])
    return Scores(("a.wav",), classes, frame_seconds, durations, (frames,), frames.max(axis=0)[None])


def show(tab, made, title="A page"):
    tab.set_content(made.page(title))
    tab.locator(".rx-body").wait_for()


def set_threshold(tab, made, value, name="Threshold τ₂"):
    tab.get_by_role("slider", name=name, exact=True).fill(str(made.data["thresholds"].index(value)))


def readouts(tab):
    return tab.locator(".rx-readouts b").all_inner_texts()


def drawn(tab, layer):
    """Each box of a layer, as (lane, start, end)."""
    paths = tab.locator(f"path.rx-{layer}").evaluate_all("(all) => all.map((one) => one.getAttribute('d'))")
    boxes = [re.findall(r"M([\d.]+) \d+H([\d.]+)v", path) for path in paths]
    return [(k, round(float(a), 3), round(float(b), 3)) for k, lane in enumerate(boxes) for a, b in lane]
