import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = os.environ.get("RESCAPS_DATA")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "real_data", "real_whisper"} & set(item.fixturenames) or "test_pages" in item.nodeid:
            item.add_marker("needs_more")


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


@pytest.fixture
def tiny_whisper(monkeypatch):
    """Whisper's layers with random weights, and narrow feed-forward layers, in place of the download."""
    from tests.features.test_whisper import random_network

    monkeypatch.setattr("rescaps_lib.features.whisper.pretrained", random_network)


@pytest.fixture(scope="session")
def real_whisper(real_data):
    """Whisper's own weights. They are 290 MB, so only a run of the tests with real data downloads them."""
    from rescaps_lib import InputError
    from rescaps_lib.features.whisper import weights_file

    real_data("esc10")
    try:
        return weights_file()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture(params=["as for a CPU", "as for a GPU"])
def xla(request, monkeypatch):
    """Whether ``compile`` and the gradient tests use XLA, as on a GPU. That also takes a GPU's paths."""
    is_on = request.param == "as for a GPU"
    if is_on:
        monkeypatch.setattr("rescaps_lib.layers.fast.compiling.gpus", lambda: ("a card",))
        monkeypatch.setattr("keras.Model._resolve_auto_jit_compile", lambda _: True)
        monkeypatch.setattr("tests.gradients.USE_XLA", True)
    return is_on
