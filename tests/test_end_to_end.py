"""A reader's own sounds, from a folder with Audacity labels to a score, through the commands alone."""

import errno
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from typer.testing import CliRunner

from rescaps_lib import Detector, cli, score, training
from rescaps_lib.datasets import soundscapes
from rescaps_lib.exports import to_audacity
from rescaps_lib.records import Run
from tests.command import MAIN, in_a_process
from tests.toy import RUN_V1, assert_same_run

TRAIN = ["train", "compact", "--start-from", "shipped", "--epochs", "3", "--data"]


def rescaps(*arguments):
    result = CliRunner().invoke(cli.app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Street scenes to learn from, and others whose sounds are new. Each label holds a comma."""
    home = tmp_path_factory.mktemp("home")
    for folder, split, count in [("my sounds", "train", 48), ("new sounds", "test", 12)]:
        (home / folder).mkdir()
        for index, scene in enumerate(soundscapes("synthetic", split)[:count]):
            soundfile.write(home / folder / f"take {index}.wav", scene.samples, scene.sample_rate)
            events = scene.events.assign(event_label=scene.events["event_label"] + ", near")
            (home / folder / f"take {index}.txt").write_text(to_audacity(events))
    return home


@pytest.fixture(scope="module")
def run(home):
    said = in_a_process(*TRAIN, home / "my sounds", "--out", home / "my run").stderr
    assert said.index("Found 48 labelled recordings") < said.index("Epoch 1/3")
    return home / "my run"


def test_three_commands_give_a_detector_that_finds_new_sounds(home, run):
    found = rescaps("detect", home / "new sounds", "--run", run, "--scores", home / "scores").stdout
    (home / "found.tsv").write_text(found)
    scored = rescaps("score", home / "new sounds", home / "found.tsv", "--json")
    report = json.loads(scored.stdout)
    # So short a run may miss its rarest class altogether, as the seed has it.
    assert re.fullmatch(r"(Warning: Labels that only the reference has .*: '\w+, near'\.\n)?", scored.stderr)
    assert set(report["per_class"]) == set(Run.load(run).record["classes"])
    assert report["segment_f"] > 0.6 and report["segment_er"] < 0.7  # silence has an error rate of 1
    assert json.loads(rescaps("score", home / "new sounds", home / "scores", "--json").stdout)["psds2"] > 0.3


def test_the_reference_names_the_files_of_a_run(run):
    page = (Path(__file__).parents[1] / "book" / "reference" / "api.md").read_text("utf-8")
    assert all(f"`{path.name}`" in page for path in run.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_says_how_to_go_on_and_an_augmented_run_ends_as_an_unbroken_one(home, run):
    command = [*TRAIN, home / "my sounds", "--out", home / "stopped"]
    # A background job inherits a deafness to Ctrl-C.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); " + MAIN[2]
    with subprocess.Popen([*MAIN[:2], code, *command], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Epoch 1/3"))
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130 and re.fullmatch(r"(Epoch .*\n)*Stopped\. The same command .*\n", rest)
    assert "Resuming after epoch" in in_a_process(*command).stderr
    assert_same_run(Run.load(home / "stopped"), Run.load(run))


def test_the_shipped_detector_hears_the_same_in_any_file(real_data, tmp_path):
    """Dogs of ESC-10's test fold, joined so that they cross the edges of several windows."""
    paths = sorted(real_data("esc10").rglob("*Dog*/5-*.ogg"))
    clips = [soundfile.read(path, always_2d=True) for path in paths]
    sound = 0.5 * np.concatenate([soxr.resample(clip.mean(axis=1), rate, 44_100) for clip, rate in clips])
    forms = {"a.wav": (44_100, 1), "b.flac": (48_000, 2), "c.wav": (16_000, 1), "d.mp3": (22_050, 2)}
    detector, found = Detector.load(), []
    for name, (rate, channels) in forms.items():
        soundfile.write(tmp_path / name, np.tile(soxr.resample(sound, 44_100, rate)[:, None], channels), rate)
        found.append(detector.detect(tmp_path / name).assign(filename="dogs"))
    assert found[0]["event_label"].mode()[0] == "dog"
    for other in found[1:]:
        assert score(found[0], other, classes=detector.classes).overall["segment_f"] >= 0.95


def test_a_folder_with_a_data_sets_name_is_not_passed_over_in_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "train", lambda *_, **__: Run.load(RUN_V1))
    monkeypatch.chdir(tmp_path)
    Path("esc10").mkdir()
    with pytest.warns(UserWarning, match=r"write \./esc10"):
        rescaps("train", "compact", "--data", "esc10")


def error_of(monkeypatch, *arguments):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "0")  # or the command would take over standard error
    monkeypatch.setattr("warnings.formatwarning", None)  # put back afterwards
    monkeypatch.setattr(sys, "argv", ["rescaps", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        cli.main()
    return stop.value.code


def test_an_output_that_cannot_be_written_is_named_before_any_work(home, monkeypatch):
    monkeypatch.delattr(Detector, "load")
    audio = home / "new sounds" / "take 0.wav"
    message = error_of(monkeypatch, "detect", audio, "--png", audio / "pictures")
    assert message == f"Error: {audio / 'pictures'}: {os.strerror(errno.ENOTDIR)}"
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    assert "cannot be written to" in error_of(monkeypatch, "detect", audio, "--png", home)


def test_a_reader_that_goes_away_causes_no_traceback(home):
    labels = home / "new sounds"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MAIN, "score", labels, labels], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
