import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from rescaps_lib import studies
from rescaps_lib.studies import finding, running
from rescaps_lib.studies.grid import Row, Study, Variant
from rescaps_lib.support.errors import InputError
from tests.datasets.published.test_published import DESED, names, put, record

TINY = Variant("tiny", "mlp", changes={"epochs": 1, "front_end": "capsnet"}, precision="float32", clips=10)
STUDY = Study("Tiny", "synthetic", 3, (Row("MLP", (TINY,)),), ("segment_f",))


@pytest.fixture(autouse=True)
def tiny_study(monkeypatch):
    monkeypatch.setitem(studies.STUDIES, "tiny", STUDY)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    runs, job = tmp_path_factory.mktemp("first"), STUDY.jobs("paper")[0]
    running.run_jobs([job], runs)
    return runs / job.folder


@pytest.fixture
def one_of_three_done(first_run, tmp_path):
    folder = shutil.copytree(first_run, tmp_path / STUDY.jobs("paper")[0].folder)

    def written():
        return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}

    before = written()
    yield tmp_path
    assert written() == before


def assert_completed(table, runs, said):
    assert "1 of 3 runs are done." in said and "2/2 done" in said
    assert table.rows[["seeds", "runs", "own_runs"]].to_numpy().tolist() == [[3, 3, 3]]
    found = studies.runs_of("tiny", "MLP", runs=runs)
    assert [run.record["seed"] for (run,) in found] == [0, 1, 2]
    assert len({run.history["loss"].item() for (run,) in found}) == 3


def test_two_workers_run_only_what_is_missing(one_of_three_done, capsys):
    with pytest.raises(InputError, match="paper-seed1 is missing"):
        studies.results("tiny", runs=one_of_three_done)
    table = studies.reproduce("tiny", runs=one_of_three_done, workers=2)
    assert_completed(table, one_of_three_done, capsys.readouterr().err)
    assert studies.reproduce("tiny", runs=one_of_three_done, workers=2).rows.equals(table.rows)
    assert capsys.readouterr().err == "3 of 3 runs are done.\n"


def local_cluster(threads):
    distributed = pytest.importorskip("distributed")
    where = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(n_workers=1, threads_per_worker=threads, processes=False, **where)


def test_a_dask_cluster_runs_only_what_is_missing(one_of_three_done, capsys):
    with local_cluster(threads=1) as cluster:
        table = studies.reproduce("tiny", runs=one_of_three_done, scheduler=cluster.scheduler_address)
    assert_completed(table, one_of_three_done, capsys.readouterr().err)


def test_dask_workers_with_several_threads_are_refused(tmp_path):
    with local_cluster(threads=2) as cluster, pytest.raises(InputError, match="--nthreads 1"):
        studies.reproduce("tiny", runs=tmp_path, scheduler=cluster.scheduler_address)


def test_the_packages_records_count_as_done_unless_fresh(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(studies, "run_jobs", lambda jobs, *_, **__: asked.extend(jobs))
    studies.reproduce("precision", runs=tmp_path)
    assert not asked
    studies.reproduce("precision", runs=tmp_path, fresh=True)
    assert asked == studies.STUDIES["precision"].jobs("paper")


def test_runs_under_the_home_folder_are_found(first_run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    job = STUDY.jobs("paper")[0]
    assert finding.find(job, Path("~/runs")) is None
    folder = shutil.copytree(first_run, tmp_path / "runs" / job.folder)
    assert finding.find(job, Path("~/runs")) == folder


@pytest.mark.parametrize(("workers", "shares"), [(None, ["3", "5"]), (3, ["3", "3", "5"])])
def test_gpus_are_shared_out_among_workers(workers, shares, monkeypatch, tmp_path):
    def report(job, runs):
        return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(running, "_work", report)
    reports = list(running._here(range(1, 8), tmp_path, workers))
    assert len(reports) == 7
    assert sorted(card for _, card in set(reports)) == shares


@pytest.mark.parametrize(
    ("status", "said", "cards"), [(0, "0\n1\n", ["0", "1"]), (9, "Error 9 at start", [])]
)
def test_gpus_are_listed_by_the_driver(status, said, cards, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(
        subprocess, "run", lambda query, **_: subprocess.CompletedProcess(query, status, said)
    )
    assert running.nvidia_cards() == cards
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert running.nvidia_cards() == []


@pytest.mark.parametrize("data", ["desed", "dcase2017-task4"])
def test_every_rescapsnet_study_takes_the_papers_data(data):
    for name, study in studies.STUDIES.items():
        if name.startswith("rescaps-"):
            assert {job.data for job in study.on(data).jobs("paper")} == {data}


def lay_out(data, source, folder):
    """The real label files, with noise for the first three clips of each."""
    parts = ["weak_label_training", "strong_label_testing", "strong_label_evaluation"]
    lists = {f"groundtruth_{part}_set.csv": (f"labels/groundtruth_{part}_set.csv", part) for part in parts}
    if data == "desed":
        lists = {f"{name}.tsv": places for name, places in DESED.items()}
    for name, (labels, audio) in lists.items():
        put(folder / labels, (source / name).read_text())
        record(folder / audio, [("" if data == "desed" else "Y") + clip for clip in names(source / name)[:3]])


@pytest.mark.filterwarnings("ignore:.*, lines? ")  # the official files' own flaws
@pytest.mark.parametrize(("data", "classes", "papers"), [("desed", 10, 1), ("dcase2017-task4", 17, 18)])
def test_a_study_runs_on_the_papers_data(data, classes, papers, real_data, tmp_path, monkeypatch):
    lay_out(data, real_data(f"labels/{data}"), tmp_path / data)
    monkeypatch.setenv("RESCAPS_DATA", str(tmp_path))
    study = studies.STUDIES["rescaps-table-9"]
    quick = replace(TINY, labels="weak", clips=None)
    study = replace(study, seeds=2, rows=(replace(study.rows[0], variants=(quick,)),))
    monkeypatch.setitem(studies.STUDIES, "tiny", study)

    table = studies.reproduce("tiny", data=data, runs=tmp_path / "runs", workers=1)
    assert len(table.rows) == classes + 1
    assert table.rows["paper_segment_er"].count() == papers  # its classes are named as the data set's are
    assert "evaluation set" in table.our_data and "nan" not in str(table).split()
