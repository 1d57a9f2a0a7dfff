"""A detector from a stranger runs no code, and gives one clear error before memory is spent."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from rescaps_lib import Detector, InputError
from rescaps_lib.detector import storage
from rescaps_lib.support import formats
from tests.toy import RUN_V1

SETTINGS = json.loads((RUN_V1 / "detector.json").read_text())
STACKS = formats.read_arrays(RUN_V1 / "weights.npz")


@pytest.fixture
def refused(tmp_path):
    """Check that the folder is refused with some words, once its settings have these changes."""
    shutil.copytree(RUN_V1, tmp_path, dirs_exist_ok=True)

    def check(message, **changes):
        (tmp_path / "detector.json").write_text(json.dumps(SETTINGS | changes))
        with pytest.raises(InputError, match=message) as caught:
            Detector.load(tmp_path)
        assert str(tmp_path) in str(caught.value) and "\n" not in str(caught.value)

    return check


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"options": {"frames": 10**9}}, "'frames' must be from 0 to 4096"),
        ({"model": "gcrnn", "options": {"filters": 10**5}}, "'filters'"),
        ({"model": "rescapsnet", "options": {"units": 1e6}}, "'units'"),
        ({"model": "rescapsnet", "options": {"iterations": 1000}}, "'iterations'"),
        ({"model": "rescapsnet", "options": {"dropout": float("nan")}}, "'dropout'"),
        ({"model": "capsnet", "options": {"kernels": [[3, 10**6]]}}, "'kernels'"),
        ({"model": "capsnet", "options": {"kernels": [[3, 3]] * 1000}}, "at most 8 items"),
        ({"classes": [str(k) for k in range(5000)]}, "1,000 classes"),
        ({"classes": ["dog"] * 6}, "all different"),
        ({"classes": "abcdef"}, "list of names"),
        ({"classes": list(range(6))}, "list of names"),
        ({"tag_thresholds": [0.5]}, "tag threshold"),
        ({"tag_thresholds": [float("nan")] * 6}, "tag threshold"),
        ({"band_deviations": [0.0] * 40}, "band statistics"),
        ({"band_means": [float("inf")] * 40}, "band statistics"),
        ({"front_end": SETTINGS["front_end"] | {"n_fft": 2**40}}, "n_fft"),
        ({"decoding": {"median_seconds": 1e9}}, "lengths of a decoding"),
        ({"options": None}, "cannot be loaded"),
        ({"format_version": 4}, "needs a newer rescaps"),
    ],
)
def test_absurd_settings_are_refused_before_a_model_is_built(refused, monkeypatch, changes, message):
    monkeypatch.setattr(storage, "build_model", lambda *_, **__: pytest.fail("a model was built"))
    refused(message, **changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "os.system"}, "no model called"),
        ({"options": {"pooling": "builtins.eval"}}, "no pooling called"),
        ({"options": {"frames": "many"}}, "cannot be loaded"),
        ({"options": {"bands": 41}}, "do not fit"),
        ({"band_means": [0.0]}, "takes 40 bands"),
        ({"model": "crnn", "options": {"frames": 4096, "bands": 160, "filters": 64}}, "too much memory"),
    ],
)
def test_settings_that_do_not_fit_the_model_are_refused(refused, changes, message):
    refused(message, **changes)


@pytest.mark.parametrize(
    ("stacks", "message"),
    [
        ([], "whole sets"),
        (STACKS[::-1], "do not fit"),
        ([stack[:0] for stack in STACKS], "whole sets"),
        ([STACKS[0].repeat(2, axis=0), *STACKS[1:]], "whole sets"),
        ([stack.repeat(101, axis=0) for stack in STACKS], "whole sets"),
        ([STACKS[0] * np.nan, *STACKS[1:]], "not all numbers"),
        ([*STACKS[:-1], STACKS[-1].astype(str)], "not all numbers"),
    ],
)
def test_weights_that_do_not_fit_are_refused(refused, tmp_path, stacks, message):
    np.savez(tmp_path / "weights.npz", *stacks)
    refused(message)


def test_weights_that_are_cut_off_missing_or_too_large_are_refused(refused, tmp_path, monkeypatch):
    weights = tmp_path / "weights.npz"
    monkeypatch.setattr(formats, "LARGEST_ARRAYS_BYTES", 1000)
    refused("more than the limit")
    weights.write_bytes(weights.read_bytes()[:20_000])
    refused("not a zip file")
    weights.unlink()
    refused("weights.npz")


def test_nothing_is_unpickled(refused, tmp_path):
    class LeavesAMark:
        def __reduce__(self):
            return Path.touch, (tmp_path / "mark",)

    np.savez(tmp_path / "weights.npz", np.array([LeavesAMark()]))
    refused("Object arrays")
    (tmp_path / "weights.npz").write_bytes(pickled := pickle.dumps(LeavesAMark()))
    refused("not a zip file")
    assert not (tmp_path / "mark").exists()
    pickle.loads(pickled)
    assert (tmp_path / "mark").exists()
