import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from rescaps_lib import score
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.datasets import soundscapes
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.metrics.counts import segment_counts
from rescaps_lib.metrics.tuning import THRESHOLDS
from rescaps_lib.widgets import explore
from rescaps_lib.widgets.explorer import POST_PROCESSING
from tests.widgets.example import drawn, explorer, one_recording, readouts, set_threshold, show


@pytest.fixture(scope="module")
def uneven():
    """Scores that crowd against 1, each class differently, in recordings of two lengths."""
    random, durations = np.random.default_rng(0), [20.25, 9.96, 20.25, 9.96]
    hidden = [random.normal(size=(round(d / 0.332), 3)).cumsum(axis=0) for d in durations]
    names, classes = tuple(f"{i}.wav" for i in range(4)), ("a", "b", "c")

    def scores_of(logits):
        frames = tuple(expit(one).astype(np.float32) for one in logits)
        return Scores(names, classes, 0.332, np.array(durations), frames, np.zeros((4, 3), np.float32))

    scores = scores_of([one + random.normal(size=one.shape) + np.array([3, 7, 10]) for one in hidden])
    return scores, decode(scores_of(hidden), Decoding(0.7, 1.0))


def test_cells_and_readouts_match_a_count_by_hand(tab):
    show(tab, explorer())
    assert drawn(tab, "hit") == [(0, 0.02, 0.98), (0, 1.02, 1.98)]
    assert drawn(tab, "miss") == [(0, 2.02, 2.98)]
    assert drawn(tab, "false-alarm") == [(1, 4.02, 4.98)]
    assert drawn(tab, "detected") == [(0, 0, 2), (1, 4, 4.5)]
    assert drawn(tab, "reference") == [(0, 0.5, 3)]
    assert tab.locator(".rx-tally span").all_inner_texts() == ["hit: 2", "miss: 1", "false alarm: 1"]
    assert readouts(tab) == ["0.75", "0.75", "0.75", "0.50"]

    for _ in range(5):
        tab.get_by_role("slider", name="Threshold").press("ArrowLeft")
    assert tab.inner_text(".rx-threshold output") == "0.27"
    assert readouts(tab) == ["0.80", "1.00", "0.89", "0.25"]
    assert not tab.errors


def test_every_readout_cell_and_event_is_the_librarys(tab, uneven):
    scores, reference = uneven
    made = explore(scores, reference)
    show(tab, made)
    tab.locator(".rx-clip").select_option("2.wav")
    durations = dict(zip(scores.filenames, scores.durations, strict=True))
    for i in (0, 3, 9, 16):
        tab.locator(".rx-post").select_option(index=i)
        for threshold in THRESHOLDS[[30, 62, 85]]:
            set_threshold(tab, made, threshold)
            decoding = replace(POST_PROCESSING[i], threshold=threshold)
            events = decode(scores, decoding)
            judged = score(reference, events, durations=durations, classes=scores.classes).overall
            expected = [judged[f"segment_{name}"] for name in ("precision", "recall", "f", "er")]
            assert list(map(float, readouts(tab))) == pytest.approx(expected, abs=0.00501)

            counts = segment_counts(scores, reference, decoding)
            own = [kind[2].sum() for kind in (counts.hits, counts.misses, counts.false_alarms)]
            assert [len(drawn(tab, kind)) for kind in ("hit", "miss", "false-alarm")] == own
            assert list(map(int, re.findall(r": (\d+)", tab.inner_text(".rx-tally")))) == own
            rows = events[events["filename"] == "2.wav"].round(3).itertuples()
            bars = sorted((scores.classes.index(row.event_label), row.onset, row.offset) for row in rows)
            assert drawn(tab, "detected") == bars
            assert tab.locator(".rx-list button").count() == len(bars)


def test_the_marks_lead_to_the_best_thresholds_and_a_click_on_a_curve_goes_there(tab, uneven):
    made = explore(*uneven)
    show(tab, made)
    counts, output = segment_counts(*uneven, Decoding(), made.data["thresholds"]), tab.locator("output").first

    def place():
        return made.data["thresholds"].index(float(output.inner_text()))

    tab.get_by_role("button", name="Best F").click()
    assert counts.f[place()] == counts.f.max()
    assert float(output.inner_text()) > 0.96
    tab.get_by_role("button", name="paper's").click()
    assert output.inner_text() == "0.4"
    tab.locator(".rx-best.rx-er").click()
    assert counts.error_rate[place()] == counts.error_rate.min()
    chart = tab.locator(".rx-chart").first
    for label in ("0.01", "0.5", "0.99"):
        tick = tab.locator(".rx-chart + .rx-ticks").first.get_by_text(label, exact=True).bounding_box()
        chart.click(position={"x": tick["x"] + tick["width"] / 2 - chart.bounding_box()["x"], "y": 80})
        assert float(output.inner_text()) == pytest.approx(float(label), abs=0.003)


def test_a_threshold_for_each_class_gains_what_it_says(tab, uneven):
    scores, reference = uneven
    made = explore(scores, reference)
    show(tab, made)
    tab.get_by_text("A threshold for each class").click()
    shared, own = map(float, re.findall(r"\d\.\d{3}", tab.inner_text(".rx-gain")))
    tab.get_by_role("button", name="Use the best for each class").click()
    chosen = map(float, tab.locator(".rx-classes output").all_inner_texts())
    events = event_table(
        row
        for label, threshold in zip(scores.classes, chosen, strict=True)
        for row in decode(scores, Decoding(threshold)).itertuples(index=False)
        if row.event_label == label
    )
    judged = score(reference, events, durations=dict(zip(scores.filenames, scores.durations, strict=True)))
    assert own == pytest.approx(judged.overall["segment_f"], abs=0.0005)
    assert own > shared + 0.02
    assert readouts(tab)[2:] == [f"{judged.overall[name]:.2f}" for name in ("segment_f", "segment_er")]
    set_threshold(tab, made, THRESHOLDS[0], "τ₂ of b")
    assert (1, 0, 20.25) in drawn(tab, "detected")


def test_any_decoding_can_be_selected(tab, uneven):
    show(tab, explore(*uneven, decoding=Decoding(0.95, 1.7)))
    tab.get_by_role("button", name="paper's").click()
    tab.locator(".rx-post").select_option("median 2 s, fill gaps ≤ 0.5 s")
    tab.get_by_role("button", name="Reset").click()
    assert (tab.inner_text("output"), tab.input_value(".rx-post")) == ("0.95", "median 1.7 s")


def test_a_clip_without_sound_says_so(tab):
    show(tab, explorer())
    tab.get_by_role("button", name="Play", exact=True).click()
    tab.locator(".rx-clip").select_option("b.wav")
    expect(tab.locator(".rx-player")).to_be_hidden()
    assert "does not hold" in tab.inner_text(".rx-about-sound")
    assert tab.evaluate("document.querySelector('audio').paused")
    assert not tab.errors


def test_of_many_classes_each_one_that_counts_is_drawn(tab):
    frames = np.tile(THRESHOLDS[:40], (10, 1))
    show(tab, explore(one_recording(frames, 0.5), event_table([("a.wav", 1.0, 2.0, "c0")])))
    assert tab.locator(".rx-lanes .rx-name:visible").all_inner_texts() == [
        f"c{k}" for k in (0, *range(28, 40))
    ]
    assert "27" in tab.inner_text(".rx-not-drawn")


def test_an_empty_reference_has_no_error_rate(tab):
    show(tab, explore(one_recording(np.full((4, 1), 0.7), 0.5), event_table()))
    assert readouts(tab) == ["0.00", "0.00", "0.00", "–"]
    assert "NaN" not in tab.inner_html(".rx-body")
    assert not tab.errors


@pytest.mark.parametrize("width", [340, 390, 700, 1280])
def test_labels_stay_text_and_everything_fits(tab, width):
    labels = ("</script><img src=x onerror=fail()>", "'\"&amp; <!--" + "long" * 30, "owl")
    tab.set_viewport_size({"width": width, "height": 700})
    show(tab, explorer(labels), "<b>title</b>")
    tab.get_by_text("A threshold for each class").click()
    assert tab.locator(".rx-name span").all_text_contents() == list(labels)
    assert tab.inner_text("h1") == "<b>title</b>"
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    spare = """(menu) => {
        const shown = menu.offsetWidth;
        menu.style = "flex: none; max-width: none";
        return shown - menu.offsetWidth;
    }"""
    assert width < 390 or tab.locator(".rx-post").evaluate(spare) >= 0
    assert not tab.errors


def test_a_clip_of_real_recordings_is_credited(tab, real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("esc10").parent))
    scene = soundscapes("esc10", "validation")[7]
    show(
        tab,
        explore(replace(one_recording(np.zeros((10, 1)), 1.0), filenames=(scene.filename,)), clips=[scene]),
    )
    assert tab.locator(".rx-credit a[href*='freesound.org']").count() == len(scene.placements)


def test_modest_scores_fill_their_lane_and_the_threshold_crosses_them(tab):
    show(tab, explore(one_recording([[0.03], [0.97]], 1.0)))
    _, low, high, _ = map(float, re.findall(r"[ V]([\d.]+)", tab.get_attribute("path.rx-score", "d")))
    (level,) = map(float, re.findall(r" ([\d.]+)H", tab.get_attribute("path.rx-level", "d")))
    assert high + 10 < level < low - 10  # in pixels, downwards
