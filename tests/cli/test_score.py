import json
import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from rescaps_lib.annotations.events import event_table
from rescaps_lib.annotations.scores import Scores
from rescaps_lib.cli.score import score
from rescaps_lib.exports import to_tsv, write_frame_scores
from rescaps_lib.support.errors import InputError

app = typer.Typer()
app.command()(score)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Audacity labels beside their audio, and detections that find half of the dog."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my sounds").mkdir()
    for name, text in {"a.txt": "0\t4\tdog, big\n6\t7\t[b]cat\n", "a.wav": "RIFF", "quiet.txt": ""}.items():
        (tmp_path / "my sounds" / name).write_text(text)
    (tmp_path / "found.tsv").write_text("x/a.wav\t0\t2\tdog, big\nx/a.wav\t6\t7\t[b]cat\nx/quiet.wav\t\t\t\n")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_json(folder):
    result = json.loads(run("my sounds", "found.tsv", "--json").stdout)
    expected = {"tagging_f": 1, "segment_f": 0.75, "segment_er": 0.4, "event_f": 0.5, "event_macro_f": 0.5}
    assert {name: result[name] for name in expected} == expected
    assert result["per_class"]["dog, big"] == pytest.approx(
        {"tagging_f": 1, "segment_f": 2 / 3, "segment_er": 0.5, "event_f": 0}
        | {"clips": 1, "segments": 4, "events": 1}
    )


def test_tables(folder):
    lines = [line.split() for line in run("my sounds", "found.tsv").output.splitlines()]
    assert ["segment_f", "0.7500"] in lines
    assert ["[b]cat", "1.0000", "1.0000", "0.0000", "1.0000", "1", "1", "1"] in lines


@pytest.mark.parametrize(
    ("reference", "estimate", "message"),
    [
        (".", "found.tsv", "count on both sides"),
        ("my sounds/a.txt", "my sounds", "count on both sides"),
        ("found.tsv", "my sounds/a.wav", "is a recording"),
    ],
)
def test_slips_in_the_arguments_are_refused(folder, reference, estimate, message):
    with pytest.raises(InputError, match=message):
        run(reference, estimate)


def test_class_folders_are_a_reference(folder):
    for name in ("dog/1.wav", "two\nlines/1.wav", "noise/1.wav"):
        (folder / "clips" / name).parent.mkdir(parents=True)
        (folder / "clips" / name).touch()
    rows = [("dog", "dog"), ("two\nlines", "two\nlines"), ("noise", "dog")]
    (folder / "found.tsv").write_text(to_tsv(event_table((f"clips/{a}/1.wav", 0, 1, b) for a, b in rows)))
    result = json.loads(run("clips", "found.tsv", "--json").stdout)
    assert (result["tagging_f"], result["segment_f"], list(result["per_class"])) == (
        0.8,
        None,
        ["dog", "two\nlines"],
    )


def test_each_side_has_its_own_choice_of_label_column(folder):
    (folder / "true.csv").write_text("file,start,end,species,type\na.wav,0,2,wren,song\n")
    (folder / "found.csv").write_text("file,start,end,category,class\na.wav,0,2,bird,wren\n")
    choices = ["--label-column", "species", "--estimate-column", "class"]
    for given in (0, 2):
        with pytest.raises(InputError, match=f"Choose one with {choices[given]}"):
            run("true.csv", "found.csv", *choices[:given])
    assert json.loads(run("true.csv", "found.csv", "--json", *choices).stdout)["event_f"] == 1


def test_frame_scores_add_psds(folder):
    frames = np.zeros((10, 2), np.float32)
    frames[:4, 0], frames[6, 1] = 0.9, 0.4
    scores = Scores(
        ("a.wav", "quiet.wav"),
        ("dog, big", "[b]cat"),
        1.0,
        np.full(2, 10.0),
        (frames, 0 * frames),
        frames[:2],
    )
    write_frame_scores(scores, folder / "scores")
    result = json.loads(run("my sounds", "scores", "--json", "--threshold", "0.3").stdout)
    assert (result["psds1"], result["psds2"], result["segment_f"], result["threshold"]) == (1, 1, 1, 0.3)
    with pytest.raises(InputError, match="is for frame scores"):
        run("my sounds", "found.tsv", "--threshold", "0.3")


def test_the_whole_command_warns_on_standard_error_and_imports_no_back_end(folder):
    (folder / "quiet.csv").write_text("filename,onset,offset,label\na.wav,,,\n")
    code = (
        "import sys, atexit, rescaps_lib.cli\n"
        "atexit.register(lambda: print({'keras', 'tensorflow', 'jax'} & set(sys.modules), file=sys.stderr))\n"
        "rescaps_lib.cli.main()"
    )
    command = [sys.executable, "-c", code, "score", "quiet.csv", "found.tsv", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    assert (result["segment_f"], result["segment_er"]) == (0, None)
    assert result["per_class"]["dog, big"]["segment_er"] is None
    *messages, back_ends = done.stderr.splitlines()
    assert back_ends == "set()"
    assert len(messages) == 3 and all(line.startswith("Warning: ") for line in messages)
