"""The records that ship in the package: that they are whole, and that they are what the studies declare."""

import json

import numpy as np
import pytest

from rescaps_lib.models import MODELS, full_options
from rescaps_lib.records import Run
from rescaps_lib.studies import STUDIES, results, runs_of
from rescaps_lib.studies.finding import DEFAULT_OPTIONS, KEPT, OUTDATED, SHIPPED, runs_for
from rescaps_lib.studies.statistics import METRICS
from rescaps_lib.studies.views import read, unpack

FOLDERS = sorted([*SHIPPED.glob("*/*/*"), *OUTDATED.glob("*/*/*")])


def test_every_runs_counts_give_the_figures_that_sed_eval_gave():
    assert len(FOLDERS) > 100
    for folder in FOLDERS:
        assert all((folder / name).is_file() for name in KEPT), folder
        record, view = Run.load(folder).record, read(folder, "recipe")
        assert record["scored_on"] == "test"
        for metric, (level, measure) in METRICS.items():
            counted = getattr(unpack(view[level]), measure)
            assert counted == pytest.approx(record["metrics"][metric], abs=1e-12), (folder, metric)


def test_every_study_has_its_records_and_no_outdated_one_is_left_over(tmp_path):
    used = {folder for study in STUDIES.values() for folder in runs_for(study, "paper", tmp_path).values()}
    assert set(OUTDATED.glob("*/*/*")) - used == set(), "These have been made again: delete them."


@pytest.mark.parametrize("model", MODELS)
def test_the_stored_default_options_are_the_models(model):
    options = json.loads(json.dumps(full_options(model, 0)))
    assert DEFAULT_OPTIONS[model] | {"bands": 0} == options, "Update stored/model_options.json."


@pytest.mark.parametrize(
    "study", ["precision", "beyond-esc10", "beyond-tut", "shortcuts", "parallel-table-4", "parallel-table-5"]
)
def test_these_studies_are_complete_and_rest_on_sound_runs(study):
    table = results(study)
    assert not table.warning
    assert table.owed == []


def test_runs_that_are_compared_were_tested_on_the_same_reference():
    sizes = {}
    for folder in FOLDERS:
        settings, counts = Run.load(folder).record["settings"], unpack(read(folder, "recipe"))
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
    for folder in (one for one in FOLDERS if one.parent.name.startswith("capsnet")):
        fair, epoch, threshold, both = (
            unpack(read(folder, view)[1]).error_rate
            for view in ("recipe", "test epoch", "test threshold", "test both")
        )
        assert both <= min(epoch, threshold) and max(epoch, threshold) <= fair, folder
