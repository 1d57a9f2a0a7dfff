import base64
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from rescaps_lib import Decoding, Detector, InputError, score
from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.audio import read_audio
from rescaps_lib.cli import app
from rescaps_lib.datasets import soundscapes
from rescaps_lib.decoding import decode
from rescaps_lib.exports import to_tsv
from rescaps_lib.widgets.review import review_run
from rescaps_lib.widgets.review.mistakes import by_second, confusions
from tests.browser import browser, tab  # noqa: F401

pytestmark = pytest.mark.filterwarnings("error::UserWarning:rescaps_lib")

DOG, CAT = "dog", "<img src=x onerror=alert(1)> $\\cat$"
RATE = 16_000


@pytest.fixture(scope="module")
def detector():
    shipped = Detector.load()
    classes = (DOG, CAT, *shipped.classes[2:])
    return replace(shipped, classes=classes, tag_thresholds=(0.5,) * len(classes), decoding=Decoding())


@pytest.fixture
def make_run(detector, tmp_path, monkeypatch):
    """A run that found ``(onset, offset, label, score)`` events in each recording of ``seconds``."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Detector, "load", lambda run: detector)

    def make(reference, found, seconds=10, data="sounds/", **record):
        frames = np.zeros((len(found), 2 * seconds, len(detector.classes)), np.float32)
        for own, events in zip(frames, found.values(), strict=True):
            for onset, offset, label, value in events:
                own[2 * onset : 2 * offset, detector.classes.index(label)] = value
        durations = np.full(len(found), float(seconds))
        scores = Scores(tuple(found), detector.classes, 0.5, durations, tuple(frames), frames.max(axis=1))
        scores.save(Path("run/test_scores.npz"))
        Path("run/test_reference.tsv").write_text(to_tsv(event_table(reference)), "utf-8")
        record |= {"format_version": 1, "settings": {"model": "compact", "data": data}, "scored_on": "test"}
        Path("run/record.json").write_text(json.dumps(record | {"metrics": {"tagging_f": 0.5}}))
        return "run"

    return make


def write_tones(path, seconds):
    """Its pitch tells the time: 500 Hz, and 500 more every ten seconds."""
    t = np.arange(seconds * RATE) / RATE
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * 500 * (1 + t // 10) * t), RATE)


def pitches(review):
    players = re.findall(r'<audio[^>]*base64,([^"]+)', review.html())
    sounds = [soundfile.read(io.BytesIO(base64.b64decode(player))) for player in players]
    return [round(np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound), -1) for sound, rate in sounds]


def nonzero(table):
    return {(table.index[i], table.columns[k]): table.iat[i, k] for i, k in np.argwhere(table.to_numpy())}


def test_a_long_recording_is_heard_where_it_goes_wrong(make_run, tmp_path):
    write_tones("far/away/a.wav", 40)
    reference = [("a.wav", 1, 3, DOG), ("a.wav", 21, 26, DOG)]
    found = {"a.wav": [(1, 3, DOG, 0.9), (21, 25, CAT, 0.8), (33, 34, DOG, 0.6)]}
    review = review_run(make_run(reference, found, 40, data_folder=str(tmp_path / "far/away")))
    assert nonzero(review.confusions["seconds"]) == {
        (DOG, DOG): 2,
        (DOG, CAT): 4,
        (DOG, None): 1,
        (None, DOG): 1,
        (None, None): 32,
    }
    assert nonzero(review.confusions["clips"]) == {(DOG, DOG): 1, (None, CAT): 1}
    assert review.worst.to_numpy().tolist() == [
        ["a.wav", 20, 30, f"Missed: dog (5 s, score 0.00). False: {CAT} (4 s, score 0.80)."],
        ["a.wav", 30, 40, "False: dog (1 s, score 0.60)."],
    ]
    assert pitches(review) == [1500, 2000]


def test_tagged_clips_come_surest_mistake_first(make_run):
    found = {"a.wav": [(0, 1, CAT, 0.6)], "b.wav": [(25, 26, CAT, 0.9)], "c.wav": [(0, 1, DOG, 0.9)]}
    for name in found:
        write_tones(f"sounds/{name}", 30)
    review = review_run(make_run([(name, None, None, DOG) for name in found], found, 30))
    assert list(review.confusions) == ["clips"]
    assert nonzero(review.confusions["clips"]) == {(DOG, DOG): 1, (DOG, CAT): 2}
    assert (review.worst["filename"].tolist(), pitches(review)) == (["b.wav", "a.wav"], [1500, 500])


def test_a_run_that_does_not_know_its_folder_is_told(make_run):
    run = make_run([("a.wav", 1, 2, DOG)], {"a.wav": []})
    with pytest.warns(UserWarning, match="no sound.*--data"):
        assert pitches(review_run(run)) == []
    write_tones("moved/a.wav", 10)
    assert pitches(review_run(run, data="moved")) == [500]
    with pytest.raises(InputError, match=r"none of the run's recordings, such as a\.wav"):
        review_run(run, data="run")
    write_tones("moved/a.wav", 5)
    with pytest.warns(UserWarning, match="lasts 5.0 s, but the run heard 10.0 s"):
        assert pitches(review_run(run, data="moved")) == []


def test_a_piece_of_a_recording_and_a_published_sets_file_are_found(make_run, detector, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", "data")
    write_tones("data/dcase2017-task4/audio/Ya.wav", 30)
    name = f"a.wav from frame {round(20 / detector.front_end.frame_seconds)}"
    assert pitches(review_run(make_run([(name, 1, 2, DOG)], {name: []}, data="dcase2017-task4"))) == [1500]


def test_a_mixed_scene_is_mixed_again(make_run):
    scenes = soundscapes("synthetic", "test")[:2]
    found = {scene.filename: [] for scene in scenes}
    review = review_run(make_run([(scenes[1].filename, 1, 2, DOG)], found, data="synthetic"))
    Path("a.mp3").write_bytes(base64.b64decode(re.search(r'<audio[^>]*base64,([^"]+)', review.html())[1]))
    assert np.corrcoef(read_audio("a.mp3", RATE)[:99_000], scenes[1].samples[:99_000])[0, 1] > 0.8


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 999))
def test_the_confusions_add_up_to_sed_evals_scores(seed):
    rng, names, classes = np.random.default_rng(seed), ("a.wav", "b.wav"), ("x", "y", "z")
    frames = rng.random((2, 2, 25, 3), np.float32)
    true, scores = (Scores(names, classes, 0.3, np.array([7.5, 7.3]), tuple(f), f.max(1)) for f in frames)
    reference, events = decode(true, Decoding(0.8)), decode(scores, Decoding(0.8))
    counts = confusions(by_second(scores, reference, events), classes).to_numpy()
    report = score(reference, events, classes=classes)
    assert counts[:-1].sum(axis=1).tolist() == report.per_class["segments"].tolist()
    assert counts.diagonal()[:-1].sum() / counts[:-1].sum() == pytest.approx(report.overall["segment_recall"])


def test_the_command_writes_a_page_that_plays_and_keeps_names_as_text(make_run, tab):  # noqa: F811
    write_tones("sounds/<b>a.wav", 10)
    run = make_run([("<b>a.wav", 1, 2, DOG)], {"<b>a.wav": [(1, 2, CAT, 0.9)]})
    Path("mine.html").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        CliRunner().invoke(app, ["review", run, "--out", "mine.html"], catch_exceptions=False)
    assert "review.html" in CliRunner().invoke(app, ["review", run], catch_exceptions=False).stdout
    tab.goto(Path("run/review.html").resolve().as_uri())
    tab.wait_for_function("document.querySelector('audio').duration > 9.9")
    assert tab.locator("h3").all_inner_texts() == ["<b>a.wav"]
    assert CAT in tab.locator("tbody th").all_inner_texts()
    assert (tab.locator("img").count(), tab.outside, tab.errors) == (1, [], [])
