import numpy as np
import pytest

from rescaps_lib.datasets.mixing import simple
from rescaps_lib.datasets.mixing.mixer import Sources

RATE = 16_000
TONE = np.sin(np.arange(4 * RATE, dtype=np.float32) * 2 * np.pi * 1000 / RATE)


def test_a_clip_is_played_whole_and_at_its_own_speed():
    tones = Sources("tones", ("tone",), "", lambda *_: TONE)
    silence = Sources("silence", ("",), "", lambda *_: 0 * TONE)
    for number in range(8):
        scene = simple.scene(tones, silence, "train", number, empty=0)
        assert all(offset - onset >= 3.98 for _, onset, offset, _ in scene.rows)
        assert np.abs(np.fft.rfft(scene.samples))[9_000:11_000].argmax() == pytest.approx(1_000, abs=3)


def test_a_click_does_not_make_a_hum_the_room_but_a_short_sound_does():
    hum, short = np.pad(TONE, 3 * RATE), np.pad(0.01 * TONE, 3 * RATE)
    hum[4 * RATE + 160] += 1
    short[4 * RATE : 4 * RATE + 1600] += np.random.default_rng(0).normal(0, 0.05, 1600)
    for track, span in ((hum, [3, 7]), (short, [4, 4.1])):
        assert np.flatnonzero(np.diff(simple.event_steps(track))) / 50 == pytest.approx(span, abs=0.07)


def test_a_made_up_place_never_holds_a_sound_at_its_own_pitch():
    rng = np.random.default_rng(0)
    for _ in range(10):
        power = np.abs(np.fft.rfft(simple.made_strange(TONE, RATE, rng))) ** 2
        assert power[8_000:13_000].sum() < 0.01 * power.sum()


@pytest.mark.parametrize("rate", [8_000, 16_000, 48_000])
def test_backgrounds_are_ten_seconds_of_sound_at_any_rate(rate):
    rng = np.random.default_rng(0)
    for _ in range(6):
        for samples in (simple.hiss(rate, rng), simple.made_up_place([TONE, 0 * TONE], rate, rng)):
            assert (samples.shape, samples.dtype) == ((10 * rate,), np.float32)
            assert 0.1 < samples.std() < 3


def test_a_tune_is_made_of_harmonics():
    rng = np.random.default_rng(0)
    for _ in range(10):
        pieces = simple.tune(RATE, rng).reshape(-1, 1000) * np.hanning(1000)
        power = np.abs(np.fft.rfft(pieces)) ** 2
        assert np.sort(power)[:, -100:].sum() > 0.9 * power.sum()  # a fifth of white noise's bins hold half
