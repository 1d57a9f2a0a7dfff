"""Two clips that are small enough to score by hand."""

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
