import shutil
from dataclasses import asdict, replace

import pytest

from rescaps_lib import studies
from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.recipes import RECIPES
from rescaps_lib.studies import STUDIES, finding, outcomes, results
from rescaps_lib.studies.finding import BIAS_FAULT, DEPARTURES, NO_EPOCHS, find, flaws, place_for
from rescaps_lib.studies.papers.parallel_tables import TABLE_2
from tests.studies.fakes import remade, shipped

UNSCALED = {name: value for name, value in asdict(FRONT_ENDS["tut2017"]).items() if name != "peak_scaled"}


def first_job(study, system):
    return STUDIES[study].jobs_of(STUDIES[study].row(system), "paper")[0][0]


CAPSNET, CRNN, MLP = (first_job("parallel-table-2", name) for name in ("Single CapsNet", "CRNN", "MLP"))


@pytest.mark.parametrize(
    ("job", "other"),
    [
        (CRNN, MLP),
        (CRNN, replace(CRNN, seed=1)),
        (CRNN, replace(CRNN, fold=2)),
        (CAPSNET, first_job("parallel-table-3", "3×3")),
        (first_job("rescaps-figure-7", "64 units"), first_job("rescaps-figure-7", "32 units")),
        (first_job("rescaps-figure-8", "Rate 0.001"), first_job("rescaps-figure-8", "Rate 0.002")),
        (first_job("beyond-tut", "+ capsules (texture-caps)"), first_job("beyond-tut-inner", "texture-caps")),
    ],
)
def test_another_run_in_a_jobs_folder_is_neither_used_nor_overwritten(job, other, tmp_path):
    folder = shutil.copytree(remade(other, tmp_path / "elsewhere"), tmp_path / job.folder)
    assert flaws(other, folder) == [] and flaws(job, folder) is None
    assert find(job, tmp_path) is find(job, tmp_path, outdated=True) is None
    beside = place_for(job, tmp_path)
    assert beside == tmp_path / f"{job.folder}.2"
    shutil.copytree(remade(job, tmp_path / "again"), beside)
    assert find(job, tmp_path) == place_for(job, tmp_path) == beside


def test_an_edited_recipe_reuses_no_run(tmp_path, monkeypatch):
    assert remade(MLP, tmp_path) == find(MLP, tmp_path)
    monkeypatch.setitem(RECIPES, "mlp", replace(RECIPES["mlp"], learning_rate=0.5))
    assert find(MLP, tmp_path) is None


@pytest.mark.parametrize(
    ("job", "how", "expected"),
    [
        (MLP, {"version": "0.2.1", "front_end": UNSCALED}, []),
        (MLP, {"version": "0.2.0"}, [BIAS_FAULT]),
        (CAPSNET, {"version": "0.2.1", "front_end": UNSCALED}, [DEPARTURES]),
        (CAPSNET, {"version": "0.1.0", "front_end": UNSCALED}, [DEPARTURES, BIAS_FAULT]),
        (CRNN, {"version": "0.2.1", "without": ["test epoch"]}, [NO_EPOCHS]),
    ],
)
def test_an_earlier_versions_run_opens_and_its_record_says_what_is_wrong(job, how, expected, tmp_path):
    folder = remade(job, tmp_path, **how)
    assert flaws(job, folder) == expected
    assert find(job, tmp_path, outdated=bool(expected)) == folder


def test_a_table_changes_from_outdated_runs_to_sound_ones_all_at_once(tmp_path, monkeypatch):
    study = replace(TABLE_2, seeds=2, rows=(TABLE_2.row("CRNN"),))
    *some, last = study.jobs("paper")
    for job in (*some, last):
        remade(job, tmp_path / "old", version="0.1.0")
    for job in some:
        remade(job, tmp_path / "mine")
    asked = []
    monkeypatch.setitem(STUDIES, "two", study)
    monkeypatch.setattr(studies, "run_jobs", lambda jobs, *_, **__: asked.extend(jobs))
    monkeypatch.setattr(finding, "OUTDATED", tmp_path / "old")
    for module in (finding, studies):
        monkeypatch.setattr(module, "SHIPPED", tmp_path / "none")

    before = studies.reproduce("two", runs=tmp_path / "mine")
    assert asked == [last]
    assert before.rows["outdated_runs"].item() == 8 and f"8 {BIAS_FAULT}" in before.caption
    remade(last, tmp_path / "mine")
    after = results("two", runs=tmp_path / "mine")
    assert after.rows[["outdated_runs", "own_runs"]].to_numpy().tolist() == [[0, 8]] and not after.warning


def test_a_whole_table_of_your_own_from_version_0_2_1_still_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "SHIPPED", tmp_path / "none")
    for job in TABLE_2.jobs("paper"):
        remade(job, tmp_path, version="0.2.1", front_end=asdict(replace(job.front_end, peak_scaled=False)))
    folders = finding.runs_for(TABLE_2, "paper", tmp_path).values()
    assert finding.count_own(folders) == 72


def test_your_own_runs_come_before_the_packages(tmp_path):
    job = first_job("precision", "float32")
    shutil.copytree(shipped(job), tmp_path / job.folder)
    assert (
        outcomes.Records.of(STUDIES["precision"], "paper", tmp_path)
        .folders[job.folder]
        .is_relative_to(tmp_path)
    )
    assert "Runs: 5 from the package, 1 of your own." in results("precision", runs=tmp_path).caption
