"""Cross-validation within a fold must never meet that fold's test recordings."""

import shutil

import numpy as np
import pytest

from rescaps_lib import load_dataset
from rescaps_lib.studies import STUDIES, results
from rescaps_lib.studies.folds import dataset_of
from rescaps_lib.studies.grid import TUT_FOLDS
from rescaps_lib.studies.running import SHIPPED
from rescaps_lib.studies.statistics import inner_outcome, read_view
from rescaps_lib.studies.views import unpack

INNER = STUDIES["beyond-tut-inner"]


def test_a_job_trains_on_the_recordings_of_neither_fold(real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("tut2017-dev").parent))
    tests = {fold: set(load_dataset("tut2017", fold=fold).test.filenames) for fold in TUT_FOLDS}
    for job in INNER.jobs_of(INNER.rows[0].variants[0], "paper")[0]:
        data, held_out = dataset_of(job), tests[job.fold] | tests[job.second_fold]
        assert set(data.test.filenames) == held_out
        for split in (data.train, data.validation):
            assert (
                set(split.filenames)
                == set(split.labels["filename"])
                == set().union(*tests.values()) - held_out
            )
            assert list(map(len, split.features)) == pytest.approx(split.durations * 50)


@pytest.mark.parametrize("fold", TUT_FOLDS)
def test_a_fold_is_judged_on_each_of_its_training_recordings_once(fold, tmp_path):
    def sizes(counts):
        return (unpack(counts).hits + unpack(counts).misses).tolist()

    others = [SHIPPED / f"tut2017/mlp/paper-seed0-fold{other}" for other in TUT_FOLDS if other != fold]
    expected = np.concatenate([read_view(folder, "recipe")[1] for folder in others])
    found = inner_outcome(INNER, INNER.rows[0], "paper", tmp_path, fold)
    assert sizes(found.counts[0, 1]) == sizes(expected)


def test_only_runs_that_held_a_fold_out_speak_for_it(tmp_path):
    for seed in range(INNER.seeds):  # another model's runs, in place of those that trained on folds 1 and 2
        name = f"paper-seed{seed}-fold3-fold4"
        shutil.copytree(SHIPPED / "tut2017/compact-refit" / name, tmp_path / "tut2017/texture" / name)
    before, after = (
        results("beyond-tut-inner", **where).only("texture").rows for where in ({}, {"runs": tmp_path})
    )
    is_same = [before[f"fold_{fold}_er"].item() == after[f"fold_{fold}_er"].item() for fold in TUT_FOLDS]
    assert is_same == [True, True, False, False]
