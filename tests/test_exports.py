import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib import exports
from rescaps_lib.annotations import read_events
from rescaps_lib.annotations.events import event_table, frames_to_seconds
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.decoding import Decoding, decode
from rescaps_lib.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*look alike")

text = st.one_of(
    *(st.text(f"a1 ,;{gap}\"'=+-@(\\é老", min_size=1).map(str.strip).filter(bool) for gap in "\t\n"),
    st.sampled_from(["NA", "nocall", "a\nstart,end", "a\nfile"]),
)
spans = st.tuples(st.floats(0, 36_000), st.floats(1e-6, 100)).map(lambda pair: (pair[0], sum(pair)))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "a.txt"

    def read(text):
        path.write_text(text, encoding="utf-8")
        return read_events(path)

    return read


@given(st.lists(st.tuples(text, spans | st.just((None, None)), text), unique=True))
def test_tsv_reads_back(read, rows):
    events = event_table([*((name, *span, label) for name, span, label in rows), ("quiet", None, None, None)])
    pd.testing.assert_frame_equal(read(exports.to_tsv(events)), events, check_exact=True)


@pytest.mark.parametrize("export", [exports.to_audacity, exports.to_raven])
@given(rows=st.lists(st.tuples(spans, text), unique=True))
def test_one_recordings_labels_read_back(read, export, rows):
    events = event_table([("a.txt", *span, label) for span, label in rows])
    pd.testing.assert_frame_equal(read(export(events)), events, check_exact=True)


def test_the_plain_forms():
    events = event_table([("-5Qr_1.000.wav", 1, 2.5, '5" pipe, old'), ("-5Qr_1.000.wav", None, None, None)])
    rows = '-5Qr_1.000.wav\t1.0\t2.5\t5" pipe, old\n-5Qr_1.000.wav\t\t\t\n'
    assert exports.to_tsv(events, header=False) == rows
    assert exports.to_tsv(events) == "filename\tonset\toffset\tevent_label\n" + rows
    assert exports.to_audacity(events) == '1.0\t2.5\t5" pipe, old\n'
    assert exports.to_raven(events).splitlines()[1:] == [
        '1\tSpectrogram 1\t1\t1.0\t2.5\t0.0\t8000.0\t5" pipe, old'
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "@SUM(A1)", "-2+SUM(A1)", "=a\tb"])
def test_a_spreadsheet_sees_no_formula(formula):
    table = pd.read_csv(io.StringIO(exports.to_tsv(event_table([(formula, 1, 2, formula)]))), sep="\t")
    assert table.to_numpy().tolist() == [["'" + formula, 1, 2, "'" + formula]]


@pytest.mark.parametrize("export", [exports.to_audacity, exports.to_raven])
def test_recordings_are_not_mixed_in_a_format_for_one(export):
    with pytest.raises(InputError, match="one recording"):
        export(event_table([("a.wav", 1, 2, "dog"), ("b.wav", 1, 2, "dog")]))


def test_output_names():
    assert [str(name) for name in exports.output_names(["x/a.b.wav", "y/c.wav"], ".txt")] == [
        "a.b.txt",
        "c.txt",
    ]
    nested = exports.output_names(["/x/dog/1.wav", "/x/cat/1.wav"], ".txt")
    assert [name.as_posix() for name in nested] == ["dog/1.txt", "cat/1.txt"]
    with pytest.raises(InputError, match="same file"):
        exports.output_names(["a.wav", "a.flac"], ".txt")


def some_scores(classes=("dog", "cat"), frame_seconds=1 / 3):
    frames = tuple(np.random.default_rng(0).random((n, len(classes)), np.float32) for n in (30, 1, 10))
    frames[0][0] = 0
    durations = frames_to_seconds([30, 0.2, 8.5], frame_seconds)
    return Scores(
        ("x/a.wav", "b.1.wav", "c.wav"), classes, frame_seconds, durations, frames, np.zeros((3, 2))
    )


@pytest.mark.parametrize("frame_seconds", [0.02, 1 / 3, 0.33206])
@pytest.mark.parametrize("classes", [("dog",), ("=1", "a\tb", "a\nb", "onset", "NA", "é")])
def test_frame_scores_read_back(tmp_path, classes, frame_seconds):
    scores = some_scores(classes, frame_seconds)
    exports.write_frame_scores(scores, tmp_path)
    back = exports.read_frame_scores(tmp_path)
    assert (back.filenames, back.classes) == (("a.tsv", "b.1.tsv", "c.tsv"), classes)
    np.testing.assert_equal(back.frames, (*scores.frames[:2], scores.frames[2][:9]))
    np.testing.assert_equal(back.durations, scores.durations)
    ours, again = (decode(each, Decoding()).drop(columns="filename") for each in (scores, back))
    pd.testing.assert_frame_equal(ours, again, rtol=0, atol=1.1e-6)


@pytest.mark.needs_more
def test_sed_scores_eval_reads_ours_and_we_read_its(tmp_path):
    their_io = pytest.importorskip("sed_scores_eval.base_modules.io")
    scores = some_scores()
    exports.write_frame_scores(scores, tmp_path / "ours")
    theirs = their_io.read_sed_scores(tmp_path / "ours")
    assert list(theirs) == ["a", "b.1", "c"]
    np.testing.assert_allclose(theirs["a"][["dog", "cat"]], scores.frames[0], rtol=1e-6)
    their_io.write_sed_scores(theirs, tmp_path / "theirs")
    np.testing.assert_equal(exports.read_frame_scores(tmp_path / "theirs").frames[0], scores.frames[0])


@pytest.mark.parametrize("labels", ["onset\toffset\tevent_label\n0.5\t1.5\t1\n", "0.5\t1.5\t0.5\n", ""])
def test_label_files_are_not_frame_scores(tmp_path, labels):
    (tmp_path / "a.tsv").write_text(labels)
    assert exports.frame_tables(tmp_path) == []


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("dog\n0\t1\t0.5\n1\t2", "not a whole table"),
        ("dog\n0\t1\t0.5\n1\t2\tnan", "line 3: a frame needs scores between 0 and 1"),
        ("dog\n0\t1\t0.5\n1\t2\t-3.2", "line 3: a frame needs scores between 0 and 1"),
        ("dog\n0\t1\t0.5\n1.5\t2\t0.5", "evenly"),
        ("cat\n0\t1\t0.5", "other columns"),
        ("dog\tdog\n0\t1\t0.5\t0.5", "a name of its own"),
    ],
)
def test_broken_frame_scores_are_named(tmp_path, rows, cause):
    (tmp_path / "a.tsv").write_text("onset\toffset\tdog\n0\t1\t0.5\n1\t2\t0.5\n2\t3\t0.5\n")
    (tmp_path / "b.tsv").write_text("onset\toffset\t" + rows)
    with pytest.raises(InputError, match=f"b.tsv.*{cause}"):
        exports.read_frame_scores(tmp_path)
