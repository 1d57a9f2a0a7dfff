"""The detectors in the package, and the promises of the default one's model card."""

import json

import numpy as np
import pytest

from rescaps_lib import Detector, load_dataset
from rescaps_lib.audio import read_audio
from rescaps_lib.datasets.mixing.mixer import trim
from rescaps_lib.decoding import decode
from rescaps_lib.metrics.tuning import reported_metrics
from rescaps_lib.records import Run
from rescaps_lib.studies.audit import RATE, audit, counts_right, steady_noises
from rescaps_lib.support.files import STORED

AUDIT = json.loads((STORED / "detectors" / "default" / "audit.json").read_bytes())


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


def test_the_shipped_detectors_together_are_under_10_mb():
    assert sum(path.stat().st_size for path in (STORED / "detectors").rglob("*")) < 10e6


def test_silence_hum_and_hiss_give_no_events(detector):
    for name, samples in [("silence", np.zeros(3 * RATE)), *steady_noises()]:
        assert decode(detector.score_audio(samples, RATE), detector.decoding).empty, name


def test_the_model_card_keeps_its_promises():
    streets = [each for name, each in AUDIT["urbansound8k"].items() if name != "dog_bark"]
    assert sum(each["with_events"] for each in streets) <= sum(each["clips"] for each in streets) / 2
    assert all(each["with_events"] <= each["clips"] / 10 for each in AUDIT["everyday"].values())
    assert AUDIT["top_class_accuracy"] >= 0.85


def test_five_barks_are_five_events(detector, real_data):
    sound = read_audio(min(real_data("esc10").rglob("*Dog*/4-*.ogg")), 16_000)
    bark = sound[max(np.abs(sound).argmax() - 1600, 0) :][:5600]
    assert counts_right(detector, "dog", trim(bark))


def test_the_model_cards_figures_are_what_the_detector_does(detector, real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("esc10").parent))
    found, stored = audit(detector, "test"), AUDIT
    assert found["top_class_accuracy"] >= 0.8 and found["quieter_segment_f"] >= 0.95
    assert abs(found["sounds_under_a_second_found"] - stored["sounds_under_a_second_found"]) <= 1
    for name in ("top_class_accuracy", "quieter_segment_f"):
        assert found[name] == pytest.approx(stored[name], abs=0.03)  # another precision may flip a clip


def test_the_shipped_rescapsnet_scores_as_its_record_says(real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("esc10").parent))
    run = Run.load(STORED / "detectors" / "rescapsnet-esc10")
    assert run.record["metrics"]["tagging_f"] >= 0.70 and run.record["metrics"]["segment_f"] >= 0.58

    test = load_dataset("esc10", clips=200).test  # the first 40 clips
    scores = run.detector.score_split(test)
    assert np.abs(np.array(scores.frames) - run.scores("test").frames[:40]).mean() < 0.005
    assert reported_metrics(scores, run.detector.tags(scores), run.detector.decoding, test)["segment_f"] > 0.5
