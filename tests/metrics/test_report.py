import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

from rescaps_lib.annotations import read_events
from rescaps_lib.annotations.events import event_table, with_empty_clips
from rescaps_lib.metrics import score
from rescaps_lib.support.errors import InputError

CLASSES = ["cat", "dog"]
DOG = ("a.wav", 1.0, 3.0, "dog")


def overall(reference, estimate, **options):
    return score(event_table(reference), event_table(estimate), **options).overall


def desed_events(classes):
    return EventBasedMetrics(classes, percentage_of_length=0.2, empty_system_output_handling="zero_score")


# Sixteenths of a second are exact as floats, so sed_eval's comparisons are exact too.
rows = st.lists(
    st.builds(
        lambda name, onset, length, label: (name, onset / 16, (onset + length) / 16, label),
        st.sampled_from(["a.wav", "b.wav"]),
        st.integers(0, 8) | st.integers(40, 48),
        st.integers(0, 6) | st.integers(30, 44),
        st.sampled_from(CLASSES),
    ),
    min_size=6,
    max_size=25,
)


@given(rows, rows, st.sampled_from([2.0, 3.3, 10.0]))
def test_equals_sed_eval_on_ordinary_input(plain_sed_eval, true, predicted, seconds):
    both = [("a.wav", 0.5, 1.5, label) for label in CLASSES]
    reference, estimate = event_table(true + both), event_table(predicted + both)
    durations = {"a.wav": seconds, "b.wav": 6.0}
    report = score(reference, estimate, durations=durations)
    segments = plain_sed_eval(SegmentBasedMetrics(CLASSES), reference, estimate, durations).results()
    events = plain_sed_eval(desed_events(CLASSES), with_empty_clips(reference, durations), estimate).results()
    for level, theirs in (("segment", segments), ("event", events)):
        expected = {
            "f": theirs["overall"]["f_measure"]["f_measure"],
            "precision": theirs["overall"]["f_measure"]["precision"],
            "recall": theirs["overall"]["f_measure"]["recall"],
            "macro_f": theirs["class_wise_average"]["f_measure"]["f_measure"],
        }
        assert {name: report.overall[f"{level}_{name}"] for name in expected} == pytest.approx(expected)
        by_class = [theirs["class_wise"][label]["f_measure"]["f_measure"] for label in CLASSES]
        assert report.per_class[f"{level}_f"].tolist() == pytest.approx(by_class)
    assert report.overall["segment_er"] == pytest.approx(segments["overall"]["error_rate"]["error_rate"])
    assert score(reference[::-1], estimate[::-1], durations=durations).overall == report.overall


def test_the_desed_baseline(real_data, plain_sed_eval):
    reference = read_events(real_data("labels") / "desed/validation.tsv")
    estimate = read_events(real_data("labels") / "desed-baseline-output/predictions0.5.csv")
    with pytest.warns(UserWarning, match="28 of the reference's 1,168"):
        report = score(reference, estimate)
    segment_scores = [report.overall[f"segment_{name}"] for name in ("f", "er", "macro_f")]
    assert segment_scores == pytest.approx([0.754658, 0.375196, 0.693526], abs=5e-7)

    raw = plain_sed_eval(SegmentBasedMetrics(list(report.per_class.index)), reference, estimate).results()
    assert segment_scores == pytest.approx(
        [
            raw["overall"]["f_measure"]["f_measure"],
            raw["overall"]["error_rate"]["error_rate"],
            raw["class_wise_average"]["f_measure"]["f_measure"],
        ]
    )

    def event_scores(metrics):
        results = metrics.results()
        return [results[kind]["f_measure"]["f_measure"] for kind in ("overall", "class_wise_average")]

    # One pair of events is exactly a collar apart, and sed_eval's floats miss it.
    classes, ours = list(report.per_class.index), [report.overall["event_f"], report.overall["event_macro_f"]]
    raw = plain_sed_eval(desed_events(classes), reference, estimate)
    assert event_scores(raw) == pytest.approx([0.409501, 0.398728], abs=5e-7)
    assert ours == pytest.approx([0.409766, 0.398954], abs=5e-7)
    assert report.overall["event_recall"] * raw.overall["Nref"] == pytest.approx(raw.overall["Ntp"] + 1)
    roomy = EventBasedMetrics(classes, t_collar=0.2 + 1e-9, percentage_of_length=0.2 + 1e-9)
    assert event_scores(plain_sed_eval(roomy, reference, estimate)) == pytest.approx(ours)


def test_a_class_never_predicted_scores_zero_and_stays_in_the_mean(plain_sed_eval):
    reference, estimate = event_table([DOG, ("a.wav", 5, 6, "cat")]), event_table([DOG])
    with pytest.warns(UserWarning, match="all missed: 'cat'"):
        report = score(reference, estimate)
    assert [report.overall[f"{level}_macro_f"] for level in ("tagging", "segment", "event")] == [0.5] * 3
    assert report.per_class.loc["cat", "segment_f"] == 0
    raw = plain_sed_eval(SegmentBasedMetrics(CLASSES), reference, estimate).results()
    assert raw["class_wise_average"]["f_measure"]["f_measure"] == 1


def test_a_class_that_neither_side_has_is_not_in_the_mean():
    report = score(event_table([DOG]), event_table([DOG]), classes=CLASSES)
    assert report.overall["segment_macro_f"] == 1
    assert np.isnan(report.per_class.loc["cat", "segment_f"])


def test_a_clip_with_no_events_counts():
    estimate = [DOG, ("b.wav", 0, 2, "dog")]
    listed = overall([DOG, ("b.wav", None, None, None)], estimate)
    assert (listed["segment_precision"], listed["segment_er"], listed["tagging_precision"]) == (0.5, 1, 0.5)
    assert overall([DOG], estimate, durations={"a.wav": 9, "b.wav": 9}) == listed


def test_predicting_nothing_scores_zero():
    result = overall([DOG], [("a.wav", None, None, None)], classes=["dog"])
    assert result.pop("segment_er") == 1
    assert set(result.values()) == {0}
    with pytest.warns(UserWarning, match="not in the estimate"):
        assert overall([DOG], [], classes=["dog"])["segment_f"] == 0


def test_a_reference_with_no_events_has_no_error_rate(plain_sed_eval):
    reference = event_table([("a.wav", None, None, None)])
    with pytest.warns(UserWarning, match="has no events"):
        result = score(reference, event_table([DOG]), classes=["dog"]).overall
    assert "segment_er" not in result and result["segment_f"] == 0
    json.dumps(result, allow_nan=False)
    raw = plain_sed_eval(SegmentBasedMetrics(CLASSES), reference, event_table([DOG]))
    assert raw.overall_error_rate()["error_rate"] > 1e15


def test_a_reference_with_no_recordings_is_refused():
    with pytest.raises(InputError, match="names no recording"):
        overall([], [DOG])


@pytest.mark.parametrize("label", ["none", "None", "NA", "1", "Air horn, truck horn"])
def test_any_text_is_a_label(label):
    result = overall([("a.wav", 0, 2, label)], [("a.wav", 0, 1, label)])
    assert (result["tagging_f"], result["segment_recall"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("true", "predicted", "hit"),
    [
        ((2.0, 3.0), (2.2, 3.0), True),
        ((2.0, 3.0), (2.201, 3.0), False),
        ((1.5, 2.0), (1.5, 2.2), True),
        ((0.1, 5.1), (0.1, 6.1), True),
        ((0.1, 5.1), (0.1, 6.101), False),  # sed_eval's default, half of the length, would take this
    ],
)
def test_the_collar_includes_its_edge(true, predicted, hit):
    assert overall([("a.wav", *true, "dog")], [("a.wav", *predicted, "dog")])["event_f"] == hit


def test_sed_eval_alone_misses_the_collars_edge():
    assert not EventBasedMetrics.validate_onset({"onset": 2.0}, {"onset": 2.2}, t_collar=0.2)


def test_a_negative_onset_starts_at_zero():
    result = overall([("a.wav", 0, 3, "dog")], [("a.wav", -0.5, 3, "dog")])
    assert (result["segment_f"], result["event_f"]) == (1, 1)


def test_segments_stop_at_the_end_of_the_recording():
    reference, estimate = [("audio/a.wav", 0, 10.3, "dog")], [("a.wav", 0, 10, "dog")]
    assert overall(reference, estimate, durations={"a.wav": 10})["segment_f"] == 1
    assert overall(reference, estimate)["segment_recall"] == 10 / 11


def test_tags_count_for_tagging_only():
    tag = ("a.wav", None, None, "dog")
    assert all(name.startswith("tagging") for name in overall([tag], [DOG]))
    with pytest.warns(UserWarning, match="only tagging"):
        assert all(name.startswith("tagging") for name in overall([DOG], [tag]))
    mixed = overall([DOG, ("a.wav", None, None, "cat")], [DOG], classes=CLASSES)
    assert (mixed["tagging_recall"], mixed["segment_recall"], mixed["event_recall"]) == (0.5, 1, 1)


def test_detections_in_a_clip_with_tags_alone_are_reported_as_false_alarms():
    with pytest.warns(UserWarning, match="tags but no times.*'b.wav'"):
        result = overall([DOG, ("b.wav", None, None, "dog")], [DOG, ("b.wav", 1, 3, "dog")])
    assert (result["tagging_f"], result["segment_precision"]) == (1, 0.5)


def test_tags_may_come_from_another_table():
    tags = event_table([("a.wav", None, None, "cat")])
    result = overall([DOG], [DOG], estimated_tags=tags, classes=CLASSES)
    assert (result["tagging_f"], result["segment_f"]) == (0, 1)


def test_names_and_labels_that_match_nothing_are_reported():
    with pytest.raises(InputError, match=r"'b.wav'.*'a.wav'"):
        overall([DOG], [("b.wav", 1, 3, "dog")])
    with pytest.warns(UserWarning, match="not scored: 'b.wav'"):
        assert overall([DOG], [DOG, ("b.wav", 1, 3, "dog")])["segment_f"] == 1
    with pytest.warns(UserWarning, match="missed: 'dog'"), pytest.warns(UserWarning, match="alarms: 'Dog'"):
        assert overall([DOG], [("a.wav", 1, 3, "Dog")])["segment_f"] == 0
    with pytest.warns(UserWarning, match="not among the classes.*'owl'"):
        assert overall([DOG, ("a.wav", 0, 9, "owl")], [DOG], classes=["dog"])["segment_f"] == 1


def test_two_label_files_without_recording_names_are_paired():
    with pytest.warns(UserWarning, match="same recording"):
        assert overall([("truth.txt", 1, 3, "dog")], [("guess.txt", 1, 3, "dog")])["event_f"] == 1


def test_ten_hours_in_one_file():
    onsets = np.arange(0, 36_000, 2.0)
    reference = [("a.wav", t, t + 0.9, "dog") for t in onsets]
    estimate = [("a.wav", t + k % 2, t + k % 2 + 0.9, "dog") for k, t in enumerate(onsets)]
    with warnings.catch_warnings(action="error"):
        result = overall(reference, estimate)
    assert (result["segment_f"], result["event_f"], result["segment_er"]) == (0.5, 0.5, 1)


def test_a_long_chain_of_rival_matches():
    # Each event fits two detections. One more fits only the first, so all the others must give way.
    reference = [("a.wav", k * 0.2, k * 0.2 + 1, "dog") for k in range(1, 5000)]
    estimate = [("a.wav", k * 0.2 + 0.1, k * 0.2 + 1.1, "dog") for k in range(5000)]
    assert overall([*reference, ("a.wav", 0.25, 0.95, "dog")], estimate)["event_f"] == 1


def test_limits():
    with pytest.raises(InputError, match="limit is 1,000"):
        overall([DOG], [DOG] * 1001)
    many = [("a.wav", 0, 1, str(k)) for k in range(2001)]
    with pytest.raises(InputError, match="limit is 4,000"):
        overall(many, many)
