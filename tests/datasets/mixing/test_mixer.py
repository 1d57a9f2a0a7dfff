import numpy as np
import pytest
import scipy.signal

from rescaps_lib.datasets.mixing import mixer
from rescaps_lib.datasets.mixing.mixer import Placement, Soundscape, Sources, brown_noise, scene, trim

RATE = 16_000
PITCH = {"a": 1000, "b": 2000, "c": 3000, "d": 4000, "e": 5000}


def tone(hertz, seconds):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE).astype(np.float32)


TONES = Sources(
    "tones", tuple(PITCH), "", lambda split, label, rng: trim(tone(PITCH[label], rng.uniform(0.3, 5)))
)


def test_trimming_keeps_what_is_within_30_db_of_the_peak():
    steps = [(-99, 0.5), (-31, 0.2), (-29, 0.1), (0, 0.4), (-99, 0.3), (-29, 0.2), (-31, 1)]
    samples = np.concatenate([tone(1000, seconds) * 10 ** (decibels / 20) for decibels, seconds in steps])
    sound = trim(samples + 0.1)  # a microphone's offset
    assert len(sound) == RATE
    assert np.sqrt(np.mean(sound**2)) == pytest.approx(1, abs=1e-3)
    assert np.corrcoef(sound, samples[11_200:27_200])[0, 1] > 0.9999


def test_brown_noise_falls_6_db_an_octave_and_has_no_inaudible_drift():
    noise = brown_noise(160_000, np.random.default_rng(0))
    hertz, power = scipy.signal.welch(noise, RATE, nperseg=8192, detrend=False)
    audible = (hertz > 30) & (hertz < 7900)
    assert np.polyfit(np.log2(hertz[audible]), 10 * np.log10(power[audible]), 1)[0] == pytest.approx(
        -6, abs=0.1
    )
    assert power[hertz < 15].sum() < 1e-3 * power.sum()
    assert np.mean(noise**2) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("number", range(8))
def test_the_audio_holds_each_event_at_its_labelled_time_and_level(number):
    clip = mixer.overlap_scene(TONES, 1, number)
    noise = Soundscape("", (), clip.noise_seed).samples
    event = clip.samples - noise
    sounding = np.flatnonzero(np.abs(event) > 1e-6)
    (row,) = clip.events.itertuples()
    assert sounding[[0, -1]] / RATE == pytest.approx([row.onset, row.offset], abs=0.0005)
    assert np.abs(np.fft.rfft(event)).argmax() / 10 == pytest.approx(PITCH[row.event_label], abs=1)
    decibels = 10 * np.log10(np.mean(event[sounding[0] : sounding[-1]] ** 2) / np.mean(noise**2))
    assert decibels == pytest.approx(clip.placements[0].decibels, abs=0.02)


def test_scenes_cover_the_stated_ranges():
    clips = [scene(TONES, "train", number) for number in range(200)]
    assert {len(clip.rows) for clip in clips} == {1, 2, 3}
    decibels = [event.decibels for clip in clips for event in clip.placements]
    assert 0 <= min(decibels) < 1 and 19 < max(decibels) <= 20
    times = np.array([row[1:3] for clip in clips for row in clip.rows])
    assert 0 <= times.min() < 0.2 and 9.8 < times.max() <= 10
    np.testing.assert_array_equal(times, times.round(3))


def test_a_sharp_sound_turns_the_whole_scene_down_and_is_not_clipped():
    click = np.zeros(RATE, np.float32)
    click[8000] = np.sqrt(RATE)
    samples = Soundscape("", (Placement("click", click, 0, 20.0),), 0).samples
    assert samples.dtype == np.float32
    assert np.abs(samples).max() <= 1
    assert samples[8000] / samples[RATE:].std() == pytest.approx(10 * np.sqrt(RATE), rel=0.05)


def test_splits_share_no_noise():
    assert (
        len({scene(TONES, split, number).noise_seed for split in mixer.SPLITS for number in range(20)}) == 60
    )
