import dataclasses
import json
import subprocess
import sys

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.features import FRONT_ENDS, FrontEnd, as_front_end, mel_filters
from rescaps_lib.support.errors import InputError

RESCAPSNET = FRONT_ENDS["rescapsnet"]


def chirp_in_noise(rate, seconds):
    t = np.arange(round(rate * seconds)) / rate
    noise = np.random.default_rng(0).normal(0, 0.01, len(t))
    return (0.3 * np.sin(2 * np.pi * 300 * t**2) + noise).astype(np.float32)


def librosa_mels(samples, **settings):
    return librosa.feature.melspectrogram(y=samples.astype(float), **settings).T


def test_rescapsnet_is_librosas_decibels_below_the_peak():
    samples = chirp_in_noise(16_000, 10)
    samples[:20_000] = 0  # reaches the floor
    mels = librosa_mels(samples, sr=16_000, n_fft=1024, hop_length=664, n_mels=64, power=1)[:240]
    ours = RESCAPSNET.level(RESCAPSNET.log_mel(samples))
    assert (ours.shape, ours.dtype) == ((240, 64), np.float32)
    np.testing.assert_allclose(ours, librosa.amplitude_to_db(mels, ref=np.max, top_db=90), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "rate", "settings"),
    [
        (
            "capsnet",
            16_000,
            {"n_fft": 1024, "win_length": 640, "hop_length": 320, "window": "hamming", "power": 1},
        ),
        ("tut2017", 44_100, {"n_fft": 2048, "win_length": 1764, "hop_length": 882}),
    ],
)
def test_the_others_are_the_natural_log_of_librosas_mels(name, rate, settings):
    samples = chirp_in_noise(rate, 6)
    heard = librosa.util.normalize(samples) if name == "capsnet" else samples
    expected = np.log(librosa_mels(heard, sr=rate, n_mels=40, **settings))[:300]
    np.testing.assert_allclose(FRONT_ENDS[name].log_mel(samples), expected, atol=1e-3)
    assert FRONT_ENDS[name].frame_seconds == 0.02
    assert FRONT_ENDS[name].level(expected) is expected


@pytest.mark.parametrize(("rate", "n_fft", "n_mels"), [(1000, 256, 8), (8000, 511, 20), (96_000, 4096, 128)])
def test_mel_filters_are_librosas(rate, n_fft, n_mels):
    expected = librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=n_mels)
    np.testing.assert_allclose(mel_filters(rate, n_fft, n_mels), expected, atol=1e-8)


@given(
    front_end=st.sampled_from([*FRONT_ENDS.values(), FrontEnd(8000, 255, 200, 900, 10)]),
    lengths=st.lists(st.integers(0, 3000), min_size=1, max_size=8),
)
def test_any_blocks_give_the_frames_of_the_whole(front_end, lengths):
    samples = np.random.default_rng(0).standard_normal(sum(lengths), np.float32)
    whole = front_end.log_mel(samples)
    assert whole.shape == (max(1, len(samples) // front_end.hop_length), front_end.n_mels)
    streamed = np.concatenate(list(front_end.stream(np.split(samples, np.cumsum(lengths)))))
    np.testing.assert_allclose(streamed, whole, atol=1e-4)


@pytest.mark.parametrize("front_end", FRONT_ENDS.values())
def test_silence_is_the_finite_floor(front_end):
    assert np.isfinite(np.float16(front_end.floor))
    np.testing.assert_allclose(front_end.log_mel(np.zeros(5000)), front_end.floor, rtol=1e-6)


def test_silence_and_padding_are_levelled_to_the_quietest_value_not_the_loudest():
    windows = np.full((2, 240, 64), RESCAPSNET.floor, np.float16)
    windows[1, :24] = RESCAPSNET.log_mel(chirp_in_noise(16_000, 1) * 1e-3)
    silent, padded = RESCAPSNET.level(windows)
    np.testing.assert_allclose(silent, -90, atol=1e-4)
    assert (padded[24:] == -90).all()
    assert padded.max() == 0


def test_levelling_takes_the_gain_out_of_each_window():
    samples = chirp_in_noise(16_000, 1)
    loud, quiet = RESCAPSNET.level(np.stack([RESCAPSNET.log_mel(samples * gain) for gain in (1, 1e-4)]))
    np.testing.assert_allclose(quiet, loud, atol=1e-3)


@pytest.mark.parametrize("front_end", FRONT_ENDS.values())
@pytest.mark.parametrize("gain", [1e-4, 30])
def test_scaling_to_a_peak_is_dividing_the_samples_by_it(front_end, gain):
    samples = np.pad(chirp_in_noise(16_000, 1), 3000)
    plain, scaling = (dataclasses.replace(front_end, peak_scaled=scaled) for scaled in (False, True))
    expected = plain.log_mel(samples / np.abs(samples).max())
    np.testing.assert_allclose(scaling.log_mel(gain * samples), expected, atol=1e-2)


@pytest.mark.parametrize("front_end", FRONT_ENDS.values())
def test_survives_json(front_end):
    assert FrontEnd(**json.loads(json.dumps(dataclasses.asdict(front_end)))) == front_end


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_fft", 2**40),
        ("sample_rate", "16000"),
        ("n_mels", 0),
        ("hop_length", 1),
        ("window_length", 2048),
        ("window", ["hann"]),
        ("power", 3),
        ("decibels", "no"),
        ("peak_scaled", 1),
        ("smallest_mel", 0),
        ("range_below_peak", float("nan")),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        dataclasses.replace(RESCAPSNET, **{name: value})


def test_an_unknown_name_lists_the_known():
    with pytest.raises(InputError, match="rescapsnet, capsnet, tut2017"):
        as_front_end("mfcc")


def test_features_need_nothing_that_is_slow_to_import():
    code = (
        "import sys, rescaps_lib; rescaps_lib.load_dataset('synthetic', clips=1);"
        "print({'librosa', 'numba', 'scipy.signal', 'keras', 'matplotlib', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
