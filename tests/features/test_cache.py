import hashlib
import os
import shutil

import numpy as np
import pytest
import soundfile

from rescaps_lib.features import FRONT_ENDS
from rescaps_lib.features import cache as feature_cache
from rescaps_lib.features.cache import cached, file_features, on_all_cores
from rescaps_lib.support.errors import InputError

FRONT_END = FRONT_ENDS["rescapsnet"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RESCAPS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write(path, seconds=1.0, seed=0):
    samples = np.random.default_rng(seed).normal(0, 0.1, round(16_000 * seconds)).astype(np.float32)
    soundfile.write(path, samples, 16_000, "FLOAT")
    return FRONT_END.log_mel(samples).astype(np.float16)


def features(path, front_end=FRONT_END):
    return file_features([path], front_end)[0].features


def test_each_file_gives_its_features_duration_and_digest_in_order(tmp_path):
    lengths = [20, 0.05, 1.5]
    paths = [tmp_path / f"{seconds}.wav" for seconds in lengths]
    expected = list(map(write, paths, lengths))
    for _ in ("computed", "cached"):
        results = file_features(paths, FRONT_END)
        assert [result.duration for result in results] == lengths
        for result, path, log_mel in zip(results, paths, expected, strict=True):
            np.testing.assert_allclose(result.features, log_mel, rtol=1e-3, strict=True)
            assert result.digest == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_bad_file_is_named_and_stops_no_other(tmp_path):
    paths = [tmp_path / name for name in ("empty.wav", "missing.wav", "folder.wav", "good.wav")]
    paths[0].touch()
    paths[2].mkdir()
    write(paths[3])
    *errors, good = file_features(paths, FRONT_END)
    assert good.duration == 1
    for error, path in zip(errors, paths[:3], strict=True):
        assert isinstance(error, InputError)
        assert str(path) in str(error)


def test_the_same_content_under_another_name_is_not_decoded_again(tmp_path, monkeypatch):
    write(tmp_path / "a.wav")
    first = features(tmp_path / "a.wav")
    monkeypatch.delattr(feature_cache, "stream_audio")
    np.testing.assert_array_equal(features(shutil.copy(tmp_path / "a.wav", tmp_path / "b.wav")), first)


def test_other_settings_get_other_features(tmp_path):
    write(tmp_path / "a.wav")
    shapes = [features(tmp_path / "a.wav", FRONT_ENDS[name]).shape for name in ("rescapsnet", "capsnet")]
    assert shapes == [(24, 64), (50, 40)]


def test_an_untouched_file_is_not_even_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(feature_cache, "SETTLED_SECONDS", 0)
    write(tmp_path / "a.wav")
    first = features(tmp_path / "a.wav")
    monkeypatch.delattr(feature_cache, "open_audio")
    np.testing.assert_array_equal(features(tmp_path / "a.wav"), first)


@pytest.mark.parametrize("settled_seconds", [0, 2])
def test_new_content_with_the_old_size_and_date_is_noticed(tmp_path, monkeypatch, settled_seconds):
    monkeypatch.setattr(feature_cache, "SETTLED_SECONDS", settled_seconds)
    path = tmp_path / "a.wav"
    write(path)
    features(path)
    before = path.stat()
    expected = write(path, seed=1)
    while path.stat().st_ctime_ns == before.st_ctime_ns or path.stat().st_mtime_ns != before.st_mtime_ns:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    np.testing.assert_allclose(features(path), expected, rtol=1e-3)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-128], lambda b: bytes(len(b)), lambda b: b[:99] + b"??" + b[101:]]
)
def test_a_broken_entry_is_redone(tmp_path, cache, damage):
    write(tmp_path / "a.wav")
    first = features(tmp_path / "a.wav")
    entry = max(cache.glob("*/*"), key=lambda path: path.stat().st_size)
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    np.testing.assert_array_equal(features(tmp_path / "a.wav"), first)
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, cache):
    cache.write_text("a file in the folder's place")
    write(tmp_path / "a.wav")
    with pytest.warns(UserWarning, match="cannot be kept"):
        assert features(tmp_path / "a.wav").shape == (24, 64)


def test_racing_writers_leave_one_whole_entry(cache):
    content = os.urandom(2**20)
    assert all(on_all_cores(lambda _: cached(("key",), lambda: content) == content, range(16)))
    assert len(list(cache.glob("*/*"))) == 1
    assert cached(("key",), pytest.fail) == content


def test_a_cut_off_file_is_named_even_when_its_features_are_cached(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.full(32_000, 0.1), 16_000)
    path.write_bytes(path.read_bytes()[:-32_000])
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"a\.wav is cut off"):
            assert file_features([path], FRONT_ENDS["rescapsnet"])[0].duration == 1
