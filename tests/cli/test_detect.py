from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer
from matplotlib.image import imread
from typer.testing import CliRunner

from rescaps_lib import InputError, read_events, score
from rescaps_lib.annotations.events import timed
from rescaps_lib.cli.detect import detect
from rescaps_lib.datasets import soundscapes
from rescaps_lib.decoding import Decoding
from rescaps_lib.detector import Detector
from rescaps_lib.detector.network import Network
from rescaps_lib.exports import read_frame_scores

app = typer.Typer()
app.command()(detect)
HEADER = "filename\tonset\toffset\tevent_label\n"


@pytest.fixture(scope="module")
def detector():
    street = Detector.rescapsnet("synthetic")
    return replace(street, network=replace(street.network, other_weights=()), decoding=Decoding())


@pytest.fixture(autouse=True)
def scene(detector, tmp_path, monkeypatch):
    """A folder with a street scene and a silent file. The command is given the detector already loaded."""
    monkeypatch.setattr(Detector, "load", lambda run: detector)
    monkeypatch.chdir(tmp_path)
    scene = soundscapes("synthetic", "validation")[0]
    Path("my sounds/night").mkdir(parents=True)
    soundfile.write("my sounds/street.WAV", scene.samples, scene.sample_rate)
    soundfile.write("my sounds/night/quiet.flac", np.zeros(8000), 8000)
    return scene


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def rows(events):
    return sorted(timed(events)[["onset", "offset", "event_label"]].itertuples(index=False, name=None))


def test_a_folder_gives_one_table_that_finds_the_scene(scene):
    Path("my sounds/notes.txt").write_text("not audio")
    result = run("my sounds", "./my sounds/night/../street.WAV")
    assert result.exit_code == 0
    assert result.stdout.startswith(HEADER)
    assert result.stdout.endswith("my sounds/night/quiet.flac\t\t\t\n")
    Path("found.tsv").write_text(result.stdout)
    found = timed(read_events("found.tsv"))
    assert set(found["filename"]) == {"my sounds/street.WAV"}
    assert score(scene.events, found.assign(filename=scene.filename)).overall["segment_f"] > 0.5


def test_every_output_says_what_the_library_says(detector):
    outputs = [
        word for kind in ("audacity", "raven", "scores", "png", "html") for word in (f"--{kind}", "out")
    ]
    assert run("my sounds", "--threshold", "0.23", *outputs).exit_code == 0
    expected = rows(detector.detect("my sounds/street.WAV", threshold=0.23))
    assert expected != rows(detector.detect("my sounds/street.WAV"))
    assert rows(read_events("out/street.txt")) == rows(read_events("out/street.selections.txt")) == expected
    assert Path("out/quiet.txt").read_text() == ""
    frames = read_frame_scores(Path("out/street.tsv")).frames[0]
    np.testing.assert_allclose(frames, detector.score_file("my sounds/street.WAV").frames[0], atol=1e-6)
    assert imread("out/street.png").std() > 0.05
    page = Path("out/street.html").read_text("utf-8")
    assert '"start":{"threshold":0.23,' in page
    assert '"name":"my sounds/street.WAV"' in page


def test_bad_files_are_named_and_the_rest_is_done():
    Path("empty.wav").touch()
    Path("text.mp3").write_text("no sound")
    Path("bare").mkdir()
    result = run("empty.wav", "absent.wav", "bare", "text.mp3", "my sounds/night/quiet.flac")
    assert result.exit_code == 1
    assert result.stdout == f"{HEADER}my sounds/night/quiet.flac\t\t\t\n"
    assert [line.split()[1] for line in result.stderr.splitlines()] == [
        "absent.wav",
        "bare",
        "empty.wav",
        "text.mp3",
    ]


def test_labels_beside_the_audio_are_replaced_only_on_request():
    labels = Path("my sounds/street.txt")
    labels.write_text("1\t2\tmine\n")
    with pytest.raises(InputError, match=r"street\.txt.*--overwrite"):
        run("my sounds", "--audacity", "my sounds")
    assert labels.read_text() == "1\t2\tmine\n"
    assert not Path("my sounds/quiet.txt").exists()
    assert run("my sounds", "--audacity", "my sounds", "--overwrite").exit_code == 0
    assert "mine" not in labels.read_text()


def test_recordings_of_one_name_keep_their_folders():
    soundfile.write("my sounds/night/street.wav", np.zeros(8000), 8000)
    assert run("my sounds", "--audacity", "out").exit_code == 0
    assert Path("out/street.txt").read_text()
    assert not Path("out/night/street.txt").read_text()


@pytest.mark.parametrize("twin", ["Street.flac", "street.selections.wav"])
def test_two_recordings_never_share_an_output(twin):
    soundfile.write(f"my sounds/{twin}", np.zeros(8000), 8000)
    with pytest.raises(InputError, match=twin):
        run("my sounds", "--audacity", "out", "--raven", "out", "--overwrite")
    assert not Path("out").exists()


@pytest.mark.parametrize("threshold", ["0", "1.5", "nan"])
def test_a_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(InputError, match="threshold"):
        run("my sounds", "--threshold", threshold)


def test_confidences_are_the_highest_frame_scores_and_change_no_other_column(detector):
    plain, lines = (run("my sounds", *option).stdout.splitlines() for option in ([], ["--confidence"]))
    assert [line.rpartition("\t")[0] for line in lines] == plain
    header, *events, quiet = (line.split("\t") for line in lines)
    assert (header[-1], quiet[-1]) == ("confidence", "") and events
    scores = detector.score_file("my sounds/street.WAV")
    middles = (np.arange(len(scores.frames[0])) + 0.5) * scores.frame_seconds
    for _, onset, offset, label, confidence in events:
        inside = scores.frames[0][(middles > float(onset)) & (middles < float(offset))]
        assert float(confidence) == pytest.approx(inside[:, scores.classes.index(label)].max(), abs=0.02)


def test_tags_are_printed_as_a_table_that_can_be_scored(detector):
    Path("tags.tsv").write_text(run("my sounds", "--tags", "--confidence", "--audacity", "out").stdout)
    scores, found = detector.score_file("my sounds/street.WAV"), read_events("tags.tsv")
    assert found["onset"].isna().all()
    assert found["event_label"].tolist() == [*detector.tags(scores)["event_label"], None] != [None]
    _, _, _, label, confidence = Path("tags.tsv").read_text().splitlines()[1].split("\t")
    assert float(confidence) == pytest.approx(scores.clips[0, scores.classes.index(label)], abs=0.02)
    assert rows(read_events("out/street.txt"))


def test_short_files_share_a_batch_and_keep_their_order(scene, monkeypatch):
    names = [f"{number}.wav" for number in range(4)]
    for number, name in enumerate(names):
        soundfile.write(name, scene.samples[number * 30_000 :][:40_000], scene.sample_rate)
    Path("2.wav").write_text("no sound")
    alone = "".join(run(name).stdout.removeprefix(HEADER) for name in names)
    batches, predict = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda self, x: batches.append(len(x)) or predict(self, x))
    result = run(*names)
    assert (result.stdout, len(batches)) == (HEADER + alone, 1)
    assert result.stderr.startswith("Error: 2.wav")


def test_a_long_name_stops_nothing():
    fits, too_long = "a" * 240, "b" * 250  # a disk takes 255 bytes, and Raven's ending has 15
    for stem in (too_long, fits):
        soundfile.write(f"{stem}.wav", np.zeros(8000), 8000)
    result = run(f"{too_long}.wav", "c" * 300, f"{fits}.wav", "--raven", "out", "--audacity", "out")
    assert (result.exit_code, len(result.stdout.splitlines()), len(result.stderr.splitlines())) == (1, 3, 2)
    assert f"{too_long}.selections.txt cannot be written" in result.stderr
    written = {path.name for path in Path("out").iterdir()}
    assert written == {f"{fits}.txt", f"{fits}.selections.txt", f"{too_long}.txt"}


def test_a_film_in_a_folder_is_not_skipped_in_silence():
    Path("my sounds/night/film.MP4").touch()
    Path("my sounds/night/photo.jpg").touch()
    with pytest.warns(UserWarning, match=r"only if named: 'my sounds/night/film\.MP4'\.$"):
        assert run("my sounds/night").exit_code == 0
