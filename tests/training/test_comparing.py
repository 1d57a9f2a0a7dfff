from types import SimpleNamespace

import keras
import numpy as np
import pytest

from rescaps_lib import InputError, compare
from rescaps_lib.records import Run
from rescaps_lib.training import comparing
from tests.toy import FRAMES, RECIPE, toy_dataset


def linear(n_classes):
    return keras.Sequential([keras.Input((FRAMES, 8)), keras.layers.Dense(n_classes, "sigmoid")])


def test_each_seed_is_a_run_of_its_own_and_the_table_holds_their_mean(tmp_path):
    table = compare({"mine": linear}, toy_dataset(), seeds=2, out=tmp_path, recipe=RECIPE, progress=False)
    runs = [Run.load(tmp_path / "mine" / f"seed{seed}") for seed in (0, 1)]
    assert runs[0].history["loss"][0] != runs[1].history["loss"][0]
    scores = [run.record["metrics"]["segment_f"] for run in runs]
    assert table.loc[("segment_f", "mine"), "mean"] == pytest.approx(np.mean(scores))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("ours", "mine", "margin"),
    [
        ([0.5, 0.6, 0.7], [0.7, 0.8, 0.9], 2.776 * 0.1 * (2 / 3) ** 0.5),  # Student's table, 4 degrees
        ([0.6, 0.6, 0.6], [0.7, 0.8, 0.9], 4.303 * 0.1 * (1 / 3) ** 0.5),  # and 2
        ([0.6, 0.6, 0.6], [0.8, 0.8, 0.8], 0),
    ],
)
def test_the_interval_is_welchs(monkeypatch, ours, mine, margin):
    def train(model, data, seed, out):
        return SimpleNamespace(record={"metrics": {"f": model[seed]}})

    monkeypatch.setattr(comparing, "train", train)
    table = compare({"ours": ours, "mine": mine}, "synthetic")
    found = table.loc[("f", "mine"), ["difference", "low", "high"]].tolist()
    assert found == pytest.approx([0.2, 0.2 - margin, 0.2 + margin], abs=1e-3)


def test_one_seed_is_refused():
    with pytest.raises(InputError, match="two seeds"):
        compare({"mine": linear}, "synthetic", seeds=1)
