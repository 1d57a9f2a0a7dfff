from dataclasses import replace

import numpy as np
import pytest

from rescaps_lib.datasets.mixing import street, varied
from rescaps_lib.datasets.mixing.mixer import Sources

RATE = 16_000
SCENES = [varied.scene(street.sources(), None, "train", number, empty=0.3) for number in range(40)]


def beeps(spans, noise=0.0, hertz=3000):
    seconds = np.arange(10 * RATE) / RATE
    on = np.any([(first <= seconds) & (seconds < last) for first, last in spans], axis=0)
    return on * np.sin(2 * np.pi * hertz * seconds) + np.random.default_rng(0).normal(0, noise, len(seconds))


def test_a_scene_is_the_same_each_time_and_differs_between_splits():
    again, other = (varied.scene(street.sources(), None, split, 3, empty=0.3) for split in ("train", "test"))
    assert np.array_equal(again.samples, SCENES[3].samples)
    assert not np.array_equal(other.samples, SCENES[3].samples)
    assert all(scene.samples.shape == (10 * RATE,) and np.abs(scene.samples).max() < 1 for scene in SCENES)


def test_events_may_be_absent_brief_or_last_throughout():
    rows = [row for scene in SCENES for row in scene.rows]
    lengths = [offset - onset for _, onset, offset, label in rows if label]
    assert len(lengths) < len(rows) and min(lengths) < 1 and max(lengths) > 9.9


@pytest.mark.parametrize("noise", [0, 0.01, 0.35], ids=["clean", "quiet room", "a room 6 dB below the sound"])
def test_an_event_spans_short_pauses_but_not_long_ones_nor_its_clips_own_noise(noise):
    heard = varied.sounding(beeps([(1, 2), (2.8, 3), (4.5, 5)], noise))
    assert np.flatnonzero(np.diff(heard)) / 50 == pytest.approx([1, 3, 4.5, 5], abs=0.07)


def test_a_steady_sound_is_one_event_and_silence_is_none():
    assert varied.sounding(beeps([(0, 0)], noise=1)).all()
    assert not varied.sounding(np.zeros(10 * RATE)).any()


def test_the_labels_say_when_a_class_sounds_and_other_sounds_get_none():
    high = Sources("high", ("high",), "", lambda *_: beeps([(0, 1)])[:RATE].astype(np.float32))
    low = replace(high, draw=lambda *_: beeps([(0, 1)], hertz=700)[:RATE].astype(np.float32))
    with_others = 0
    for number in range(20):
        scene = varied.scene(high, low, "train", number, empty=0.4)
        spectra = np.abs(np.fft.rfft(scene.samples.reshape(100, -1) * np.hanning(1600)))
        tone = spectra[:, 250:350].max(axis=1) / np.median(spectra[:, 250:350], axis=1).clip(1e-4)
        for _, onset, offset, label in scene.rows:
            assert not label or tone[int(onset * 10) : int(offset * 10) + 1].max() > 10
        assert (
            scene.rows[0][3] or spectra[:, 250:350].max() < 8 * np.percentile(spectra[:, 250:350], 99) + 0.01
        )
        with_others += not scene.rows[0][3] and 60 <= spectra.max(axis=0).argmax() <= 82
    assert with_others
