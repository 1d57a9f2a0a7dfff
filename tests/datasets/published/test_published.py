"""TUT 2017, DESED and DCASE 2017 Task 4: their label files, with generated audio in the official layouts."""

import csv
import runpy
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
import soundfile

from rescaps_lib.annotations.events import event_table, timed
from rescaps_lib.datasets import load_dataset
from rescaps_lib.datasets.published import tut2017
from rescaps_lib.datasets.published.tut2017 import validation_recordings
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.support.errors import InputError

SCRIPTS = Path(__file__).parents[3] / "data_scripts"
DEVELOPMENT = "tut2017/TUT-sound-events-2017-development"
EVALUATION = "tut2017/TUT-sound-events-2017-evaluation"
DESED = {  # each list's place in the official layout, and its audio's
    "weak": ("metadata/train/weak.tsv", "audio/train/weak"),
    "audioset_strong": ("metadata/train/audioset_strong.tsv", "audio/train/strong_label_real"),
    "synthetic21_train": (
        "dcase_synth/metadata/train/synthetic21_train/soundscapes.tsv",
        "dcase_synth/audio/train/synthetic21_train/soundscapes",
    ),
    "validation": ("metadata/validation/validation.tsv", "audio/validation/validation"),
    "public": ("dataset/metadata/eval/public.tsv", "dataset/audio/eval/public"),
}

pytestmark = pytest.mark.filterwarnings("ignore:.*, lines? ")  # the official files' own flaws


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(tmp_path / "my data"))
    return tmp_path / "my data"


def rows(path):
    with path.open(newline="") as file:
        return [row for row in csv.reader(file, delimiter="\t") if row[0] != "filename"]


def names(path):
    return list(dict.fromkeys(Path(row[0]).name for row in rows(path)))


def events(split):
    return sorted(timed(split.labels).itertuples(index=False, name=None))


def listed_events(path, among=None):
    """Parsed without the library: a name first, and onset, offset and label last."""
    table = [(Path(row[0]).name, *row[-3:]) for row in rows(path) if row[-1]]
    table = {(name, float(onset), float(offset), label) for name, onset, offset, label in table}
    return sorted(row for row in table if row[2] > 0 and (among is None or row[0] in among))


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def record(folder, filenames):
    folder.mkdir(parents=True, exist_ok=True)
    for name in filenames:
        noise = np.random.default_rng(zlib.crc32(name.encode())).uniform(-0.1, 0.1, 1600)
        soundfile.write(folder / name, noise, 16_000)


def splits(dataset):
    return dataset.train, dataset.validation, dataset.test


@pytest.fixture
def small_tut(data):
    """A made-up TUT 2017 in the official layout, for the tests that need no real labels."""
    for folder, letter, count in [(DEVELOPMENT, "a", 24), (EVALUATION, "b", 8)]:
        files = [f"audio/street/{letter}{i:03}.wav" for i in range(count)]
        record(data / folder / "audio/street", [Path(name).name for name in files])
        put(data / folder / "meta.txt", "".join(f"{f}\tstreet\t0\t0.05\tcar\tmixture\tx\r\n" for f in files))
    (data / EVALUATION / "meta.txt").unlink()
    for i in range(8):
        put(data / EVALUATION / f"meta/street/b{i:03}.ann", f"0.0{i}\t0.09\tcar\r\n")
    for fold in range(4):
        lines = [f"audio/street/a{i:03}.wav\tstreet\r\n" for i in range(fold, 24, 4)]
        put(data / DEVELOPMENT / f"evaluation_setup/street_fold{fold + 1}_test.txt", "".join(lines))
    return data


@pytest.mark.parametrize(
    ("fold", "held_out"),
    [
        (1, "a124 a131 b007 b094"),
        (2, "b007 b008 b094 b100"),
        (3, "b005 b008 b091 b100"),
        (4, "a124 a129 a131 b091"),
    ],
)
def test_tut_folds_are_the_official_ones(real_data, monkeypatch, fold, held_out):
    folder = real_data("tut2017-dev")
    monkeypatch.setenv("RESCAPS_DATA", str(folder.parent))
    dataset = load_dataset("tut2017", fold=fold)
    setup = folder / "evaluation_setup"
    assert events(dataset.test) == listed_events(setup / f"street_fold{fold}_evaluate.txt")
    training = sorted(events(dataset.train) + events(dataset.validation))
    assert training == listed_events(setup / f"street_fold{fold}_train.txt")
    # The committed records were validated on these.
    assert dataset.validation.filenames == tuple(f"{name}.wav" for name in held_out.split())
    assert len(dataset.classes) == 6
    for split in (dataset.train, dataset.validation):
        assert set(split.labels["event_label"]) == set(dataset.classes)


def test_tut_from_stored_features_uses_their_front_end_and_says_so(real_data, data):
    data.mkdir()
    (data / "tut2017-dev").symlink_to(real_data("tut2017-dev"))
    dataset = load_dataset("tut2017", front_end="rescapsnet")
    assert dataset.front_end == FRONT_ENDS["tut2017"]
    assert "front end" in dataset.notes[0]
    stored = np.load(data / "tut2017-dev/logmel/a010.npy")
    assert dataset.test.filenames[0] == "a010.wav"
    np.testing.assert_array_equal(dataset.test.features[0], stored[:-1])
    assert round(sum(split.durations.sum() for split in splits(dataset)) / 60) == 92


def test_tut_from_stored_features_is_scaled_to_an_estimated_peak_and_says_so(real_data, data):
    data.mkdir()
    (data / "tut2017-dev").symlink_to(real_data("tut2017-dev"))
    dataset = load_dataset("tut2017", front_end="capsnet")
    assert dataset.front_end.peak_scaled and "peak is estimated" in dataset.notes[0]
    assert list(map(tut2017.estimated_peak, dataset.test.features)) == pytest.approx([1] * 6, abs=0.01)


def test_the_estimated_peak_is_a_crest_factor_above_the_loudest_frame():
    tone = 0.2 * np.sin(np.arange(20_000) * 0.3) * np.repeat([0.1, 1], 10_000)
    found = tut2017.estimated_peak(FRONT_ENDS["tut2017"].log_mel(tone))
    assert found == pytest.approx(tut2017.CREST_FACTOR * 0.2 / np.sqrt(2), rel=0.03)


def test_tut_fold_0_tests_on_the_evaluation_set(real_data, data):
    for folder, source in [(DEVELOPMENT, "tut2017-dev"), (EVALUATION, "labels/tut2017-eval")]:
        shutil.copytree(
            real_data(source),
            data / folder,
            ignore=shutil.ignore_patterns("logmel"),
            copy_function=shutil.copyfile,
        )
        (data / folder).chmod(0o755)
        record(data / folder / "audio/street", names(data / folder / "meta.txt"))
    dataset = load_dataset("tut2017", fold=0)
    assert [len(split.filenames) for split in splits(dataset)] == [20, 4, 8]
    assert len(dataset.train.labels) + len(dataset.validation.labels) == 659
    assert events(dataset.test) == listed_events(data / EVALUATION / "evaluation_setup/street_evaluate.txt")


def test_tuts_evaluation_labels_come_from_its_three_column_files(small_tut):
    found = events(load_dataset("tut2017", fold=0).test)
    assert found == [(f"b{i:03}.wav", i / 100, 0.09, "car") for i in range(8)]


def test_tut_audio_wins_over_stored_features_and_takes_any_front_end(small_tut):
    (small_tut / "tut2017-dev").mkdir()
    dataset = load_dataset("tut2017", front_end="rescapsnet", fold=2)
    assert dataset.test.filenames == tuple(f"a{i:03}.wav" for i in range(1, 24, 4))
    assert dataset.train.features[0].shape == (1600 // 664, 64)
    assert (dataset.supervision, dataset.notes) == ("strong", ())


def test_tut_test_labels_choose_nothing(small_tut):
    before = load_dataset("tut2017")
    with (small_tut / DEVELOPMENT / "meta.txt").open("a") as file:
        file.write("audio/street/a020.wav\tstreet\t0.06\t99\tcar\tmixture\tx\r\n")
    after = load_dataset("tut2017")
    assert after.validation.filenames == before.validation.filenames
    assert after.digest != before.digest


def test_validation_takes_one_of_the_two_recordings_of_a_rare_class():
    cars = [(f"{i:02}", 0, 10, "car") for i in range(18)]
    held_out = validation_recordings(event_table([*cars, ("16", 0, 50, "bell"), ("17", 0, 51, "bell")]))
    assert len(held_out) == 4
    assert {"16", "17"} & set(held_out) == {"16"}


def test_tut_with_only_the_audio_archives_names_the_missing_one(small_tut):
    (small_tut / DEVELOPMENT / "meta.txt").unlink()
    with pytest.raises(InputError, match=r"development labels.*rescaps fetch tut2017.*meta\.zip") as caught:
        load_dataset("tut2017")
    assert "audio.1.zip" not in str(caught.value)


def test_tut_refuses_to_do_without_a_recording(small_tut):
    (small_tut / DEVELOPMENT / "audio/street/a003.wav").write_bytes(b"not audio")
    with pytest.raises(InputError, match=r"a003\.wav"):
        load_dataset("tut2017")


@pytest.mark.parametrize(
    ("name", "fold"), [("tut2017", 5), ("tut2017", -1), ("desed", 1), ("dcase2017-task4", 0)]
)
def test_a_fold_that_does_not_exist_is_refused(name, fold):
    with pytest.raises(InputError, match="no fold"):
        load_dataset(name, fold=fold)


def test_desed(real_data, data):
    source = real_data("labels/desed")
    listed = {name: names(source / f"{name}.tsv") for name in DESED}
    also_weak = min(set(listed["audioset_strong"]) & set(listed["weak"]))
    also_validation = min(set(listed["audioset_strong"]) & set(listed["validation"]))
    silent = next(row[0] for row in rows(source / "validation.tsv") if not row[-1])
    chosen = {name: clips[:3] for name, clips in listed.items()}
    chosen["weak"].append(also_weak)
    chosen["audioset_strong"].append(also_validation)
    chosen["validation"] += [also_validation, silent]
    for name, (labels, audio) in DESED.items():
        put(data / "desed" / labels, (source / f"{name}.tsv").read_text())
        record(data / "desed" / audio, chosen[name])
    empty = listed["validation"][5]
    (data / "desed" / DESED["validation"][1] / empty).touch()

    dataset = load_dataset("desed")
    train = dataset.train
    timed_clips = {also_weak, *listed["audioset_strong"][:3], *listed["synthetic21_train"][:3]}
    assert dict(zip(train.filenames, train.strong, strict=True)) == {
        **dict.fromkeys(listed["weak"][:3], False),
        **dict.fromkeys(timed_clips, True),
    }
    lists = (source / "audioset_strong.tsv", source / "synthetic21_train.tsv")
    assert events(train) == sorted(row for path in lists for row in listed_events(path, timed_clips))
    tags = train.labels[train.labels["onset"].isna()]
    assert set(zip(tags["filename"], tags["event_label"], strict=True)) == {
        (name, label) for name, labels in rows(source / "weak.tsv")[:3] for label in labels.split(",")
    }
    assert set(dataset.validation.filenames) == set(dataset.validation.labels["filename"])
    assert set(dataset.validation.filenames) == set(chosen["validation"])
    assert events(dataset.test) == listed_events(source / "public.tsv", chosen["public"])
    assert (len(dataset.classes), dataset.supervision) == (10, "strong")
    notes = "\n".join(dataset.notes)
    assert "Missing public evaluation clips (689)" in notes
    assert f"unreadable validation clips (1): '{data}" in notes and empty in notes
    assert "same video (38)" in notes  # 35 validation clips, and 3 from the videos of test clips


def test_desed_with_only_audio_names_each_missing_list(data):
    for _, audio in DESED.values():
        record(data / "desed" / audio, ["a.wav"])
    with pytest.raises(InputError, match=r"weak labels.*rescaps fetch desed.*audioset_metadata") as caught:
        load_dataset("desed")
    assert "YouTube" not in str(caught.value)


def test_dcase2017(real_data, data):
    source, folder = real_data("labels/dcase2017-task4"), data / "dcase2017-task4"
    lists = [
        f"groundtruth_{name}_set.csv"
        for name in ["weak_label_training", "strong_label_testing", "strong_label_evaluation"]
    ]
    training, testing, evaluation = (names(source / name) for name in lists)
    awkward = [next(name for name in training if name.startswith(start)) for start in "Y-"]
    chosen = [training[:2] + awkward, testing[:3], evaluation[:2] + evaluation[-2:]]
    for name, clips in zip(lists, chosen, strict=True):
        put(folder / "labels" / name, (source / name).read_text())
        record(folder / Path(name).stem, [f"Y{clip}" for clip in clips])

    dataset = load_dataset("dcase2017-task4")
    assert [split.filenames for split in splits(dataset)] == [tuple(sorted(clips)) for clips in chosen]
    assert dataset.supervision == "weak"
    assert not dataset.train.strong.any() and not events(dataset.train)
    assert events(dataset.validation) == listed_events(source / lists[1], chosen[1])
    assert events(dataset.test) == listed_events(source / lists[2], chosen[2])
    tags = set(zip(dataset.test.labels["filename"], dataset.test.labels["event_label"], strict=True))
    weak_list = rows(source / "groundtruth_weak_label_evaluation_set.csv")
    assert tags == {(row[0], row[3]) for row in weak_list if row[0] in chosen[2]}
    assert dataset.classes == tuple(
        sorted(row[2] for row in rows(source / "sound_event_list_17_classes.txt")[1:])
    )
    assert "4 of the 51,172 training clips are used." in dataset.notes
    assert max(map(len, dataset.notes)) < 1000


def test_dcase2017_without_one_lists_audio_says_which(data):
    for number, name in enumerate(["weak_label_training", "strong_label_testing", "strong_label_evaluation"]):
        put(data / f"dcase2017-task4/groundtruth_{name}_set.csv", f"{number}_5.0_15.0.wav\t5.0\t15.0\tCar\n")
    record(data / "dcase2017-task4", ["Y0_5.0_15.0.wav", "Y1_5.0_15.0.wav"])
    with pytest.raises(InputError, match="audio of the evaluation clips is missing"):
        load_dataset("dcase2017-task4")


def run_script(monkeypatch, name, *options):
    monkeypatch.setattr("sys.argv", [name, *options])
    runpy.run_path(str(SCRIPTS / name), run_name="__main__")


def test_a_script_reports_what_it_prepared(small_tut, monkeypatch, capsys):
    with pytest.raises(SystemExit, match="0"):
        run_script(monkeypatch, "tut2017.py", "--no-download", "--fold", "0")
    assert "train: 20 recordings" in capsys.readouterr().out


@pytest.mark.parametrize(
    "script", [f"{name}.py" for name in ("dcase2017_task4", "desed", "esc10", "synthetic", "tut2017")]
)
def test_every_script_has_help(monkeypatch, capsys, script):
    with pytest.raises(SystemExit):
        run_script(monkeypatch, script, "--help")
    assert "--front-end" in capsys.readouterr().out
