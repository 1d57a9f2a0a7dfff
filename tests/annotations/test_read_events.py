import csv
import io
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.annotations import cells, read_events, read_splits
from rescaps_lib.annotations.events import event_table, timed
from rescaps_lib.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HEADER = "filename\tonset\toffset\tevent_label\n"
HORN = "Air horn, truck horn"
EVENTS = [("a.wav", 0.5, 2.25, "dog"), ("b b.wav", 61.125, 1204.5, HORN), ("c.wav", None, None, None)]
CLEAN = f"{HEADER}a.wav\t0.5\t2.25\tdog\nb b.wav\t61.125\t1204.5\t{HORN}\nc.wav\t\t\t\n"
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\t"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("my labels") / "a.txt"

    def read(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        table = read_events(path, **options).astype(object)
        return [tuple(row) for row in table.where(table.notna(), None).to_numpy()]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.removeprefix(HEADER),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\t\t\t", ""),
        CLEAN.replace("\t\t\t", "\tNA\tNA\tNA"),
        CLEAN.replace("\n", "\t\n\t\t\t\t\n  \n"),
        CLEAN.replace("\t", "; "),
        CLEAN.removeprefix(HEADER).replace("\t\t\t", "").replace("\t", "  "),
        CLEAN.replace(HORN, f'"{HORN}"').replace("b b.wav", '"b b.wav"').replace("\t", " "),
        CLEAN.replace("\t", ";").replace("0.5", "0,5").replace(".125", ",125").replace(".25", ",25"),
        CLEAN.replace("61.125", "1:01.125").replace("1204.5", "0:20:04.5").replace("0.5", "5E-01"),
        CLEAN.replace("c.wav", HEADER + "c.wav"),
        CLEAN.replace(HEADER, "File Name \tStart (s)\tEnd Time\tClass\n"),
        "sep=;\nRecording 1, spring\nExported;2024;5\n;;;\n" + CLEAN.replace("\t", ";"),
        f'Street sounds\n\na.wav,0.5,2.25,dog\nb b.wav,61.125,1204.5,"{HORN}"\nc.wav\n',
        f',LABEL,Offset,Onset,Filename,Notes\n0,dog,2.25,.5,a.wav,"two\nlines"\n'
        f'1,"{HORN}",1204.5,61.125,b b.wav\n2,,,,c.wav',
        f"Datei;onset;duration;label\na.wav;0,5;1,75;dog\nb b.wav;61,125;1143,375;{HORN}\nc.wav;;;\n",
        f"a.wav\tstreet\t0.5\t2.25\tdog\nb b.wav\tstreet\t61.125\t1204.5\t{HORN}\nc.wav\tstreet\n",
        f"a.wav\thome\t0.5\t2.25\tdog\tmixture\ta\nb b.wav\thome\t61.125\t1204.5\t{HORN}\tmixture\tb\nc.wav",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == EVENTS


label = st.text('ab1 ,;"é老', min_size=1).map(str.strip).filter(bool) | st.sampled_from(
    ["NA", "none", "start"]
)
events = st.lists(
    st.tuples(
        st.sampled_from(["a.wav", "-x, y.wav", "7"]), st.integers(0, 9999), st.integers(1, 99), label
    ).map(lambda row: (row[0], row[1] / 100, (row[1] + row[2]) / 100, row[3])),
    min_size=1,
    unique=True,
)


@pytest.mark.filterwarnings("ignore:.*look alike")
@given(
    events, st.sampled_from("\t,;"), st.permutations(range(4)), st.booleans(), st.booleans(), st.booleans()
)
def test_any_dialect_and_order_of_columns(read, rows, delimiter, order, quote_all, decimal_comma, title):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([["My labels", "", "", ""], []] * title)
    for row in [HEADER.upper().split(), *rows]:
        row = [str(cell).replace(".", ",") if decimal_comma and type(cell) is float else cell for cell in row]
        writer.writerow(row[k] for k in order)
    assert read(text.getvalue()) == rows


@pytest.mark.parametrize("word", ["NA", "none", "nan", "1", "007", "1.50", "True", "file", '5" pipe', '"odd'])
def test_labels_stay_text(read, word):
    assert read(f"{HEADER}a.wav\t1\t2\t{word}\n") == [("a.wav", 1, 2, word)]
    assert read(f"filename\tevent_labels\na.wav\t{word}\n") == [("a.wav", None, None, word)]
    assert read(f"1\t2\t{word}\n3\t4\t{word}\n") == [("a.txt", 1, 2, word), ("a.txt", 3, 4, word)]


def test_accents_are_the_same_however_they_are_stored(read):
    assert read("1\t2\tcafe\u0301\xa0noise\n")[0][3] == "café noise"


def test_weak_labels(read):
    tags = [("a.wav", None, None, "Dog"), ("a.wav", None, None, "Speech"), ("b.wav", None, None, None)]
    assert read("filename\tevent_labels\na.wav\tDog,Speech\nb.wav\t\n") == tags
    assert read('filename,tags\na.wav,"Dog, Speech"\nb.wav,\n') == tags
    assert read("a.wav,Dog\na.wav,Speech\nb.wav\n") == tags
    assert read(f"filename\tlabel\na.wav\t{HORN}\n") == [("a.wav", None, None, HORN)]


def test_tuts_scene_is_not_a_tag(read):
    assert read("audio/street/a.wav\tstreet\r\n") == [("audio/street/a.wav", None, None, None)]


def test_dcase_2017(read):
    early, late = "-abc_0.000_10.000.wav", "Yx_30.000_40.000.wav"
    weak = f"{early}\t0.000\t10.000\tCar\n{late}\t30.000\t40.000\t{HORN}\n"
    assert read(weak) == [(early, None, None, "Car"), (late, None, None, HORN)]
    strong = f"{early}\t0\t10\tCar\n{late}\t0\t0\tBus\n"
    assert read(strong) == [(early, 0, 10, "Car"), (late, None, None, "Bus")]
    assert read(f"{early}\t0\t10\tCar\n") == [(early, 0, 10, "Car")]


def test_audacity(read):
    text = '0.000000\t0.000000\tclick\n\\\t100.0\t2000.0\n3,4\t6,1\t"big" dog; loud\n7\t8\t\n9\t10\n'
    with pytest.warns(UserWarning, match="a.txt, lines 4, 5: the label is empty"):
        rows = read(text)
    assert [row[1:] for row in rows] == [
        (0, 0, "click"),
        (3.4, 6.1, '"big" dog; loud'),
        (7, 8, "unlabelled"),
        (9, 10, "unlabelled"),
    ]


@pytest.mark.parametrize(
    ("names", "cells"), [("Annotation", "{}"), ("Annotation\tCall\tNotes", "\t{}\tfaint")]
)
def test_raven_lists_a_selection_once_a_view(read, names, cells):
    text = (
        f"{RAVEN}{names}\n1\tWaveform 1\t1\t0.5\t2\t0\t\n"
        f"1\tSpectrogram 1\t1\t0.5\t2\t0\t{cells.format('owl')}\n"
        f"2\tWaveform 1\t1\t3\t4\t0\t{cells.format(1)}\n2\tSpectrogram 1\t1\t3\t4\t0\t{cells.format(1)}\n"
    )
    assert read(text) == [("a.txt", 0.5, 2, "owl"), ("a.txt", 3, 4, "1")]


def test_raven_over_several_files(read):
    text = (
        f"{RAVEN}Begin File\tBegin Path\tFile Offset (s)\tSpecies\n"
        "1\tSpectrogram 1\t1\t5\t6\t0\ta.wav\tC:\\x\\a.wav\t5\towl\n"
        "2\tSpectrogram 1\t1\t3601.1\t3602.3\t0\tb.wav\tC:\\x\\b.wav\t1.1\towl\n"
    )
    assert read(text) == [("C:\\x\\a.wav", 5, 6, "owl"), ("C:\\x\\b.wav", 1.1, 2.3, "owl")]


@pytest.mark.parametrize(
    "rivals",
    [
        ("Species", "Annotation"),
        ("Species Code", "Type"),
        ("Common Name", "class"),
        ("Bird", "Annotation"),
        ("label", "category"),
    ],
)
@pytest.mark.parametrize("start", [RAVEN, "file\tid\tscore\tstart\tend\tnotes\t"])
def test_the_user_chooses_between_columns_that_could_be_the_label(read, start, rivals):
    first, second = rivals
    text = f"{start}{first}\t{second}\n1\t7\t1\t1\t2\t0\twren\tfaint\n"
    with pytest.raises(InputError, match=f"'{first}', '{second}' could be the label.*--label-column"):
        read(text)
    assert read(text, label_column=first.upper())[0][1:] == (1, 2, "wren")
    assert read(text, label_column=second)[0][1:] == (1, 2, "faint")
    with pytest.raises(InputError, match=f"no column 'Tier', only .*'{second}'"):
        read(text, label_column="Tier")


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("event_label,class,type", "wren,bird,song"),
        ("label,species", "wren,wren"),
        ("Scientific name,Common name,Confidence", "Troglodytes troglodytes,wren,0.9"),
        ("species,weather", "wren,rain"),
        ("annotation,site,created", "wren,wood,2024-01-01T00:00:00Z"),
    ],
)
def test_columns_that_leave_no_doubt_about_the_label(read, names, cells):
    assert read(f"file,start,end,{names}\na.wav,1,2,{cells}") == [("a.wav", 1, 2, "wren")]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("Begin Date", "2024/5/1"), ("Begin Hour", "5"), ("Occupancy", "0.5"), ("Day", "1.5.24")],
)
def test_a_date_or_a_measurement_is_no_label(read, name, cell):
    with pytest.warns(UserWarning, match="the label is empty"):
        rows = read(f"{RAVEN}{name}\tAnnotation\n1\tSpectrogram 1\t1\t1\t2\t0\t{cell}\t\n")
    assert rows == [("a.txt", 1, 2, "unlabelled")]


def test_birdnet_heard_nothing(read):
    text = f"{RAVEN}Common Name\tSpecies Code\tBegin Path\tFile Offset (s)\n"
    text += "1\tSpectrogram 1\t1\t0\t3\t0\tnocall\tnocall\ta.wav\t0\n"
    text += "2\tSpectrogram 1\t1\t3\t6\t0\tEurasian Wren\twinwre4\tb.wav\t0\n"
    assert read(text) == [("a.wav", None, None, None), ("b.wav", 0, 3, "Eurasian Wren")]


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("FALSE", "TRUE"), ("no", "Yes"), ("0.0", "1.0")])
def test_a_row_may_say_that_its_class_is_absent(read, no, yes):
    text = f"file,start,end,species,present\na.wav,0,3,wren,{no}\na.wav,3,6,wren,{yes}\nb.wav,0,3,wren,{no}"
    assert read(text) == [("a.wav", 3, 6, "wren"), ("b.wav", None, None, None)]
    alone = read(f"file,detected\na.wav,{yes}\nb.wav,{no}")
    assert alone == [("a.wav", None, None, "detected"), ("b.wav", None, None, None)]


def test_sonic_visualisers_regions_are_read_once_they_have_a_header(read):
    with pytest.warns(UserWarning, match="'value' is not used"):
        assert read("onset\tvalue\tduration\tevent_label\n1.5\t1\t2.25\tdog")[0][1:] == (1.5, 3.75, "dog")


def test_spaces_between_cells(read):
    rows = read("0.18 5.1 siren\n 1,8   5,8 car horn, far\n")
    assert rows == [("a.txt", 0.18, 5.1, "siren"), ("a.txt", 1.8, 5.8, "car horn, far")]
    assert read("start duration label\n1 2 siren\n") == [("a.txt", 1, 3, "siren")]


@pytest.mark.parametrize("names", ["slice_file_name,fsID", "filename,source_file"])
def test_the_place_that_a_clip_was_cut_from_is_no_event(read, names):
    text = f"{names},start,end,salience,fold,classID,class\n"
    text += "a.wav,7,0.0,4.0,1,2,3,dog\nb.wav,7,60.5,64.5,1,2,3,dog\n"
    with pytest.warns(UserWarning, match="cut from"):
        assert read(text) == [("a.wav", None, None, "dog"), ("b.wav", None, None, "dog")]
    assert read(text.replace("b.wav", "a.wav")) == [("a.wav", 0, 4, "dog"), ("a.wav", 60.5, 64.5, "dog")]


def test_a_tables_own_split(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("file,Split,fold,fsID,class,type\na.wav,test,1,7,x,y\na.wav,,1,7,x,z\nb.wav,,2,7,x,y\n")
    assert read_splits(path) == {
        "split": {"a.wav": "test"},
        "fold": {"a.wav": "1", "b.wav": "2"},
        "group": {"a.wav": "7", "b.wav": "7"},
    }
    path.write_text("file,split\na.wav,test\na.wav,train\n")
    assert read_events(path)["event_label"].isna().all()
    with pytest.raises(InputError, match=r"line 3: 'a\.wav' has both 'test' and 'train'"):
        read_splits(path)


@pytest.mark.parametrize("text", ["", "\n \n", HEADER, RAVEN + "Annotation\n"])
def test_no_rows(read, text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("row", "report", "expected"),
    [
        ("b.wav\t5\t4\tcat", "line 3: the offset is before the onset", [("b.wav", None, None, "cat")]),
        ("b.wav\t-0.1\t4\tcat", "line 3: a negative time", [("b.wav", 0, 4, "cat")]),
        ("a.wav\t1.0\t2\tdog", "line 3: the event repeats", []),
        ("b.wav\t1\t2\tDog", r"look alike.*\['Dog', 'dog'\]", [("b.wav", 1, 2, "Dog")]),
    ],
)
def test_doubtful_rows_are_reported(read, row, report, expected):
    with pytest.warns(UserWarning, match=report):
        assert read(f"{HEADER}a.wav\t1\t2\tdog\n{row}\n") == [("a.wav", 1, 2, "dog"), *expected]


@pytest.mark.parametrize(
    ("text", "report"),
    [
        ("filename,onset,offset,Tier\na.wav,1,2,dog", "'Tier' is taken to hold the labels"),
        ("filename,Anfang,Ende,label\na.wav,1,2,dog", "no times, and 'Anfang', 'Ende' is not used"),
        ("filename,onset,offset,label,valid\na.wav,1,2,dog,0", "whatever 'valid' says"),
        ("site,onset,offset,label\nwood,1,2,dog", "no file names, and 'site' is not used"),
    ],
)
def test_unknown_columns_that_may_matter_are_reported(read, text, report):
    with pytest.warns(UserWarning, match=report):
        assert read(text)[0][3] == "dog"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (HEADER + "\na.wav\t1\t2 s\tdog", 3, "'2 s' is not a time"),
        (HEADER + "a.wav\t1\tinf\tdog", 2, "'inf' is not a time"),
        (HEADER + "a.wav\t1\t\tdog", 2, "a time is missing"),
        (HEADER + "a.wav\t1\t2e9\tdog", 2, "past the limit"),
        (HEADER + "a.wav\t1\t1e999\tdog", 2, "past the limit"),
        (HEADER + "a.wav\t1\t1,204.5\tdog", 2, "thousands"),
        (HEADER + "a.wav\t0.5\t1,204\tdog", 2, "decimal or thousands"),
        (HEADER + "a.wav\t900\t1,204\tdog", 2, "decimal or thousands"),
        ("a.wav;0,5;1.204;dog", 1, "decimal or thousands"),
        (HEADER + "a.wav\t1\t2\tdog\n\t3\t4\tdog", 3, "file name is missing"),
        (HEADER + "a.wav\t1\t2\tdog\nTotal\t1\t2\t", 3, "no label"),
        (HEADER + "a.wav\t1\t2\tdog\nchecked on Monday", 3, "neither an event nor"),
        (HEADER + "a.wav\t5\t1\tdog\na.wav\t9\t2\tdog", 2, "columns swapped"),
        ("a.wav\t1\t2\tdog\n" + HEADER, 1, "data above the header"),
        (f"filename,onset,offset,label\na.wav,1,2,{HORN}", 2, "more than 4 cells"),
        ("filename,onset,offset,label\na.wav,1,5,2,5,dog", 2, "more than 4 cells"),
        ('filename,onset,offset,label\na.wav,1,2,"dog\na.wav,3,4,cat"\n', 2, "quotation mark"),
        ('"Title\nfilename\n"', 2, "swallows the header"),
        ("filename,start (ms),end (ms),label\na.wav,100,200,dog", 1, "onset in seconds"),
        ("filename,onset,label\na.wav,1,dog", 1, "offset in seconds"),
        (
            "filename,onset,offset,class,species\na.wav,1,2,bird,owl",
            1,
            "'class', 'species' could be the label",
        ),
        ("Datei;Anfang;Ende;Tier\na.wav;1;2;dog", 1, "nor a known header"),
        ("1,5,2,5,dog", 1, "not clear"),
        ("1.500000000\t1\t2.250000000\tdog", 1, "not clear"),
        ("1.5 1 2.25 dog", 1, "not clear"),
        ("0,1.5,2.5,dog", 1, "not clear"),
        ("onset offset label\n1 2 big dog", 2, "more than 3 cells"),
        ('audio,label\na.wav,"[{""start"":1.0,""end"":2.5,""labels"":[""dog""]}]"', 1, "'label' holds JSON"),
        ("file,tags\na.wav,\"['dog', 'cat']\"", 1, "'tags' holds JSON or lists"),
        ("file,start,end,species,present\na.wav,0,3,wren,maybe", 2, "'present' must be 1 or 0"),
        ("dog,1,2,a.wav", 1, "not clear"),
        ("dog,1,2", 1, "file name or a label"),
        ("a.wav\tDog,Speech", 1, "one label or several"),
        (f"{RAVEN}Begin File\n1\tW\t1\t1\t2\t0\ta.wav\n2\tW\t1\t61\t62\t0\tb.wav", 3, "File Offset"),
        ("1\t2\tdog\n3\t4\tcafé".encode("cp1252"), 2, "CSV UTF-8"),
        (CLEAN.encode("utf-16"), 1, "CSV UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, line, cause):
    with pytest.raises(InputError, match=f"a.txt, line {line}: .*{cause}"):
        read(text)


def test_a_decimal_comma_is_taken_for_granted_among_semicolons(read):
    assert read("a.wav;1,125;2;dog") == [("a.wav", 1.125, 2, "dog")]


def test_prose_is_refused(read):
    with pytest.raises(InputError, match="not a label file"):
        read("Recorded in May.\nMind the wind, it is loud.")


@given(st.lists(st.sampled_from([*'\t\t,;"\n\n\\ ', "1", "2.5", "a.wav", "x", "Selection", *HEADER.split()])))
def test_any_text_gives_a_table_or_a_message(read, pieces):
    with warnings.catch_warnings(action="ignore"):
        try:
            rows = read("".join(pieces))
        except InputError as error:
            assert "a.txt" in str(error)
        else:
            assert all(name and (onset is None or 0 <= onset <= offset) for name, onset, offset, _ in rows)


def test_a_file_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="2,000,000 lines"):
        read("\n" * (cells.MOST_LINES + 1))


def test_a_folder(tmp_path):
    files = {
        "dog/z.TXT": "1\t2\tdog\n",
        "dog/z.wav": "RIFF",
        "dog/._z.txt": "\0",
        "more.tsv": CLEAN,
        "non_verified/a.ann": "5\t6\tdog\n",
        "quiet.txt": "",
        "README.txt": "Recorded in May.",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    expected = [("dog/z.TXT", 1, 2, "dog"), *EVENTS, ("quiet.txt", None, None, None)]
    assert read_events(tmp_path).equals(event_table(expected))
    (tmp_path / "copy.tsv").write_text(CLEAN)
    with pytest.warns(UserWarning, match="3 row.* more than one file"):
        assert len(read_events(tmp_path)) == len(expected)


@pytest.mark.parametrize("layout", ["{}/{}", "audio/{}/{}", "test/{}/day 1/{}", "{}/train/{}", "fold2/{}/{}"])
def test_a_folder_for_each_class(tmp_path, layout):
    names = [layout.format(folder, "1.wav") for folder in ("background", "cat", "dog")]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "CREDITS.txt").write_text("Recorded in May.")
    expected = event_table(zip(names, [None] * 3, [None] * 3, [None, "cat", "dog"], strict=True))
    assert read_events(tmp_path).equals(expected)
    (tmp_path / "split.csv").write_text(f"file,split\n{names[1]},test\n")
    assert read_events(tmp_path).equals(expected)
    (tmp_path / "1.txt").touch()  # label files come first, even if all say that there are no events
    (tmp_path / "split.csv").unlink()
    assert read_events(tmp_path)["event_label"].isna().all()


def test_urbansound8k(real_data):
    folder = real_data("urbansound8k")
    with pytest.warns(UserWarning, match="cut from"):
        table = read_events(folder)
    assert (len(table), table["event_label"].nunique(), len(timed(table))) == (1454, 10, 0)
    columns = read_splits(folder / "metadata" / "UrbanSound8K.csv")
    assert {role: len(set(values.values())) for role, values in columns.items()} == {"fold": 3, "group": 332}


def test_a_recording_is_never_counted_under_two_names(tmp_path):
    (tmp_path / "a.txt").write_text("1\t2\tdog\n")
    (tmp_path / "found.tsv").write_text("audio/a.wav\t1\t3\tdog\n")
    with pytest.raises(InputError, match=r"both a\.txt and found\.tsv describe audio/a\.wav"):
        read_events(tmp_path)


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="no label files"):
        read_events(tmp_path)
    with pytest.raises(InputError, match="no file or folder"):
        read_events(tmp_path / "absent.tsv")


@pytest.mark.parametrize(
    ("name", "clips", "events", "tags", "classes"),
    [
        ("labels/dcase2017-task4/groundtruth_weak_label_training_set.csv", 51_172, 0, 56_131, 17),
        ("labels/dcase2017-task4/groundtruth_weak_label_testing_set.csv", 488, 0, 606, 17),
        ("labels/dcase2017-task4/groundtruth_weak_label_evaluation_set.csv", 1103, 0, 1350, 17),
        ("labels/dcase2017-task4/groundtruth_strong_label_testing_set.csv", 488, 652, 36, 17),
        ("labels/desed/weak.tsv", 1578, 0, 2244, 10),
        ("labels/desed/audioset_strong.tsv", 3470, 15_446, 0, 10),
        ("labels/desed/synthetic21_train.tsv", 10_000, 32_096, 0, 10),
        ("labels/desed/validation.tsv", 1168, 4224, 0, 10),
        ("labels/desed/validation_durations.tsv", 1168, 0, 0, 0),
        ("labels/desed/public.tsv", 692, 2765, 0, 10),
        ("labels/desed-baseline-output/predictions0.5.csv", 1140, 3312, 0, 10),
        ("labels/desed-baseline-output/predictions_th_0.11.tsv", 1167, 4366, 0, 10),
        ("labels/sed_eval-example/street_fold1_reference.txt", 6, 142, 0, 6),
        ("labels/sed_eval-example/street_fold1_detected.txt", 6, 218, 0, 6),
        ("labels/tut2017-eval/meta.txt", 8, 247, 0, 6),
        ("labels/tut2017-eval/meta", 8, 247, 0, 6),
        ("labels/tut2017-eval/evaluation_setup/street_eval.txt", 8, 0, 0, 0),
        ("labels/tut2017-eval/evaluation_setup/street_test.txt", 8, 0, 0, 0),
        ("tut2017-dev/meta.txt", 24, 659, 0, 6),
        ("tut2017-dev/evaluation_setup/street_fold1_train.txt", 18, 535, 0, 6),
    ],
)
def test_real_files(real_data, name, clips, events, tags, classes):
    table = read_events(real_data(name))
    assert (table["filename"].nunique(), table["event_label"].nunique()) == (clips, classes)
    assert (len(timed(table)), table["event_label"].count() - len(timed(table))) == (events, tags)


def test_the_dcase_2017_evaluation_set(real_data):
    with pytest.warns(UserWarning, match="line 1405: the event repeats"):
        table = read_events(real_data("labels/dcase2017-task4/groundtruth_strong_label_evaluation_set.csv"))
    assert (table["filename"].nunique(), len(timed(table)), table["onset"].isna().sum()) == (1103, 1555, 150)


@pytest.mark.parametrize("rows", ["0;0,5;0,25;0,75\n0,5;1;0,5;0,125", "0;0.5;2.5E-01;0.7\n0.5;1;0.5;0.1"])
def test_frame_scores_that_a_spreadsheet_saved_are_not_taken_for_events(tmp_path, rows):
    (path := tmp_path / "a.csv").write_text(f"Onset;Offset;dog;cat\n{rows}\n")
    with pytest.raises(InputError, match="look like frame scores"):
        read_events(path)
