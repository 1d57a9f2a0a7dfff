import base64
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import soundfile
from PIL import Image
from playwright.sync_api import expect

from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.widgets import explore, recordings
from rescaps_lib.widgets.recordings import explore_recording
from tests.widgets.example import drawn, one_recording, readouts, set_threshold, show

RATE = 16_000
BEEPS = {20: (500, 0.9), 200: (1000, 0.3), 390: (2000, 0.9)}  # second: hertz, score
# The pitch that is loudest, each time that it is looked at, from a click on a button until the player stops.
LISTEN = """async (button) => {
    const audio = document.querySelector("audio"), heard = [];
    if (!window.ear) {
        const context = new AudioContext({ sampleRate: 16000 });
        window.ear = new AnalyserNode(context, { fftSize: 256, smoothingTimeConstant: 0 });
        context.createMediaElementSource(audio).connect(ear).connect(context.destination);
    }
    button.click();
    for (const spectrum = new Float32Array(128); !audio.paused; ) {
        await new Promise((resolve) => setTimeout(resolve, 20));
        ear.getFloatFrequencyData(spectrum);
        heard.push(spectrum.indexOf(Math.max(...spectrum)) * 62.5);
    }
    return heard;
}"""


@pytest.fixture(scope="module")
def beeps(tmp_path_factory):
    """400 s with three beeps of a second. Noise fills the first half, which is harder to compress."""
    samples, frames = np.zeros(400 * RATE), np.zeros((800, 2))
    samples[: 200 * RATE] = np.random.default_rng(0).normal(0, 0.02, 200 * RATE)
    for second, (hertz, score) in BEEPS.items():
        samples[second * RATE :][:RATE] = 0.4 * np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE)
        frames[2 * second :][:2, 1] = score
    path = tmp_path_factory.mktemp("beeps") / "a.wav"
    soundfile.write(path, samples, RATE)
    return path, one_recording(frames, 0.5), Decoding()


@pytest.fixture(scope="module")
def whole(beeps):
    return explore_recording(*beeps)


def hear_each_event(tab):
    tab.locator(".rx-found").click()  # a browser plays nothing before the first click
    for button, (second, (hertz, _)) in zip(tab.locator(".rx-list button").all(), BEEPS.items(), strict=True):
        assert np.mean(np.equal(button.evaluate(LISTEN), hertz)) > 0.6
        assert tab.locator(".rx-position").evaluate("(slider) => +slider.value") == pytest.approx(
            second + 1, abs=0.3
        )


def test_it_opens_on_the_whole_and_each_event_is_listed_and_heard(tab, whole):
    show(tab, whole)
    assert tab.locator(".rx-times span").all_inner_texts() == ["0:00", "2:00", "4:00", "6:00"]
    assert tab.locator(".rx-list span:last-child").all_inner_texts() == ["0:20.0–0:21.0", "6:30.0–6:31.0"]
    set_threshold(tab, whole, 0.27)
    assert readouts(tab) == ["3"]
    hear_each_event(tab)
    assert drawn(tab, "detected") == [(1, 390, 391)]  # close up
    assert tab.evaluate("document.querySelector('audio').duration") == pytest.approx(400, abs=0.2)
    assert not tab.errors


def test_the_clock_agrees_with_the_axis_and_the_view_follows_it(tab, whole):
    show(tab, whole)
    tab.locator(".rx-list button").last.click()
    expect(tab.locator(".rx-play")).to_have_text("Pause")
    expect(tab.locator(".rx-play")).to_have_text("Play")
    tick = tab.locator(".rx-times div", has_text="6:20").locator("i").bounding_box()
    tab.mouse.click(tick["x"], tab.locator(".rx-log-mels").bounding_box()["y"] + 9)
    expect(tab.locator(".rx-clock")).to_have_text("6:20.0 / 6:40.0")
    assert tab.locator(".rx-head").bounding_box()["x"] == pytest.approx(tick["x"], abs=2)
    tab.get_by_label("Position").fill("195")
    expect(tab.locator(".rx-times")).to_contain_text("3:20")

    tab.get_by_role("button", name="Whole recording").click()
    lane = tab.locator(".rx-lanes .rx-track").last
    lane.click(position={"x": lane.bounding_box()["width"] * 20 / 400 + 5, "y": 40})  # just beside an event
    expect(tab.locator(".rx-clock")).to_contain_text("0:21.")


def test_past_the_limit_the_events_keep_their_sound(tab, beeps, monkeypatch):
    monkeypatch.setattr(recordings, "MOST_SECONDS", 9)
    made = explore_recording(*beeps)
    assert made.data["clips"][0]["sound"]["kept"] == [[19, 22], [199, 202], [389, 392]]
    show(tab, made)
    assert "0:09 is kept" in tab.inner_text(".rx-about-sound")
    set_threshold(tab, made, 0.27)
    hear_each_event(tab)


def test_one_gain_and_one_colour_scale(tmp_path):
    def page_of(loud):
        samples = np.random.default_rng(0).normal(0, 1e-3, 340 * RATE)
        samples[:RATE] = loud * np.sin(np.arange(RATE))
        soundfile.write(tmp_path / "a.wav", samples, RATE)
        made = explore_recording(tmp_path / "a.wav", one_recording(np.zeros((340, 1)), 1.0), Decoding())
        sound = made.data["clips"][0]["sound"]
        picture = Image.open(BytesIO(base64.b64decode(sound["tiles"][-1][2].split(",")[1]))).convert("L")
        return soundfile.read(BytesIO(base64.b64decode(sound["mp3"])))[0][-5 * RATE :].std(), np.mean(picture)

    (beside_loud, dark), (alone, bright) = page_of(0.8), page_of(0)
    assert beside_loud == pytest.approx(1e-3, rel=0.3)
    assert alone == pytest.approx(1e-2, rel=0.3)
    assert dark < bright / 2


def test_a_long_list_scrolls_to_its_last_event(tab):
    scores = one_recording(np.random.default_rng(0).random((7300, 3)), 0.5)
    events = decode(scores, Decoding())
    show(tab, explore(scores))
    assert readouts(tab) == [f"{len(events):,}"]
    curve = tab.get_attribute("polyline", "points").split()
    top = int(tab.inner_text(".rx-chart small").replace(",", ""))
    assert (
        1 - float(curve[int(tab.input_value(".rx-threshold input"))].split(",")[1])
    ) * top == pytest.approx(len(events))
    tab.locator(".rx-list").evaluate("(list) => (list.scrollTop = 1e9)")
    expect(tab.locator(".rx-list button").last).to_have_attribute("value", str(len(events) - 1))
    assert "1:00:4" in tab.locator(".rx-list button").last.inner_text()


def test_a_blink_of_silence_makes_a_page(tab, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(800), RATE)
    scores = replace(one_recording(np.zeros((1, 2)), 0.332), durations=np.array([0.05]))
    show(tab, explore_recording(tmp_path / "a.wav", scores, Decoding()))
    assert tab.inner_text(".rx-found") == "0 events"
    assert "NaN" not in tab.inner_html(".rx-times") + tab.inner_html(".rx-lanes")
    assert not tab.errors
