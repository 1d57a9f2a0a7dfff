"""Nothing lost. The real kills are in ``tests/cli/test_train.py``."""

import errno
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.support.errors import InputError
from rescaps_lib.training.checkpoints import Checkpoint, claim, locked
from tests.toy import RECIPE, assert_same_run, contents, toy_dataset, train_toy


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
    claim(tmp_path, {name: run.record[name] for name in ("settings", "seed", "data_digest")})
    (tmp_path / "checkpoint.npz").write_bytes(b"")
    with pytest.warns(UserWarning, match="is damaged"), pytest.raises(OSError, match="The disk is full"):
        train_toy(out=tmp_path, after_epoch=fill_up)
    assert contents(tmp_path).keys() == {"checkpoint.npz", "settings.json"}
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
    ],
)
def test_a_run_with_other_settings_is_never_overwritten(run, tmp_path, finished, changes, message):
    claim(tmp_path, {name: run.record[name] for name in ("settings", "seed", "data_digest")})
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
        claim(tmp_path, {"seed": 0})
    with pytest.raises(InputError, match="new or an empty folder"):
        claim(tmp_path / name, {"seed": 0})
    assert contents(tmp_path) == {name: text.encode()}


def test_a_folder_is_locked_under_any_name_until_its_holder_stops(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "run")
    refusal = pytest.raises(InputError, match="Another process is training")
    with locked(tmp_path / "run"), locked(tmp_path / "another run"), refusal, locked(tmp_path / "link"):
        pass
    with locked(tmp_path / "link"):
        assert [path.name for path in tmp_path.iterdir()] == ["link"]
