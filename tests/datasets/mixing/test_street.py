import numpy as np
import pytest
import scipy.signal

from rescaps_lib.datasets.mixing import street


def examples(label):
    return [street.sound("test", label, number) for number in range(8)]


def spectrum(sound):
    return scipy.signal.welch(sound, 16_000, nperseg=1024)


def loudness(sound):
    return sound.reshape(-1, 320).std(axis=1)  # 50 values a second


def pitch_range(sound):
    hertz, _, power = scipy.signal.spectrogram(sound, 16_000, nperseg=1024)
    loud = power[:, power.sum(0) > 0.2 * power.sum(0).max()]
    low, high = np.percentile(hertz[(loud > 0.05 * loud.max(0)).argmax(0)], [10, 90])  # the fundamental
    return high / low


@pytest.mark.parametrize("label", street.SOUNDS)
def test_every_sound_fits_a_scene_and_is_in_one_split_only(label):
    sounds = [street.sound(split, label, number) for split in street.SOUNDS_PER_CLASS for number in range(6)]
    assert all(0.2 < len(sound) / 16_000 < 5.5 and abs(sound.std() - 1) < 1e-3 for sound in sounds)
    assert len({sound[:1000].tobytes() for sound in sounds}) == len(sounds)


def test_sirens_change_pitch_and_beeps_do_not():
    assert min(map(pitch_range, examples("siren"))) > 1.15
    assert max(map(pitch_range, examples("reversing_beep"))) < 1.05


@pytest.mark.parametrize(
    ("label", "slowest", "fastest"), [("reversing_beep", 0.7, 2.3), ("footsteps", 1.2, 3.4)]
)
def test_beeps_and_footsteps_repeat(label, slowest, fastest):
    for level in map(loudness, examples(label)):
        bursts, _ = scipy.signal.find_peaks(np.r_[0, level, 0], prominence=0.3 * level.max(), distance=12)
        assert slowest < 50 / np.median(np.diff(bursts)) < fastest


def test_engines_swell_and_fade():
    for level in map(loudness, examples("passing_engine")):
        start, middle, end = (third.mean() for third in np.array_split(level, 3))
        assert middle > 1.2 * max(start, end)


def test_brakes_are_high_and_engines_low():
    def strongest(label):
        return [hertz[power.argmax()] for hertz, power in map(spectrum, examples(label))]

    assert min(strongest("brakes")) > 1100
    assert max(strongest("passing_engine")) < 400


def test_horns_are_rich_in_harmonics():
    for _, power in map(spectrum, examples("horn")):
        assert len(scipy.signal.find_peaks(power, height=power.max() / 1000)[0]) >= 5
