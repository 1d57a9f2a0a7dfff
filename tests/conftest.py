import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = os.environ.get("RESCAPS_DATA")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the user's cache, or finds real data without asking for it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESCAPS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("RESCAPS_DATA", raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """``real_data("esc10")`` is that folder under RESCAPS_DATA. The test is skipped where it is absent."""

    def find(name):
        if not REAL_DATA or not (Path(REAL_DATA) / name).exists():
            pytest.skip(f"needs {name} in the folder that RESCAPS_DATA names")
        return Path(REAL_DATA).resolve() / name

    return find


@pytest.fixture(params=["as for a CPU", "as for a GPU"])
def either_path(request, monkeypatch):
    """A GPU's path, with its examples as tensors, many steps a call and XLA, also runs on a CPU."""
    if request.param == "as for a GPU":
        for module in ("training.steps", "detector.network", "layers.fast_paths"):
            monkeypatch.setattr(f"rescaps_lib.{module}.gpus", lambda: ("a card",))
