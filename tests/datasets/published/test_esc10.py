import dataclasses
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile

from rescaps_lib.datasets import load_dataset, soundscapes
from rescaps_lib.datasets.published import esc10
from rescaps_lib.datasets.published.downloads import files_sha256
from rescaps_lib.support.errors import InputError


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """A clip of each class and fold, laid out as GitHub's archive is. Fold n's clips sound for n / 10 s."""
    top = tmp_path_factory.mktemp("archive")
    for k, folder in enumerate(esc10.CLASS_OF_FOLDER):
        (top / "ESC-10-553c8f1" / folder).mkdir(parents=True)
        for fold in range(1, 6):
            samples = np.pad(0.3 * np.sin(np.arange(800 * fold) * (k + 5) / 10), 1600)
            soundfile.write(top / "ESC-10-553c8f1" / folder / f"{fold}-{k}-A.ogg", samples, 8000)
    return top


@pytest.fixture
def served(stand_in, tmp_path, monkeypatch):
    """The archive, on a local server that ESC-10's table now points to."""
    shutil.make_archive(tmp_path / "served" / "esc10", "zip", stand_in)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        urls = {f"http://127.0.0.1:{server.server_port}/esc10.zip": None}
        part = dataclasses.replace(
            esc10.RECORDINGS, count=50, urls=urls, sha256=files_sha256(stand_in.rglob("*.ogg"))
        )
        monkeypatch.setattr(esc10, "RECORDINGS", part)
        monkeypatch.setenv("RESCAPS_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "served" / "esc10.zip"
        server.shutdown()


def test_the_first_load_downloads_and_each_split_has_its_own_folds(served):
    data = load_dataset("esc10", clips=15)
    for split, folds in [(data.train, {1, 2, 3}), (data.validation, {4}), (data.test, {5})]:
        assert set(((split.labels["offset"] - split.labels["onset"]) * 10).round()) == folds
    served.unlink()
    assert load_dataset("esc10", clips=15).digest == data.digest


def test_a_download_that_ends_early_is_noticed_and_the_next_try_completes_it(served):
    whole = served.read_bytes()
    served.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="damaged"):
        esc10.recordings()
    served.write_bytes(whole)
    assert sum(map(len, esc10.recordings().values())) == 50


def test_an_archive_with_a_changed_recording_is_refused(served, stand_in, tmp_path):
    changed = shutil.copytree(stand_in, tmp_path / "changed")
    next(changed.rglob("*.ogg")).write_bytes(b"OggS")
    shutil.make_archive(served.with_suffix(""), "zip", changed)
    with pytest.raises(InputError, match="as published"):
        esc10.recordings()
    assert not list((tmp_path / "data").rglob("*.ogg"))


def test_a_lost_recording_is_fetched_again_and_a_changed_one_is_noticed(served):
    (path,) = esc10.recordings()["test", "dog"]
    path.unlink()
    assert esc10.recordings()["test", "dog"] == [path]
    path.write_bytes(b"OggS")
    with pytest.raises(InputError, match="not ESC-10 as published"):
        esc10.recordings()


@pytest.fixture
def real(real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("esc10").parent))


def test_no_real_source_is_in_two_splits(real):
    groups = esc10.recordings()
    assert len(groups) == 30
    split_of_source = {}
    for (split, _), paths in groups.items():
        assert len(paths) == {"train": 24, "validation": 8, "test": 8}[split]
        assert {split_of_source.setdefault(path.name.split("-")[1], split) for path in paths} == {split}


def test_the_real_soundscapes_are_those_that_the_records_were_made_on(real):
    clip = soundscapes("esc10", "test")[0]
    assert [row[1:] for row in clip.rows] == [(1.093, 6.093, "clock_tick"), (7.597, 9.477, "rooster")]
    assert clip.samples[[0, 40_000, 128_000]] == pytest.approx([0.001953, -0.003068, 0.034658], abs=1e-5)
