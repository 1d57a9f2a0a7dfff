"""Nothing lost. The real kills are in ``tests/cli/test_train.py``."""

import errno
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib import train
from rescaps_lib.recipes import Augmentation
from rescaps_lib.support.errors import InputError
from rescaps_lib.training.checkpoints import Checkpoint
from rescaps_lib.training.run_folder import finished_run, reserved
from tests.toy import RECIPE, assert_same_run, contents, toy_dataset, train_toy, without_times

DATA = toy_dataset()


def begin(run, folder):
    identity = {name: run.record[name] for name in ("settings", "seed", "data_digest")}
    (folder / "settings.json").write_text(json.dumps(identity))


def checkpoint_after(costs, keep):
    done = Checkpoint()
    for epoch, (cost, loss) in enumerate(costs, start=1):
        row = {"epoch": epoch, "validation_cost": cost, "validation_loss": loss}
        done.add(row, [np.array(epoch), np.ones(2)], [np.full(3, epoch, np.float32)], keep)
    return done


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_the_five_best_epochs_are_kept_with_their_own_weights(costs):
    best = checkpoint_after(costs, keep=5).best
    assert list(best) == sorted(range(1, len(costs) + 1), key=lambda epoch: costs[epoch - 1])[:5]
    assert all(weights[0][0] == epoch for epoch, weights in best.items())


@pytest.mark.filterwarnings("ignore:.*is damaged")
def test_a_damaged_checkpoint_is_dropped_and_never_misread(tmp_path):
    saved = checkpoint_after([(2, 0), (1, 0), (3, 0)], keep=2)
    saved.save(tmp_path)
    assert repr(Checkpoint.load(tmp_path)) == repr(saved)
    whole = contents(tmp_path)["checkpoint.npz"]
    for at in range(0, len(whole), 5):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            (tmp_path / "checkpoint.npz").write_bytes(damaged)
            assert repr(Checkpoint.load(tmp_path)) in (repr(saved), repr(Checkpoint()))


def test_with_a_broken_checkpoint_the_run_starts_again_and_a_full_disk_loses_one_epoch(
    run, tmp_path, monkeypatch
):
    def fill_up(epoch, detector):
        seen.append(epoch)
        if seen == [1, 2]:
            monkeypatch.setattr(np, "savez", fail_halfway)

    def fail_halfway(path, *arrays):
        path.write_bytes(b"PK")
        monkeypatch.undo()
        raise OSError(errno.ENOSPC, "No space left on device")

    seen = []
    begin(run, tmp_path)
    (tmp_path / "checkpoint.npz").write_bytes(b"")
    with pytest.warns(UserWarning, match="is damaged"), pytest.raises(OSError, match="The disk is full"):
        train_toy(out=tmp_path, after_epoch=fill_up)
    assert contents(tmp_path).keys() - {".lock"} == {"checkpoint.npz", "settings.json"}
    assert_same_run(train_toy(out=tmp_path, after_epoch=fill_up), run)
    assert seen == [1, 2, 2, 3]


def test_a_finished_run_is_returned_untouched(run):
    before = contents(run.folder)
    assert train_toy(out=run.folder, after_epoch=pytest.fail).record == run.record
    assert contents(run.folder) == before


def test_a_run_killed_at_its_very_end_is_tidied(run, tmp_path):
    shutil.copytree(run.folder, tmp_path, dirs_exist_ok=True)
    for name in ("settings.json", "checkpoint.npz", ".partial-1-curves.png"):
        (tmp_path / name).touch()
    train_toy(out=tmp_path)
    assert contents(tmp_path) == contents(run.folder)


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"labels": "weak"}, "labels was strong"),
        ({"recipe": replace(RECIPE, decay=0.5)}, "decay was 0.9"),
        ({"options": {"frames": 8}}, "frames was 16"),
        ({"dataset": replace(toy_dataset(), digest="relabelled")}, "data_digest was toy"),
        ({"dataset": replace(DATA, train=DATA.test, test=DATA.train)}, "data_digest was toy"),
        ({"dataset": replace(DATA, test=replace(DATA.test, features=-DATA.test.features))}, "data_digest"),
        ({"dataset": replace(DATA, validation=without_times(DATA.validation))}, "data_digest was toy"),
        ({"dataset": replace(DATA, classes=DATA.classes[::-1])}, "data_digest was toy"),
    ],
)
def test_a_run_with_other_settings_is_never_overwritten(run, tmp_path, finished, changes, message):
    begin(run, tmp_path)
    folder = run.folder if finished else tmp_path
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        train_toy(out=folder, **changes)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("thesis.txt", "mine", "holds other files"),
        ("settings.json", '{"theme": "dark"}', "other settings"),
        ("settings.json", "", "is damaged"),
        ("record.json", "[1]", "is damaged"),
        ("record.json", "{}", "no format version"),
    ],
)
def test_other_files_are_left_alone(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        finished_run(tmp_path, {"seed": 0})
    with pytest.raises(InputError, match="new or an empty folder"):
        finished_run(tmp_path / name, {"seed": 0})
    assert contents(tmp_path) == {name: text.encode()}


def test_a_folder_is_locked_under_any_name_and_any_cache_until_its_holder_stops(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "run")
    attempt = "import filelock, sys; filelock.FileLock(sys.argv[1], timeout=0).acquire()"
    command = [sys.executable, "-c", attempt, tmp_path / "link" / ".lock"]
    with reserved(tmp_path / "run", {}), reserved(tmp_path / "another run", {}):
        assert b"Timeout" in subprocess.run(command, capture_output=True).stderr
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RESCAPS_CACHE", str(tmp_path / "another cache"))
            with pytest.raises(InputError, match="Another process"), reserved(tmp_path / "link", {}):
                pass
    with reserved(tmp_path / "link", {}):
        pass
    assert not contents(tmp_path / "run")


@pytest.mark.parametrize("model", ["compact", "mlp"])
def test_an_interrupted_run_says_how_to_go_on_and_ends_as_an_unbroken_one(tmp_path, model):
    def stop(epoch, detector):
        if epoch == 2:
            raise KeyboardInterrupt

    options = {"frames": 16} | ({"filters": 2, "time_pools": (2, 1, 1, 1)} if model == "compact" else {})
    data = toy_dataset(bands=16)
    settings = {"recipe": replace(RECIPE, augmentation=Augmentation()), "options": options, "progress": False}
    with pytest.raises(KeyboardInterrupt) as stopped:
        train(model, data, after_epoch=stop, **settings)
    (line,) = stopped.value._render_traceback_()
    resumed = train(model, data, out=re.search("out='(.*)'", line)[1], **settings)
    assert_same_run(resumed, train(model, data, out=tmp_path, **settings))
