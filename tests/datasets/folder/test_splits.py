from collections import defaultdict

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.annotations.folders import places_of
from rescaps_lib.datasets import load_dataset
from rescaps_lib.datasets.folder.siblings import siblings
from rescaps_lib.support.errors import InputError


def parts(dataset):
    return [set(split.filenames) for split in (dataset.train, dataset.validation, dataset.test)]


def clips(pattern, count=4, classes=("dog", "rain")):
    return {pattern.format(c=c, i=i) for c in classes for i in range(count)}


def groups(names):
    pools, found = defaultdict(list), defaultdict(set)
    for name in names:
        pools[name.split("/")[0]].append(name)
    for name, source in siblings(places_of(list(names)), pools).items():
        found[source].add(name)
    return set(map(frozenset, found.values()))


@pytest.mark.parametrize("layout", ["{s}/{{c}}/{{i}}.wav", "audio/{{c}}/{s}/{{i}}.wav"])
@pytest.mark.parametrize(
    "spellings",
    [
        ("train", "validation", "test"),
        ("Training", "val", "testing_set"),
        ("train", "dev", "eval"),
        ("train", "eval", "test"),
    ],
)
def test_the_users_own_folders_are_the_split(load, layout, spellings):
    own = [clips(layout.format(s=spelling), 2) for spelling in spellings]
    dataset = load(" ".join(set.union(*own)))
    assert parts(dataset) == own and dataset.classes == ("dog", "rain")
    assert "flatter" not in "".join(dataset.notes)  # train/dog/1.wav is not a cut of test/dog/1.wav


@pytest.mark.parametrize(
    ("rest", "held"), [("train/", "test/"), ("", "test/"), ("development/", "evaluation/")]
)
def test_validation_is_taken_from_training_and_never_from_the_users_test(load, rest, held):
    others, held = clips(rest + "{c}/{i}.wav", 7), clips(held + "{c}/{i}.wav")
    train, validation, test = parts(load(" ".join(others | held)))
    assert (test, train | validation, len(validation)) == (held, others, 2)


def test_with_only_training_and_validation_folders_there_is_no_test(load):
    own = [clips("train/{c}/{i}.wav"), clips("valid/{c}/{i}.wav")]
    assert parts(load(" ".join(own[0] | own[1]))) == [*own, set()]


@pytest.mark.parametrize(
    "layouts",
    [["{c}/{i}.wav"], ["train/{c}/{i}.wav", "test/{c}/{i}.wav"], ["{c}/train/{i}.wav", "{c}/test/{i}.wav"]],
)
def test_a_train_can_be_a_class(load, layouts):
    dataset = load(" ".join(name for layout in layouts for name in clips(layout, classes=("car", "train"))))
    assert dataset.classes == ("car", "train") == tuple(sorted(set(dataset.test.labels["event_label"])))


NAMES = [f"{i}.wav" for i in range(12)]


def table(column, cells, label=True):
    rows = [f"{name},{cell}" + label * ",dog" for name, cell in zip(NAMES, cells, strict=True)]
    return "\n".join([f"filename,{column}" + label * ",label", *rows])


@pytest.mark.parametrize("apart", [False, True])
def test_a_split_column_may_be_with_the_labels_or_in_its_own_table(load, apart):
    cells = ["train", "Val", "TEST"] * 4
    texts = {"splits.csv": table("split", cells, label=not apart)}
    texts |= {f"{i}.txt": "0.1\t0.2\tdog\n" for i in range(12) if apart}
    assert parts(load(" ".join(NAMES), texts)) == [set(NAMES[k::3]) for k in range(3)]


def test_a_table_called_test_is_the_test_split(load):
    texts = {
        f"{s}.csv": "filename,label\n" + ",dog\n".join([*names, ""])
        for s, names in [("train", NAMES[3:]), ("test", NAMES[:3])]
    }
    assert parts(load(" ".join(NAMES), texts))[2] == set(NAMES[:3])


@pytest.mark.parametrize("cells", [["0", "1", "2"], ["fold0", "fold1", "fold2"]])
def test_a_fold_column_gives_the_test_split(load, cells):
    assert parts(load(" ".join(NAMES), {"all.csv": table("fold", cells * 4)}))[2] == set(NAMES[::3])
    assert parts(load(fold=2))[2] == set(NAMES[2::3])
    with pytest.raises(InputError, match=r"no fold 3\. The folds are 0, 1, 2"):
        load(fold=3)


def test_with_a_test_folder_the_fold_validates(load):
    folds, test = [clips(f"train/fold{k}/{{c}}/{{i}}.wav") for k in (1, 2)], clips("test/{c}/{i}.wav")
    assert parts(load(" ".join(test.union(*folds)), fold=2)) == [*folds, test]


def test_our_five_folds_test_each_group_once_and_whole(load):
    load(" ".join(NAMES), {"all.csv": table("group", "abcdef" * 2)})
    tested = []
    for fold in (None, 1, 2, 3, 4, 5):
        found = parts(load(fold=fold))
        assert all((NAMES[i] in part) == (NAMES[i + 6] in part) for part in found for i in range(6))
        tested += found[2] if fold else []
    assert sorted(tested) == sorted(NAMES)


@pytest.mark.parametrize(
    ("texts", "fold", "message"),
    [
        ({"a.csv": table("split", ["train", "later"] * 6)}, None, "not 'later'"),
        ({"a.csv": table("split", ["val", "test"] * 6)}, None, "none is left to train on"),
        ({"a.csv": table("split", ["train", "val", "test"] * 4)}, 1, "no fold to choose"),
        ({"a.csv": table("group", "a" * 12)}, None, "different sources"),
        ({"a.csv": table("fold", "12" * 6), "b.csv": table("fold", "21" * 6)}, None, "another table"),
    ],
)
def test_a_split_that_cannot_be_honoured_is_refused(load, texts, fold, message):
    with pytest.raises(InputError, match=message):
        load(" ".join(NAMES), texts, fold=fold)


def test_a_source_on_both_sides_of_the_users_split_is_named(load):
    names = [
        f"{'test' if i == k == 1 else 'train'}/{c}/{c}{i}_{k}.wav"
        for c in "ab"
        for i in range(4)
        for k in (1, 2)
    ]
    assert "'test/a/a1_1.wav'" in next(line for line in load(" ".join(names)).notes if "flatter" in line)


@pytest.mark.parametrize(
    "pattern",
    [
        "dog_{i:02}",
        "{i}",
        "Dog ({i})",
        "REC{i:04}",
        "take {i}",
        "dog_{i}_44100",
        "1-{i:05}-A",
    ],
)
def test_a_numbered_series_counts_as_forty(pattern):
    names = [f"{c}/{pattern.format(i=i)}.wav" for c in ("dog", "rain") for i in range(1, 41)]
    assert len(groups([*names[:40], "dog/rex.wav", "dog/fido.wav"])) == 42
    assert len(groups(names)) >= 40


@pytest.mark.parametrize(
    "pattern",
    [
        "{n}-3-0-{k}", "{k2}-{n}-{letter}", "XC{n}_{k}", "{word}-{k}", "{word} ({k})", "dog_{i:02}{letter}",
        "dog_{i}_part{k}", "2024-05-0{i}_0{k}3000", "{word}/{k}", "day{i}/x{k}", "0a7c{i}e8d_nohash_{k}",
    ],
)  # fmt: skip
def test_cuts_of_one_recording_are_siblings(pattern):
    def name(i, k):
        word = ["rex", "fido", "spot", "max", "bo"][i]
        return (
            f"dog/{pattern.format(i=i, k=k, n=9000 + 997 * i, k2=i % 3 + 1, word=word, letter='ABC'[k])}.wav"
        )

    true = {frozenset(name(i, k) for k in range(3)) for i in range(5)}
    assert groups(frozenset.union(*true)) == true


@given(
    st.lists(
        st.tuples(st.integers(10_000, 999_999), st.integers(1, 9)),
        min_size=2,
        max_size=9,
        unique_by=lambda x: x[0],
    )
)
def test_a_long_number_names_a_source_however_few_and_uneven_they_are(sources):
    true = {frozenset(f"dog/{n}-3-{k % 2}-{k}.wav" for k in range(count)) for n, count in sources}
    assert groups(frozenset.union(*true)) == true


def test_urbansound8k_is_split_by_its_folds_and_without_its_table_by_source(real_data, tmp_path):
    root = real_data("urbansound8k")
    rows = pd.read_csv(next(root.rglob("*.csv")), index_col=0)
    sorted_by_class = tmp_path / "classes"
    for path in root.rglob("*.ogg"):
        link = sorted_by_class / rows["class"][path.name] / path.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)

    for dataset in (load_dataset(sorted_by_class), load_dataset(root, fold=3)):
        found = [rows.loc[[name.rpartition("/")[2] for name in part]] for part in parts(dataset)]
        assert sum(part["fsID"].nunique() for part in found) == rows["fsID"].nunique()
        assert [part["class"].nunique() for part in found] == [10] * 3 and dataset.supervision == "weak"
    assert set(found[2].index) == set(rows.index[rows["fold"] == 3])
