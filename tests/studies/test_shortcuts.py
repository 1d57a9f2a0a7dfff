import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.records import Run
from rescaps_lib.studies import STUDIES, finding, results, running
from rescaps_lib.studies.grid import Job, Variant
from rescaps_lib.studies.shortcuts import miscounted
from rescaps_lib.studies.views import read, unpack
from tests.datasets.published.test_published import data, small_tut  # noqa: F401
from tests.studies.fakes import remade, shipped

STUDY = STUDIES["shortcuts"]


@given(st.integers(0, 1000))
def test_the_wrong_formula_is_the_larger_of_false_alarms_and_misses(seed):
    fold = np.random.default_rng(seed).integers(1, 9, (2, 5, 7))
    hits, false_alarms, misses = (fold[1, :, first : first + 2].sum() for first in (0, 2, 4))
    wrong = unpack(miscounted(fold)[1])
    assert wrong.error_rate == pytest.approx(max(false_alarms, misses) / (hits + misses))
    assert wrong.f == unpack(fold[1]).f


def test_only_the_studies_of_biases_use_a_flattering_view():
    def flatters(row):
        return row.miscounted or row.best or "epoch" in row.view or row.view.startswith("test")

    assert {name for name, study in STUDIES.items() if any(map(flatters, study.rows))} == {
        "shortcuts",
        "protocol",
    }


def test_only_the_models_of_this_study_are_scored_on_every_fold():
    ours = {job.folder for job in STUDY.jobs("paper")}
    for job in (job for study in STUDIES.values() for job in study.jobs("paper")):
        assert job.variant.every_fold == (job.folder in ours), job.folder


@pytest.mark.usefixtures("small_tut")
def test_the_last_folds_run_stores_every_view_that_the_study_reads(tmp_path):
    variant = Variant(
        "tiny", "mlp", changes={"epochs": 2}, precision="float32", every_epoch=True, every_fold=True
    )
    job = Job(variant, "tut2017", "paper", 0, 4)
    running.run_jobs([job], tmp_path / "runs")
    folder = finding.find(job, tmp_path / "runs")
    assert not (folder / "epochs").exists()
    for row in STUDY.rows:
        assert read(folder, row.view).shape == (2, 24 if row.folds == (4,) else 6, 4)
    np.testing.assert_array_equal(read(folder, "fair epoch, all folds")[1, -6:], read(folder, "recipe")[1])
    fair, picked = (unpack(read(folder, view)[1]).error_rate for view in ("recipe", "test epoch"))
    assert picked <= fair == pytest.approx(Run.load(folder).record["metrics"]["segment_er"])


def test_the_table_shows_the_models_that_have_all_their_sound_runs_and_names_the_others(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(finding, "SHIPPED", tmp_path / "none")
    nothing = results("shortcuts", runs=tmp_path)
    assert nothing.records() == [] and "Single CapsNet, Late fusion, Early fusion, CRNN" in nothing.caption
    assert "Still to be run" in str(nothing)

    single, late = (
        STUDY.jobs_of(STUDY.row(f"{name}, tuned"), "paper") for name in ("Single CapsNet", "Late fusion")
    )
    for jobs in (*single, *late[:2]):
        everything = np.hstack([read(shipped(job), "recipe") for job in jobs])
        for job in jobs:
            views = {row.view: everything for row in STUDY.rows if row.folds == (4,)} | {
                "tuned: τ₂": 0.9999999
            }
            remade(job, tmp_path, views=views)
    table = results("shortcuts", runs=tmp_path)
    rows = table.rows.set_index("series")
    assert set(rows["name"]) == {"Single CapsNet"} and table.owed == ["Late fusion", "Early fusion", "CRNN"]
    assert rows.loc["short cut 2", ["runs", "difference"]].tolist() == [3, 0]
    assert rows.loc["short cut 3", "difference"] < 0
    assert "beyond those that were tried, for: Single CapsNet, tuned;" in table.caption
