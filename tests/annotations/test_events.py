import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rescaps_lib.annotations.events import (
    COLUMNS,
    event_rows,
    event_table,
    frame_edges,
    frames_to_seconds,
    timed,
    to_frames,
    to_tags,
    with_empty_clips,
)

CLASSES = ("cat", "dog")
MIXED = [("a.wav", 1.0, 2.0, "dog"), ("b.wav", None, None, "cat"), ("c.wav", None, None, None)]


@pytest.mark.parametrize("rows", [[], MIXED])
def test_a_table_has_the_same_columns_and_types_whatever_it_holds(rows):
    table = event_table(rows)
    assert list(table.columns) == COLUMNS
    assert list(table.dtypes) == [object, float, float, object]


def test_only_events_are_timed():
    assert timed(event_table(MIXED)).to_numpy().tolist() == [["a.wav", 1.0, 2.0, "dog"]]


def test_recordings_without_a_row_get_one():
    table = with_empty_clips(event_table(MIXED[:2]), ["a.wav", "c.wav"])
    assert table.equals(event_table(MIXED))


def test_whole_seconds_stay_whole():
    assert 100 * 0.07 > 7
    assert frames_to_seconds(100, 0.07) == 7


@pytest.mark.parametrize(
    ("duration", "edges"), [(9, [0, 0.5, 1, 1.5]), (1.2, [0, 0.5, 1, 1.2]), (0.5, [0, 0.5])]
)
def test_frames_stop_at_the_end_of_the_recording(duration, edges):
    assert frame_edges(3, 0.5, duration).tolist() == edges


@given(
    st.lists(st.tuples(st.integers(-50, 500), st.integers(1, 200), st.sampled_from([*CLASSES, "owl"]))),
    st.sampled_from([2, 7, 20, 33]),
)
def test_an_event_marks_the_frames_that_it_touches(spans, hundredths):
    events = event_table([("a.wav", on / 100, (on + length) / 100, label) for on, length, label in spans])
    expected = [
        [
            any(
                own == label and on < (i + 1) * hundredths and on + n > i * hundredths for on, n, own in spans
            )
            for label in CLASSES
        ]
        for i in range(30)
    ]
    assert to_frames(events, CLASSES, 30, hundredths / 100).tolist() == expected


def test_tags_mark_no_frames():
    assert not to_frames(event_table(MIXED[1:]), CLASSES, 5, 1.0).any()


@given(arrays(bool, st.tuples(st.integers(1, 40), st.just(2))), st.sampled_from([0.02, 0.07, 1 / 3, 0.332]))
def test_frames_to_events_and_back(active, frame_seconds):
    events = event_table(event_rows(active, CLASSES, frame_seconds, "a.wav", 99))
    assert np.array_equal(to_frames(events, CLASSES, len(active), frame_seconds), active)
    assert events["onset"].is_monotonic_increasing


def test_no_event_ends_after_its_recording():
    active = np.array([[1, 0], [1, 0], [1, 1]], bool)
    assert event_rows(active, CLASSES, 1.0, "a.wav", 1.5) == [("a.wav", 0.0, 1.5, "cat")]


def test_events_and_tags_both_tag_a_clip():
    tags = to_tags(event_table([*MIXED, ("z.wav", 0, 1, "dog")]), ["c.wav", "b.wav", "a.wav"], CLASSES)
    assert tags.tolist() == [[False, False], [True, False], [False, True]]
