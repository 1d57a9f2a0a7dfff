import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sed_eval.audio_tag import AudioTaggingMetrics
from sed_eval.sound_event import SegmentBasedMetrics

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.metrics.counts import segment_counts, tag_counts

CLASSES = ("a", "b", "c")
seconds = st.sampled_from([0, 0, 0.3, 0.7, 1.5])


def random_case(seed, frame_seconds):
    """Recordings whose frames stop short of, at, or after their ends, with references that overrun."""
    rng = np.random.default_rng(seed)
    durations = rng.choice([0.05, 3.0, 3.0, 4.6, 7.01], 4)
    names = tuple(f"{k}.wav" for k in range(4))
    n_frames = np.maximum(durations // frame_seconds + rng.choice([-3, 0, 0, 2], 4), 1).astype(int)
    frames = tuple(
        np.float32(rng.integers(0, 11, (n, 3)) / 10).repeat(rng.integers(1, 12), axis=0)[:n] for n in n_frames
    )
    times = np.sort(rng.integers(0, 17, (10, 2)) / 2)
    reference = event_table([(rng.choice(names), *span, str(rng.choice(CLASSES))) for span in times])
    return Scores(names, CLASSES, frame_seconds, durations, frames, np.zeros((4, 3))), reference


@given(
    st.integers(0, 10**6), st.sampled_from([0.02, 0.07, 0.2, 0.332, 1 / 3, 1.3]), seconds, seconds, seconds
)
def test_segment_counts_equal_sed_evals(plain_sed_eval, seed, frame_seconds, median, gap, run):
    scores, reference = random_case(seed, frame_seconds)
    decoding, thresholds = Decoding(0.5, median, gap, run), [0.9, 0.3, 1.0, 0.3, 0.65]
    counts = segment_counts(scores, reference, decoding, thresholds)
    for t, threshold in enumerate(thresholds):
        estimate = decode(scores, replace(decoding, threshold=threshold))
        for clip, (name, duration) in enumerate(zip(scores.filenames, scores.durations, strict=True)):
            if (t + clip) % 2:  # half of them, for time
                continue
            theirs = plain_sed_eval(SegmentBasedMetrics(list(CLASSES)), reference, estimate, {name: duration})
            for ours, key in ((counts.hits, "Ntp"), (counts.false_alarms, "Nfp"), (counts.misses, "Nfn")):
                assert ours[t, clip].tolist() == [theirs.class_wise[label][key] for label in CLASSES]
            assert counts.substitutions[t, clip] == theirs.overall["S"]


def test_the_measures_equal_sed_evals(plain_sed_eval):
    scores, reference = random_case(1, 0.2)
    counts = segment_counts(scores, reference, Decoding(0.7))
    durations = dict(zip(scores.filenames, scores.durations, strict=True))
    estimate = decode(scores, Decoding(0.7))
    theirs = plain_sed_eval(SegmentBasedMetrics(list(CLASSES)), reference, estimate, durations).results()
    assert theirs["overall"]["f_measure"] == pytest.approx(
        {"f_measure": counts.f, "precision": counts.precision, "recall": counts.recall}
    )
    assert counts.error_rate == pytest.approx(theirs["overall"]["error_rate"]["error_rate"])
    assert counts.macro_f == pytest.approx(theirs["class_wise_average"]["f_measure"]["f_measure"])
    by_class = [theirs["class_wise"][label] for label in CLASSES]
    assert counts.class_f == pytest.approx([one["f_measure"]["f_measure"] for one in by_class])
    assert counts.class_error_rate == pytest.approx([one["error_rate"]["error_rate"] for one in by_class])


def test_many_thresholds_give_what_each_gives_alone():
    scores, reference = random_case(2, 0.07)
    thresholds = np.arange(1, 301) / 300
    counts = segment_counts(scores, reference, Decoding(0.5, 0.3), thresholds)
    assert counts.hits.shape == (300, 4, 3) and counts.class_f.shape == (300, 3)
    for t in (0, 149, 269, 299):
        alone = segment_counts(scores, reference, Decoding(thresholds[t], 0.3))
        assert (counts.f[t], counts.error_rate[t]) == (alone.f, alone.error_rate)


def test_rows_that_are_not_events_of_these_recordings_and_classes_are_left_out():
    scores, reference = random_case(3, 0.2)
    extra = [("9.wav", 0, 2, "a"), ("0.wav", 0, 2, "z"), ("1.wav", None, None, "b"), ("2.wav", -3, -1, "a")]
    more = event_table([*reference.to_numpy(), *extra])
    np.testing.assert_equal(*(vars(segment_counts(scores, table, Decoding())) for table in (reference, more)))


def test_tag_counts_equal_sed_evals():
    predicted, true = np.random.default_rng(0).random((2, 12, 3)) < 0.5
    theirs = AudioTaggingMetrics(tags=list(CLASSES))
    theirs.evaluate(
        *(
            [{"filename": f"{k}.wav", "tags": np.array(CLASSES)[row].tolist()} for k, row in enumerate(tags)]
            for tags in (true, predicted)
        )
    )
    counts = tag_counts(predicted, true)
    assert theirs.results_overall_metrics()["f_measure"] == pytest.approx(
        {"f_measure": counts.f, "precision": counts.precision, "recall": counts.recall}
    )


def test_undefined_measures():
    counts = tag_counts(np.array([[True, False, False]]), np.array([[True, True, False]]))
    np.testing.assert_equal(counts.class_f, [1, 0, np.nan])
    assert counts.macro_f == 0.5
    nothing = tag_counts(np.zeros((1, 3), bool), np.zeros((1, 3), bool))
    assert (nothing.f, nothing.precision, nothing.recall, nothing.macro_f) == (0, 0, 0, 0)
    assert np.isnan(nothing.error_rate)


def test_counting_does_not_import_sed_eval():
    code = "import sys, rescaps_lib.metrics.counts; assert 'sed_eval' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
