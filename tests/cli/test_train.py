"""``rescaps train`` on a folder of recordings, in processes that are really killed."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from rescaps_lib import InputError, training
from rescaps_lib.cli import app, main
from rescaps_lib.records import Run
from tests.command import in_a_process
from tests.toy import RUN_V1, assert_same_run, contents

# The command, which freezes with half a file on disk when it writes some name for the n-th time.
FREEZING = """
import os, signal, sys
from rescaps_lib.cli import main

name, left = sys.argv.pop(1), int(sys.argv.pop(1))

def freeze(event, paths):
    global left
    if event == "os.rename" and str(paths[1]).endswith(name) and (left := left - 1) == 0:
        os.truncate(paths[0], os.path.getsize(paths[0]) // 2)
        os.kill(os.getpid(), signal.SIGSTOP)

sys.addaudithook(freeze)
main()
"""


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """All but ``--out``, for a folder of beeps with Audacity labels."""
    folder, rng = tmp_path_factory.mktemp("my sounds"), np.random.default_rng(0)
    for index in range(10):
        samples, (label, pitch) = rng.normal(0, 0.01, 24_000), [("low", 0.3), ("high", 2)][index % 2]
        samples[8000:16_000] += 0.3 * np.sin(pitch * np.arange(8000))
        soundfile.write(folder / f"{index}.wav", samples, 8000)
        (folder / f"{index}.txt").write_text(f"1\t2\t{label}\n")
    return ["train", "mlp", "--data", str(folder), "--epochs", "4"]


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@contextmanager
def killed_afterwards(arguments, name, count):
    process = subprocess.Popen(
        [sys.executable, "-c", FREEZING, name, str(count), *arguments], stderr=subprocess.PIPE, text=True
    )
    try:
        yield process
    finally:
        process.kill()
    assert process.wait() == -signal.SIGKILL, process.stderr.read()


def wait_until_frozen(process):
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.stderr.read()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(command, tmp_path):
    unbroken = in_a_process(*command, "--out", tmp_path / "unbroken")
    out = tmp_path / "killed"
    command = [*command, "--out", str(out)]

    with killed_afterwards(command, "checkpoint.npz", 2) as process:
        wait_until_frozen(process)
        before = contents(out)
        with pytest.raises(InputError, match="Another process is training"):
            invoke(*command)
        assert contents(out) == before and any(name.startswith(".partial") for name in before)
    # Nothing of TensorFlow's is among what it said.
    said_by_us = invoke(*command[:-1], tmp_path / "here").stderr
    assert without_figures(process.stderr.read()) == without_figures(said_by_us)[:-4]

    with killed_afterwards(command, "checkpoint.npz", 3) as process:  # as an epoch runs
        said = next(line for line in process.stderr if line.startswith(("Resuming", "Epoch")))
        assert said == "Resuming after epoch 1.\n" and next(process.stderr).startswith("Epoch 2/4")

    with killed_afterwards(command, "record.json", 1) as process:
        wait_until_frozen(process)
    assert "warning" not in process.stderr.read().lower()  # it has got through scoring and plotting

    resumed = in_a_process(*command)
    assert "Resuming after epoch 4." in resumed.stderr
    assert_same_run(Run.load(out), Run.load(tmp_path / "unbroken"))
    assert resumed.stdout == unbroken.stdout.replace("unbroken", "killed")
    assert re.search(rf"segment_f +{Run.load(out).record['metrics']['segment_f']:.4f}", resumed.stdout)
    assert "already finished" in invoke(*command).stderr


def without_figures(text):
    return re.sub(r"\d+", "", text).splitlines()


def test_each_fold_and_seed_has_a_default_folder_of_its_own(monkeypatch):
    monkeypatch.setattr(training, "train", lambda *_, **__: Run.load(RUN_V1))
    for extra, name in [((), "mlp-tut2017"), (("--fold", 0, "--seed", 2), "mlp-tut2017-fold0-seed2")]:
        assert invoke("train", "mlp", "--data", "tut2017", *extra).stdout.endswith(f"{Path('runs', name)}\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["train", "resnet"], "no model called 'resnet'"), (["detect", "a.wav", "--run", "."], "is damaged")],
)
def test_an_expected_error_is_one_line_and_nothing_else(tmp_path, arguments, message):
    for name in ("a.wav", "detector.json"):
        (tmp_path / name).touch()
    done = in_a_process(*arguments, check=False, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "") and line.startswith("Error: ") and message in line


def test_a_warning_is_one_plain_line():
    code = (
        "import warnings; from rescaps_lib import cli; cli.app = lambda: warnings.warn('Look.'); cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "train"], capture_output=True, text=True, check=True)
    assert done.stderr == "Warning: Look.\n"


@pytest.mark.parametrize(
    ("machine", "command", "chosen", "expected"),
    [
        ("x86_64", "train", None, "1"),
        ("x86_64", "reproduce", None, "1"),
        ("x86_64", "train", "0", "0"),
        ("aarch64", "train", None, None),
    ],
)
def test_the_commands_that_train_turn_on_one_dnn(monkeypatch, machine, command, chosen, expected):
    environment = {"TF_CPP_MIN_LOG_LEVEL": "0"} | ({"TF_ENABLE_ONEDNN_OPTS": chosen} if chosen else {})
    monkeypatch.setattr("os.environ", environment)
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("sys.argv", ["rescaps", command])
    monkeypatch.setattr("warnings.formatwarning", None)  # so that it is put back
    monkeypatch.setattr("rescaps_lib.cli.app", lambda: None)
    main()
    assert environment.get("TF_ENABLE_ONEDNN_OPTS") == expected
