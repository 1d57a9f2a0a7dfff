import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.annotations.events import event_table, to_frames
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.metrics import psds
from rescaps_lib.support.errors import InputError

SETTINGS = {
    "psds1": {"dtc_threshold": 0.7, "gtc_threshold": 0.7},
    "psds2": {"dtc_threshold": 0.1, "gtc_threshold": 0.1, "cttc_threshold": 0.3, "alpha_ct": 0.5},
}


def make_scores(frames, classes, frame_seconds):
    frames = {name: np.float32(values) for name, values in frames.items()}
    durations = np.array([len(values) * frame_seconds for values in frames.values()])
    clips = np.stack([values.max(axis=0) for values in frames.values()])
    return Scores(tuple(frames), classes, frame_seconds, durations, tuple(frames.values()), clips)


def library_psds(scores, reference):
    """sed_scores_eval from end to end. Copies get round its read-only buffer on pandas 3."""
    intersection_based = pytest.importorskip("sed_scores_eval.intersection_based")
    statistics = pytest.importorskip("sed_scores_eval.base_modules.statistics")
    curves = statistics.onset_offset_curves
    tables = {}
    for name, frames in zip(scores.filenames, scores.frames, strict=True):
        edges = np.arange(len(frames) + 1) * scores.frame_seconds
        tables[name] = pd.DataFrame(
            np.c_[edges[:-1], edges[1:], frames], columns=["onset", "offset", *scores.classes]
        )
    truth = {name: [] for name in scores.filenames}
    for name, *event in reference.dropna().itertuples(index=False):
        truth[name].append(event)
    durations = dict(zip(scores.filenames, scores.durations, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statistics, "onset_offset_curves", lambda s, *rest: curves(s.copy(), *rest))
        return {
            name: intersection_based.psds(tables, truth, durations, alpha_st=1.0, **settings)[0]
            for name, settings in SETTINGS.items()
        }


@pytest.mark.needs_more
@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.3, 0.6]), st.sampled_from([1, 2, 7]), st.booleans())
def test_equals_sed_scores_eval(seed, noise, decimals, on_frame_edges):
    # Long frames, so that a few false alarms stay under 100 an hour and shape the curve.
    rng, classes, frame_seconds, rows, frames = np.random.default_rng(seed), ("a", "b", "c"), 4.0, [], {}
    for name in ("x.wav", "y.wav", "empty.wav"):
        n_frames = rng.integers(20, 40)
        times = np.arange(n_frames + 2) * frame_seconds
        times = times if on_frame_edges else np.round(times + rng.random(len(times)) * 3, 3)
        own = [(name, None, None, None)] + [
            (name, *span, label)
            for label in classes * (name != "empty.wav")
            for span in np.sort(rng.choice(times, 2 * rng.integers(1, 4), replace=False)).reshape(-1, 2)
        ]
        active = to_frames(event_table(own), classes, n_frames, frame_seconds)
        frames[name] = (0.3 + 0.4 * active + noise * rng.normal(size=active.shape)).clip(0, 1).round(decimals)
        rows += own
    scores, reference = make_scores(frames, classes, frame_seconds), event_table(rows)
    assert psds(scores, reference) == pytest.approx(library_psds(scores, reference), abs=1e-9)


def perfect(reference, classes, n_frames=20):
    return make_scores({"a.wav": to_frames(reference, classes, n_frames, 1.0)}, classes, 1.0)


def test_a_curve_by_hand():
    # A 90 s recording, so one false alarm is 40 an hour. As the threshold falls: a hit, an alarm, a hit.
    reference = event_table([("a.wav", 10, 20, "dog"), ("a.wav", 50, 60, "dog")])
    frames = np.zeros((90, 1))
    frames[10:20], frames[30:35], frames[50:60] = 0.9, 0.7, 0.5
    result = psds(make_scores({"a.wav": frames}, ("dog",), 1.0), reference)
    assert result["psds1"] == pytest.approx(0.4 * 0.5 + 0.6 * 1)


def test_overlapping_and_touching_events_are_joined():
    reference = event_table([("a.wav", 1, 4, "dog"), ("a.wav", 2, 3, "dog"), ("a.wav", 4, 6, "dog")])
    assert psds(perfect(reference, ("dog",)), reference) == {"psds1": 1, "psds2": 1}


def test_a_class_with_no_events_is_left_out():
    reference = event_table([("audio/a.wav", 1, 4, "none"), ("audio/a.wav", 8, 9, "a\\b")])
    with pytest.warns(UserWarning, match="leaves out.*'cat'"):
        assert psds(perfect(reference, ("none", "a\\b", "cat")), reference)["psds1"] == 1


def test_a_class_with_no_scores_is_missed():
    reference = event_table([("a.wav", 1, 2, label) for label in "abcde"])
    with pytest.warns(UserWarning, match="all missed: 'e'"):
        result = psds(perfect(reference, tuple("abcd")), reference)
    assert result == pytest.approx({"psds1": 0.8 - 0.4, "psds2": 0.8 - 0.4})  # the mean less the deviation


def test_a_recording_with_no_scores_is_missed():
    reference = event_table([("a.wav", 1, 4, "dog"), ("b.wav", 1, 4, "dog")])
    with pytest.warns(UserWarning, match="not in the estimate.*b.wav"):
        assert psds(perfect(reference, ("dog",)), reference)["psds1"] == 0.5


def test_needs_times():
    reference = event_table([("a.wav", None, None, "dog")])
    with pytest.raises(InputError, match="times"):
        psds(perfect(reference, ("dog",)), reference)


def test_ten_hours_of_distinct_scores():
    reference = event_table([("a.wav", t, t + 5, "dog") for t in range(0, 36_000, 20)])
    active = to_frames(reference, ("dog",), 36_000, 1.0)
    frames = 0.6 * active + 0.4 * np.random.default_rng(0).random(active.shape)
    with warnings.catch_warnings(action="error"):
        assert psds(make_scores({"a.wav": frames}, ("dog",), 1.0), reference)["psds1"] == 1
