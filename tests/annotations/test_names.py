import pytest

from rescaps_lib.annotations import match_names, read_events
from rescaps_lib.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a.wav", "audio/street/a.wav"),
        ("./street/a.WAV", "C:\\audio\\street\\a.flac"),
        ("a.txt", "a.wav"),
        ("a.wav.txt", "a"),
        ("a.Table.1.selections.txt", "a.wav"),
        ("a.left.txt", "a.left.wav"),
        ("cafe\u0301.wav", "café.wav"),
        ("-5Qr_60.000_70.000.wav", "audio/Y-5Qr_60.000_70.000.wav"),
        ("Yx_0.000_10.000.wav", "YYx_0.000_10.000.tsv"),
    ],
)
def test_two_names_of_one_recording(one, other):
    assert match_names([one, "p.wav"], [other, "a.right.wav"]) == {one: other}
    assert match_names([other, "p.wav"], [one, "a.right.wav"]) == {other: one}


@pytest.mark.parametrize("other", ["aa.wav", "A.wav", "a.1.wav", "a/b.wav"])
def test_different_recordings(other):
    assert match_names(["a.wav"], [other]) == {}


def test_folders_tell_equal_base_names_apart():
    known = ["audio/dog/1.wav", "audio/cat/1.wav"]
    assert match_names(["cat/1.txt", "dog/1.txt"], known) == {"cat/1.txt": known[1], "dog/1.txt": known[0]}
    assert match_names(["a.wav", "x/a.wav"], ["x/a.wav", "a.wav"]) == {"a.wav": "a.wav", "x/a.wav": "x/a.wav"}


@pytest.mark.parametrize("known", [["dog/1.wav", "cat/1.wav"], ["1.wav", "1.flac"]])
def test_an_ambiguous_name_is_refused(known):
    for sides in ((["1.txt"], known), (known, ["1.txt"])):
        with pytest.raises(InputError, match="ambiguous"):
            match_names(*sides)


def test_folders_that_differ_are_reported():
    with pytest.warns(UserWarning, match="folders differ"):
        assert match_names(["labels/a.txt"], ["audio/a.wav"]) == {"labels/a.txt": "audio/a.wav"}


def test_folders_that_differ_do_not_match_where_others_agree():
    assert match_names(["dog/1.wav", "cat/2.wav"], ["dog/1.wav", "dog/2.wav"]) == {"dog/1.wav": "dog/1.wav"}


def test_every_dcase_2017_clip_finds_its_audio(real_data):
    path = real_data("labels/dcase2017-task4/groundtruth_weak_label_training_set.csv")
    names = read_events(path)["filename"].unique()
    assert match_names(names, [f"audio/Y{name}" for name in names]) == {n: f"audio/Y{n}" for n in names}
