import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from rescaps_lib import score
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.widgets import explore
from rescaps_lib.widgets.recordings import explore_recording
from tests.widgets.example import explorer


def one_recording(frames, frame_seconds):
    frames = np.asarray(frames, np.float32)
    classes = tuple("abcdefghij"[: frames.shape[1]])
    durations = np.array([len(frames) * frame_seconds])
    return Scores(("a.wav",), classes, frame_seconds, durations, (frames,), frames.max(axis=0)[None])


def readouts(html):
    return dict(re.findall(r">(\w+)<b>([\d.,]+)</b>", html))


def test_marks_and_readouts_match_a_count_by_hand(tab):
    tab.set_content(explorer().page("Two clips"))
    drawn = {
        kind: tab.locator(f"path.rx-{kind}").get_attribute("d") for kind in ("hit", "miss", "false-alarm")
    }
    assert drawn == {"hit": "M0 38H200", "miss": "M200 18H300", "false-alarm": "M400 84H450"}  # 100 a second
    assert tab.locator(".rx-key span").all_inner_texts()[1:4] == [
        "missed: 1 s",
        "hit: 2 s",
        "false alarm: 1 s",
    ]
    assert tab.locator(".rx-readouts b").all_inner_texts() == ["0.75", "0.75", "0.75", "0.50"]
    assert "Not drawn: 1 class" in tab.inner_text(".rx-key")

    tab.get_by_role("slider").focus()
    for _ in range(10):
        tab.keyboard.press("ArrowLeft")
    assert tab.inner_text("output") == "0.30"
    assert tab.locator(".rx-readouts b").all_inner_texts() == ["0.80", "1.00", "0.89", "0.25"]


def test_player_decodes_and_moves_the_playhead(tab):
    tab.set_content(explorer().page("Two clips"))
    tab.wait_for_function("document.querySelector('audio').duration > 5.9")
    tab.locator(".rx-track img").click()
    played = "+document.querySelector('.rescaps-control').style.getPropertyValue('--played')"
    tab.wait_for_function(f"Math.abs({played} - 0.5) < 0.02")
    tab.get_by_label("Clip").first.select_option("b.wav")
    expect(tab.locator("audio")).to_have_count(0)
    assert not tab.errors


def test_labels_stay_text_and_fit_a_phone(tab):
    labels = ("</script><img src=x onerror=fail()>", "'\"&amp; <!--" + "long" * 30, "owl")
    tab.set_viewport_size({"width": 340, "height": 700})
    tab.set_content(explorer(labels).page("<b>title</b>"))
    tab.get_by_label("Clip").first.select_option("b.wav")
    tab.get_by_label("Clip").first.select_option("a.wav")
    assert tab.locator(".rx-name span").all_text_contents() == list(labels[:2])
    assert tab.inner_text("h1") == "<b>title</b>"
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340
    assert not tab.errors


def test_every_readout_and_tally_is_sed_evals():
    scores = one_recording(np.random.default_rng(0).random((30, 3)) ** 2, 0.332)
    reference = event_table([("a.wav", 0.7, 3.2, "a"), ("a.wav", 2.0, 8.5, "b")])
    knobs, _, _, marks, _, curves = explore(scores, reference).widget().children[1].children
    _, menu, slider = knobs.children
    for menu.index, post in enumerate([Decoding(), Decoding(0.5, 1.0), Decoding(0.5, 0, 3.32, 1.66)]):
        for slider.value in ("0.10", "0.44", "0.80"):
            events = decode(scores, replace(post, threshold=float(slider.value)))
            judged = score(reference, events, durations={"a.wav": 9.96}, classes=scores.classes).overall
            expected = {
                name: judged[f"segment_{name.lower()}"] for name in ("Precision", "Recall", "F", "ER")
            }
            assert readouts(curves.value) == {name: f"{value:.2f}" for name, value in expected.items()}
            missed, hit, wrong = map(int, re.findall(r": (\d+) s", marks.value))
            assert 2 * hit / (2 * hit + missed + wrong) == pytest.approx(expected["F"])


def test_a_long_recording_offers_its_busiest_excerpts_with_their_own_sound(tmp_path):
    seconds = np.arange(20 * 60 * 16_000) // 16_000
    soundfile.write(tmp_path / "a.wav", (seconds + 1).astype(np.int16), 16_000)  # a staircase tells the time
    frames = np.zeros((20 * 60 * 2, 2))
    frames[2 * 1000 : 2 * 1003, 1] = 0.9
    made = explore_recording(tmp_path / "a.wav", one_recording(frames, 0.5), Decoding(0.375))

    *heard, whole = made.knobs["clip"].values
    assert len(heard) == 12
    assert (whole.end, whole.samples) == (1200, None)
    for excerpt in heard:
        np.testing.assert_array_equal(
            excerpt.samples * 2**15, np.repeat(np.arange(excerpt.start, excerpt.end) + 1, 16_000)
        )
    knobs, _, _, marks, _, curves = made.widget().children[1].children
    knobs.children[0].value = "16:30 to 17:00"
    assert knobs.children[2].value == "0.375"
    assert "d='M200 38H260'" in marks.value  # 10 s to 13 s of 30
    assert readouts(curves.value) == {"Events": "1"}


def test_a_blink_of_silence_makes_a_page(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(800), 16_000)
    scores = replace(one_recording(np.zeros((1, 2)), 0.332), durations=np.array([0.05]))
    html = explore_recording(tmp_path / "a.wav", scores, Decoding()).html()
    assert "detected: 0" in html
    assert not re.search(r"\b(nan|inf)\b", re.sub(r"base64,[^\"]+", "", html))
