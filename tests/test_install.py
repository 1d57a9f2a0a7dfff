"""The package as a user gets it: a wheel, installed and run away from the checkout."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import soundfile
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rescaps_lib.datasets import soundscapes
from rescaps_lib.exports import to_tsv

PROJECT = Path(__file__).parents[1]
SHIPPED = {".py", ".typed", ".css", ".html", ".js", ".json", ".csv", ".tsv", ".npz"}
NOT_INSTALLED = ["dask", "distributed", "jax", "sed_scores_eval"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return next(WheelBuilder(str(PROJECT)).build(directory=str(folder), versions=["standard"]))


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    install = ["pip", "install", "--quiet", "--no-deps", "--no-index", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return site


@pytest.fixture(scope="module")
def run(site):
    """Run a command with the installed wheel first on the path, and with no extra to import."""
    (site / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({NOT_INSTALLED}))")
    paths = {"PYTHONPATH": str(site), "PATH": str(site / "bin"), "KERAS_BACKEND": "tensorflow"}

    def run(*command):
        done = subprocess.run(
            command, env=os.environ | paths, cwd=site / "bin", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run(sys.executable, "-c", "import rescaps_lib; print(rescaps_lib.__file__)").startswith(str(site))
    return run


def test_the_wheel_holds_the_whole_library_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    library = [path for path in (PROJECT / "rescaps_lib").rglob("*") if path.suffix in SHIPPED]
    assert held == {path.relative_to(PROJECT).as_posix() for path in library}


def test_the_installed_command_detects_and_scores(run, site, tmp_path):
    scene, audio, truth = soundscapes("synthetic", "test")[0], tmp_path / "scene.wav", tmp_path / "truth.tsv"
    soundfile.write(audio, scene.samples, scene.sample_rate)
    truth.write_text(to_tsv(scene.events.assign(filename=audio.name)))
    detector = site / "rescaps_lib/stored/detectors/rescapsnet-synthetic"
    run("rescaps", "detect", audio, "--run", detector, "--scores", tmp_path / "scores")
    scores = json.loads(run("rescaps", "score", truth, tmp_path / "scores", "--json"))
    assert scores["segment_f"] > 0 and 0 <= scores["psds2"] <= 1


def test_the_installed_command_has_the_stored_results(run):
    rows = json.loads(run("rescaps", "results", "parallel-table-2", "--json"))
    assert any(row["seeds"] for row in rows)


def test_every_requirement_has_an_exact_version_that_meets_it():
    lines = (PROJECT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines]
    assert all(str(pin.specifier).startswith("==") and not pin.url and not pin.extras for pin in pins)
    versions = {pin.name: str(pin.specifier)[2:] for pin in pins if not pin.marker or pin.marker.evaluate()}
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for needed in map(Requirement, group):
            if needed.name != project["name"]:
                assert versions[canonicalize_name(needed.name)] in needed.specifier, needed
