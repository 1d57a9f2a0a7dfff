"""Cross-validation within a fold must never meet that fold's test recordings."""

import numpy as np
import pytest

from rescaps_lib import load_dataset
from rescaps_lib.studies import STUDIES, results
from rescaps_lib.studies.folds import dataset_of
from rescaps_lib.studies.grid import TUT_FOLDS
from rescaps_lib.studies.views import read, unpack
from tests.studies.fakes import remade, shipped

INNER = STUDIES["beyond-tut-inner"]


def test_a_job_trains_on_the_recordings_of_neither_fold(real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("tut2017-dev").parent))
    tests = {fold: set(load_dataset("tut2017", fold=fold).test.filenames) for fold in TUT_FOLDS}
    for job in INNER.jobs_of(INNER.rows[0], "paper")[0]:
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
def test_a_fold_is_judged_on_each_of_its_training_recordings_once(fold):
    def sizes(counts):
        return (unpack(counts).hits + unpack(counts).misses).tolist()

    others = [shipped(job) for job in STUDIES["beyond-tut"].jobs("paper")[:4] if job.fold != fold]
    expected = np.concatenate([read(folder, "recipe")[1] for folder in others])
    found = results("beyond-tut-inner").source.inner_outcome(INNER.rows[0], fold)
    assert sizes(found.counts[0, 1]) == sizes(expected)


def test_only_runs_that_held_a_fold_out_speak_for_it(tmp_path):
    for *_, job in INNER.jobs_of(INNER.row("texture"), "paper"):  # those that trained on folds 1 and 2
        remade(job, tmp_path, views={f"fold {n}": read(shipped(job), f"fold {n}") // 2 for n in (3, 4)})
    before, after = (
        results("beyond-tut-inner", **where).only("texture").rows for where in ({}, {"runs": tmp_path})
    )
    is_same = [before[f"fold_{fold}_er"].item() == after[f"fold_{fold}_er"].item() for fold in TUT_FOLDS]
    assert is_same == [True, True, False, False]
