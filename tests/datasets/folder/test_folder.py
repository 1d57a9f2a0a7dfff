import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

from rescaps_lib.datasets import folder, load_dataset
from rescaps_lib.features import FrontEnd
from rescaps_lib.support.errors import InputError

DOG = "0.1\t0.2\tdog\n"
HEADER = "filename\tonset\toffset\tevent_label\n"
RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)\tAnnotation\n1\tSpectrogram 1\t0.1\t0.2\tdog\n"


def splits(dataset):
    return dataset.train, dataset.validation, dataset.test


def rows(dataset):
    table = pd.concat([split.labels for split in splits(dataset)]).to_numpy(object, na_value=None)
    return sorted(map(tuple, table), key=str)


def strong(dataset):
    return {name: flag for s in splits(dataset) for name, flag in zip(s.filenames, s.strong, strict=True)}


def noted(dataset, start):
    (line,) = (line for line in dataset.notes if start in line)
    return line


@pytest.mark.parametrize(
    "texts",
    [
        {"audio/a.txt": DOG, "audio/b.1.txt": DOG},
        {"audio/a.wav.TXT": DOG, "audio/b.1.ann": DOG},
        {"labels/a.txt": DOG, "labels/b.1.Table.1.selections.txt": RAVEN},
        {"labels.tsv": f"{HEADER}a.wav\t{DOG}b.1.flac\t{DOG}"},
        {"one.tsv": f"{HEADER}audio/a.wav\t{DOG}", "meta/two.tsv": f"{HEADER}C:\\x\\audio\\b.1.wav\t{DOG}"},
        {"labels.csv": "\ufeffLabel;File;Start;End\r\ndog;a;0,1;0,2\r\n;;;\r\ndog;b.1;0,1;0,2\r\n"},
        {"audio/a.txt": DOG, "audio/b.1.txt": DOG, "all.tsv": f"{HEADER}a.wav\t{DOG}b.1.flac\t{DOG}"},
        {"audio/a.txt": DOG, "audio/b.1.txt": DOG, "weak.tsv": "filename\tevent_labels\na.wav\tdog\n"},
    ],
    ids=["audacity", "endings", "own folder", "table", "tables", "spreadsheet", "twice", "tags too"],
)
def test_every_way_of_labelling_gives_the_same_events(load, texts):
    dataset = load("audio/a.wav audio/b.1.flac", texts)
    assert rows(dataset) == [("audio/a.wav", 0.1, 0.2, "dog"), ("audio/b.1.flac", 0.1, 0.2, "dog")]
    assert [len(split.filenames) for split in splits(dataset)] == [1, 1, 0]
    assert dataset.supervision == "strong" and all(strong(dataset).values())


def test_no_label_file_is_left_out_but_an_empty_one_means_no_events(load):
    texts = {"a.txt": DOG, "b.txt": DOG, "quiet.txt": "", "playlist.txt": "a.wav\nforgotten.wav\n"}
    dataset = load("a.wav b.wav quiet.wav forgotten.wav", texts)
    assert strong(dataset) == {"a.wav": True, "b.wav": True, "quiet.wav": True}
    assert ("quiet.wav", None, None, None) in rows(dataset)
    assert "forgotten.wav" in noted(dataset, "want of labels")


def test_the_notes_say_what_was_found(load):
    texts = {
        "a.txt": DOG + "0.3\t0.4\tNA\n",
        "b.txt": DOG + "0.3\t0.4\tDog\n9\t10\tdog\n",
        "broken.wav": "not audio",
        "broken.txt": "0.1\t0.2\tunheard\n",
        "gone.txt": DOG,
        "._a.wav": "litter",
        "._a.txt": "litter",
        "README.txt": "a.wav was recorded in the rain.",
        "diary.txt": "I labelled a.wav on the train.",
        "run/history.csv": "epoch,loss\n1,0.5\n",
        "labels.xlsx": "",
    }
    dataset = load("a.wav b.wav", texts)
    assert dataset.classes == ("Dog", "NA", "dog")
    assert dataset.notes[0].startswith("Found 2 labelled recordings")
    assert "'Dog' 1, 'NA' 1, 'dog' 2" in noted(dataset, "by class")
    for start, name in [
        ("left out, as they cannot be read", "broken.wav"),
        ("name no recording", "gone.txt"),
        ("hold no labels", "README.txt"),
        ("cannot be read as labels", "history.csv"),
        ("Spreadsheets", "labels.xlsx"),
        ("after their end", "b.wav"),
        ("letter case", "'Dog', 'dog'"),
    ]:
        assert name in noted(dataset, start)
    assert "._" not in "".join(dataset.notes)


@pytest.mark.parametrize("layout", ["{c}/{i}.wav", "audio/{c}/{c}{i}/x.wav", "train/{c}/{i}.wav"])
def test_subfolders_are_classes(load, layout):
    counts = {"dog": 3, "rain": 3, "owl": 1}
    tags = {layout.format(c=c, i=i): c for c in counts for i in range(counts[c])}
    dataset = load(" ".join([*tags, "loose.wav"]))
    assert rows(dataset) == sorted((name, None, None, label) for name, label in tags.items())
    assert dataset.supervision == "weak" and not any(strong(dataset).values())
    assert [set(s.labels["event_label"]) for s in splits(dataset)] == [set(counts), *[{"dog", "rain"}] * 2]
    assert noted(dataset, "too rare to validate").endswith("(1): 'owl'.")
    assert "loose.wav" in noted(dataset, "want of labels")


def test_weak_and_strong_labels_mix(load):
    tags = "filename\tevent_labels\nb.wav\tdog,cat\nc.wav\tcat\n"
    dataset = load("a.wav b.wav c.wav", {"a.txt": DOG, "b.txt": DOG, "tags.tsv": tags})
    assert strong(dataset) == {"a.wav": True, "b.wav": False, "c.wav": False}  # b's cat has no times


def test_namesakes_keep_their_own_labels(load):
    texts = {"x/a.txt": DOG, "labels/y/a.txt": "0.1\t0.2\tcat\n", "x/b.txt": DOG}
    dataset = load("x/a.wav y/a.wav y/b.wav", texts)
    assert rows(dataset) == [("x/a.wav", 0.1, 0.2, "dog"), ("y/a.wav", 0.1, 0.2, "cat")]


def test_identical_files_are_one_recording(load):
    load("dog/a.wav dog/b.wav rain/c.wav")
    shutil.copy(load.root / "dog/a.wav", load.root / "dog/a_copy.wav")
    shutil.copy(load.root / "dog/a.wav", load.root / "rain/d.wav")
    dataset = load()
    assert [(row[0], row[3]) for row in rows(dataset)] == [
        ("dog/a.wav", "dog"),
        ("dog/a.wav", "rain"),
        ("dog/b.wav", "dog"),
        ("rain/c.wav", "rain"),
    ]
    assert "rain/d.wav = dog/a.wav" in noted(dataset, "Identical")


def test_a_run_saved_inside_the_folder_changes_nothing(load):
    before = load("dog/a.wav dog/b.wav rain/c.wav")
    run = {"run/validation_scores.npz": "", "run/validation_reference.tsv": f"{HEADER}dog/a.wav\t\t\tdog\n"}
    assert load("", run).digest == before.digest


def test_the_digest_follows_audio_and_labels_but_not_the_folder(load, tmp_path):
    first = load("a.wav b.wav", {"a.txt": DOG, "b.txt": DOG})
    moved = load_dataset(shutil.copytree(load.root, tmp_path / "moved"), front_end="capsnet")
    assert moved.digest == first.digest
    relabelled = load("", {"b.txt": "0.1\t0.3\tdog\n"})
    soundfile.write(load.root / "a.wav", np.zeros(8000), 16_000)
    assert len({first.digest, relabelled.digest, load().digest}) == 3


@pytest.mark.parametrize(
    ("recordings", "texts", "message"),
    [
        ("", {"a.txt": DOG}, "holds no recordings"),
        ("audio/a.wav audio/b.wav", {}, "No recording .* has labels"),
        ("a.wav b.wav", {"a.txt": DOG}, r"(?s)at least two.*b\.wav"),
        ("a.wav b.wav", {"a.txt": "", "b.txt": ""}, "one event"),
        ("", {"a.wav": "", "a.txt": DOG}, r"(?s)at least two.*a\.wav"),
        ("a.wav b.wav", {"a.txt": "100\t200\tdog\n", "b.txt": "100\t200\tdog\n"}, "times in seconds"),
        ("a.wav b.wav c.wav", {"a.txt": DOG, "b.txt": DOG, "c.txt": DOG + "x\t2\tdog\n"}, r"c\.txt, line 2"),
        ("x/a.wav y/b.wav", {"all.tsv": f"{HEADER}a.wav\t{DOG}b.wav\tx\t2\tdog\n"}, r"all\.tsv, line 3"),
        ("x/a.wav y/a.wav", {"all.tsv": f"{HEADER}a.wav\t{DOG}"}, "ambiguous"),
        ("x/a.wav y/b.wav", {"all.csv": "file,start,end,label\na,x,2,dog\n"}, r"all\.csv, line 2"),
        ("a.wav", {"a.txt": DOG, "cats.tsv": f"{HEADER}a.wav\tx\t2\tcat\n"}, r"cats\.tsv, line 2"),
        ("a.wav b.wav", {"a.txt": DOG, "b.txt": DOG, "x.csv": "file,weather\na.wav,wet\n"}, r"x\.csv tags"),
        ("a.wav a.flac", {"a.txt": DOG}, "ambiguous"),
        ("a.wav b.wav", {"a.txt": DOG, "found.tsv": f"{HEADER}a.wav\t0\t0.2\tdog\n"}, "different times"),
        ("x/a.wav y/b.wav", {"all.tsv": f"{HEADER}other.wav\t{DOG}"}, r"(?s)No recording.*other\.wav"),
    ],
)
def test_what_cannot_be_trained_on_is_refused_with_its_cause(load, recordings, texts, message):
    with pytest.raises(InputError, match=message):
        load(recordings, texts)


@pytest.mark.parametrize("limit", ["MOST_RECORDINGS", "MOST_CLASSES"])
def test_limits_are_checked_before_any_audio_is_read(load, monkeypatch, limit):
    monkeypatch.setattr(folder, limit, 1)
    monkeypatch.delattr(folder, "read_recordings")
    with pytest.raises(InputError, match="The limit is 1"):
        load("dog/a.wav cat/b.wav")


@pytest.mark.parametrize("name", ["background", "Noise", "_background_noise_"])
def test_a_background_folder_is_no_class(load, name):
    dataset = load(f"owl/a.wav owl/b.wav {name}/c.wav")
    assert dataset.classes == ("owl",) and (f"{name}/c.wav", None, None, None) in rows(dataset)


def test_a_background_needs_no_label_file(load):
    dataset = load("a.wav b.wav noise/c.wav noise/d.wav", {"a.txt": DOG, "b.txt": DOG, "noise/d.txt": DOG})
    assert {("noise/c.wav", None, None, None), ("noise/d.wav", 0.1, 0.2, "dog")} < set(rows(dataset))


def test_a_label_column_can_be_chosen(load):
    table = {"all.csv": "filename,species,category\na.wav,wren,song\nb.wav,robin,song\n"}
    assert load("a.wav b.wav", table, label_column="species").classes == ("robin", "wren")
    assert load(label_column="category").classes == ("song",)


def test_a_class_that_the_model_cannot_hear_is_named(load):
    load("dog/a.wav dog/b.wav bat/a.wav bat/b.wav")
    for name, hertz in [("bat/a.wav", 45_000), ("bat/b.wav", 55_000), ("dog/a.wav", 500)]:
        soundfile.write(load.root / name, 0.3 * np.sin(np.arange(96_000) * hertz * np.pi / 96_000), 192_000)
    assert noted(load(), "above the 8 kHz").endswith("(1): 'bat'.")
    assert "above the" not in "".join(load(front_end=FrontEnd(192_000, 1024, 1024, 512, 64)).notes)
