import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from rescaps_lib import InputError, studies
from rescaps_lib.cli import app
from rescaps_lib.studies.finding import OUTDATED, SHIPPED


@pytest.fixture
def rescaps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False).stdout


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def test_json_is_a_list_of_rows(rescaps):
    rows = json.loads(rescaps("results", "parallel-table-2", "--json"), parse_constant=refuse)
    mlp = next(row for row in rows if row["system"] == "MLP")
    assert isinstance(mlp["seeds"], int) and mlp["seeds"] >= 3
    for metric in ("tagging_f", "segment_f", "segment_er", "segment_macro_f", "event_f", "event_macro_f"):
        assert 0 <= mlp[metric] <= 1
    assert (mlp["data"], mlp["paper_segment_er"], mlp["own_runs"]) == ("tut2017", 0.9358, 0)


def test_the_scorecard_prints_each_verdict_and_the_rule(rescaps):
    rows = json.loads(rescaps("results", "scorecard", "--json"), parse_constant=refuse)
    lines = rescaps("results", "scorecard").splitlines()
    for row in rows:
        assert row["verdict"] in next(line for line in lines if line.startswith(row["claim"]))
    assert max(map(len, lines)) <= 80
    assert "Student's t over seeds" in " ".join(lines)


def test_reproducing_what_is_done_prints_its_table_and_writes_nothing(rescaps, tmp_path):
    assert rescaps("reproduce", "precision") == rescaps("results", "precision")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("results table-1", "no study called 'table-1'"),
        ("reproduce parallel-table-2 --data desed", "runs on tut2017"),
        ("results rescaps-table-7 --data desed", "desed/.* is missing.*rescaps reproduce"),
        ("results overlap --budget long", "no budget called 'long'"),
        ("results scorecard --data desed", "leave out --data"),
    ],
)
def test_bad_requests_are_explained(rescaps, words, message):
    with pytest.raises(InputError, match=message):
        rescaps(*words.split())


def test_results_import_no_keras(tmp_path):
    script = """
import sys
from rescaps_lib.cli import app
app(["results", "rescaps-table-5"], standalone_mode=False)
assert not {"keras", "tensorflow", "jax"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "With CRAM" in done.stdout


def test_reproducing_all_asks_once_for_each_run_that_is_owed(rescaps, monkeypatch):
    asked = []
    monkeypatch.setattr(studies, "run_jobs", lambda jobs, *_, **__: asked.extend(job.folder for job in jobs))
    monkeypatch.setattr("rescaps_lib.cli.studies.results", lambda study, *_: print(study))
    assert rescaps("reproduce", "all") == "scorecard\n"
    outdated, sound = (
        {one.relative_to(root).as_posix() for one in root.glob("*/*/*")} for root in (OUTDATED, SHIPPED)
    )
    assert sorted(asked) == sorted(outdated - sound)
