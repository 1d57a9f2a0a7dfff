from io import BytesIO

import matplotlib
import numpy as np
import pandas as pd

from rescaps_lib import plots
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores


def test_learning_curves_draw_what_was_measured_and_leave_the_settings_alone():
    history = pd.DataFrame(
        {
            "epoch": [1, 2],
            "loss": [0.6, 0.4],
            "validation_tagging_f": [0.2, 0.5],
            "validation_segment_er": np.nan,
        }
    )
    before = matplotlib.rcParams["axes.prop_cycle"]
    drawn = {ax.get_title("left"): ax.lines for ax in plots.learning_curves(history).axes}
    assert {title: [line.get_ydata().tolist() for line in lines] for title, lines in drawn.items()} == {
        "Loss": [[0.6, 0.4]],
        "Validation F": [[0.2, 0.5]],
    }
    assert matplotlib.rcParams["axes.prop_cycle"] == before


def test_a_long_picture_keeps_its_one_loud_frame_at_the_right_time():
    values = np.zeros((100_000, 2))
    values[75_001, 1] = 1
    image = plots.spectrogram(plots.figure()[1], values, 0.01)
    assert image.get_extent()[:2] == [0, 1000]
    assert np.argwhere(image.get_array()).tolist() == [[1, 1500]]
    assert image.get_array().shape == (2, 2000)


def test_timeline_puts_each_event_in_its_row():
    _, ax = plots.figure()
    events = event_table([("a", 1.0, 2.5, "rain"), ("a", None, None, "owl")])
    plots.timeline(ax, events, reference=event_table([("a", 4.0, 5.0, "dog")]), duration=6)
    boxes = [path.get_extents() for bars in ax.collections[:-1] for path in bars.get_paths()]
    assert [(box.x0, box.x1, round(box.y0)) for box in boxes] == [(4, 5, 0), (1, 2.5, 1)]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["dog", "rain"]


def test_labels_and_file_names_are_not_read_as_maths():
    hostile = r"$\nonsense_$"
    frames = np.ones((3, 1), np.float32)
    scores = Scores((f"{hostile}.wav",), (hostile,), 1.0, np.array([3.0]), (frames,), frames[:1])
    picture = BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plots.detections(scores, event_table([("a", 0.0, 3.0, hostile)])).savefig(picture, format="svg")
    assert picture.getvalue().decode().count(f">{hostile}") == 3
