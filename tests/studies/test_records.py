"""The records that ship in the package: that they are whole, and that they are what the studies declare."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.recipes import Recipe
from rescaps_lib.records import Run
from rescaps_lib.studies import STUDIES, results, runs_of
from rescaps_lib.studies.running import KEPT, SHIPPED
from rescaps_lib.studies.statistics import METRICS, read_view
from rescaps_lib.studies.views import unpack

FOLDERS = sorted(SHIPPED.glob("*/*/*"))


def as_json(value):
    return json.loads(json.dumps(value))


def test_every_runs_counts_give_the_figures_that_sed_eval_gave():
    assert len(FOLDERS) > 100
    for folder in FOLDERS:
        assert all((folder / name).is_file() for name in KEPT), folder
        record, view = Run.load(folder).record, read_view(folder, "recipe")
        assert record["scored_on"] == "test"
        for metric, (level, measure) in METRICS.items():
            counted = getattr(unpack(view[level]), measure)
            assert counted == pytest.approx(record["metrics"][metric], abs=1e-12), (folder, metric)


@pytest.mark.parametrize("study", STUDIES)
def test_every_job_has_a_record_with_its_settings(study):
    for job in STUDIES[study].jobs("paper"):
        record, variant = Run.load(SHIPPED / job.folder).record, job.variant
        # A record from before a field was added to recipes means that field's default.
        settings = as_json(asdict(Recipe())) | record["settings"]
        declared = asdict(job.recipe) | {
            "front_end": asdict(FRONT_ENDS[job.recipe.front_end]),
            "model": variant.model,
            "data": job.data,
            "fold": job.fold,
            "precision": variant.precision,
            "labels": variant.labels or ("strong" if job.data == "tut2017" else "weak"),
            "start_from": None,
        }
        assert {name: settings[name] for name in declared} == as_json(declared), job.folder
        assert {name: settings["options"][name] for name in variant.options} == as_json(variant.options)
        assert record["seed"] == job.seed


def test_runs_that_are_compared_were_tested_on_the_same_reference():
    sizes = {}
    for folder in FOLDERS:
        settings, counts = Run.load(folder).record["settings"], unpack(read_view(folder, "recipe"))
        size = counts.hits + counts.misses
        folds = folder.name.partition("-fold")[2]
        np.testing.assert_array_equal(size, sizes.setdefault((settings["data"], folds), size))


def test_the_baselines_land_on_their_known_figures():
    rows = results("parallel-table-2").rows.set_index("system")
    assert rows.loc["MLP", "segment_er"] == pytest.approx(0.69, abs=0.04)  # DCASE 2017's, on the same folds
    assert rows.loc['Always "car"', "segment_er"] == pytest.approx(0.83, abs=0.005)
    assert rows.loc['Always "car"', "segment_f"] == pytest.approx(0.42, abs=0.005)


def test_a_row_is_the_mean_of_its_runs_records():
    row = results("rescaps-table-7").rows.set_index("system").loc["GCRNN"]
    for metric in ("segment_f", "tagging_f", "event_f"):
        values = [run.record["metrics"][metric] for (run,) in runs_of("rescaps-table-7", "GCRNN")]
        assert (row[metric], row[f"{metric}_sd"]) == pytest.approx((np.mean(values), np.std(values, ddof=1)))


def test_choosing_on_the_test_fold_can_only_lower_its_error_rate():
    for folder in SHIPPED.glob("tut2017/capsnet*/*"):
        fair, epoch, threshold, both = (
            unpack(read_view(folder, view)[1]).error_rate
            for view in ("recipe", "test epoch", "test threshold", "test both")
        )
        assert both <= min(epoch, threshold) and max(epoch, threshold) <= fair, folder
