from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
import soundfile
import soxr

from rescaps_lib import Decoding, Detector, InputError, build_model
from rescaps_lib import detector as detector_module
from rescaps_lib.datasets import load_dataset, soundscapes
from rescaps_lib.decoding import decode
from rescaps_lib.detector.network import Network
from tests.toy import RUN_V1, toy_split

RATE = 16_000
NOISE = np.random.default_rng(0).normal(0, 0.05, 31 * RATE).astype(np.float32)
EVERYTHING = 1e-30  # a threshold that any score of the model's passes


@pytest.fixture(scope="module")
def mlp():
    """It hears only five frames at a time, so where a window ends should make no difference to it."""
    return Detector.load(RUN_V1, precision="float32")


@pytest.fixture(scope="module")
def rescapsnet():
    return Detector.rescapsnet("synthetic")


@pytest.fixture(params=["mlp", "rescapsnet"])
def detector(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def street():
    """30 s of street sounds."""
    scenes = soundscapes("synthetic", "validation")
    return np.concatenate([scenes[index].samples for index in range(3)])


def test_windows_give_the_scores_of_one_pass_over_the_whole_recording(mlp, street, monkeypatch):
    monkeypatch.setattr(detector_module, "WINDOWS_AT_ONCE", 3)
    log_mels = mlp.standardise(mlp.front_end.log_mel(street))
    whole = Network(build_model("mlp", 6, frames=len(log_mels), precision="float32"))
    whole.model.set_weights(mlp.members[0])
    (expected,), _ = whole(log_mels[None])
    scores = mlp.score_audio(street, RATE)
    assert expected.max() > 0.9 and scores.durations.tolist() == [30]
    np.testing.assert_allclose(scores.frames[0], expected, atol=0.02)


def test_an_event_across_a_windows_edge_is_neither_split_nor_lost(rescapsnet):
    scene = next(
        s for s in soundscapes("synthetic", "validation") if set(s.events["event_label"]) == {"siren"}
    )
    (onset, offset), *_ = scene.events[["onset", "offset"]].to_numpy()
    for middle in (8.3, 9.1, 9.96):  # the second window's start, the overlap's centre, the first one's end
        shift = middle - (onset + offset) / 2
        background = scene.samples[: int(onset * RATE)] if onset > 1 else scene.samples[int(offset * RATE) :]
        lead = np.resize(np.r_[background, background[::-1]], int(shift * RATE))[::-1]
        samples = np.r_[lead, scene.samples, lead]
        events = decode(rescapsnet.score_audio(samples, RATE), Decoding(0.4)).query("event_label == 'siren'")
        assert ((events["onset"] < middle - 0.7) & (events["offset"] > middle + 0.7)).sum() == 1


@pytest.mark.parametrize("seconds", [0.05, 0.4, 5.13, 9.96, 10.01, 10.3, 18.27, 30.7])
def test_events_can_reach_from_a_files_start_to_its_end_and_no_further(detector, tmp_path, seconds):
    soundfile.write(tmp_path / "a.wav", np.resize(NOISE, round(seconds * 44_100)), 44_100)
    events = replace(detector, decoding=Decoding()).detect(tmp_path / "a.wav", threshold=EVERYTHING)
    assert sorted(events["event_label"]) == sorted(detector.classes)
    assert (events["onset"] == 0).all()
    assert events["offset"].between(seconds - detector.front_end.frame_seconds - 1e-4, seconds).all()


def test_another_rate_or_stereo_gives_the_same_events(detector, street, tmp_path):
    mono, stereo = (soxr.resample(street, RATE, rate) for rate in (48_000, 44_100))
    soundfile.write(tmp_path / "mono.wav", mono, 48_000, "FLOAT")
    soundfile.write(tmp_path / "stereo.flac", np.c_[stereo, stereo], 44_100, "PCM_24")
    detector = replace(detector, decoding=replace(detector.decoding, drop_run_seconds=1))
    events, again = (detector.detect(tmp_path / name) for name in ("mono.wav", "stereo.flac"))
    assert len(events) > 2 and events["event_label"].tolist() == again["event_label"].tolist()
    np.testing.assert_allclose(events[["onset", "offset"]], again[["onset", "offset"]], atol=0.34)


def test_at_the_front_ends_own_rate_the_scores_are_nearly_the_same(detector, street):
    """Not quite: resampling dulls the top mel band, and audio at this rate is not resampled."""
    own = detector.score_audio(street, RATE)
    other = detector.score_audio(soxr.resample(street, RATE, 44_100), 44_100.0)
    assert abs(own.frames[0] - other.frames[0]).mean() < 0.02


def test_digital_silence_has_no_events_and_no_tags_at_any_threshold(detector, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((12 * 8000, 2)), 8000, "PCM_U8")
    assert detector.detect(tmp_path / "a.wav", threshold=EVERYTHING).empty
    assert detector.tags(detector.score_file(tmp_path / "a.wav")).empty


@pytest.mark.parametrize("edge_seconds", [0, 0.32, 3])
def test_silence_within_a_recording_has_no_events(detector, edge_seconds):
    detector = replace(detector, edge_seconds=edge_seconds)
    scores = detector.score_audio(np.r_[NOISE[: 3 * RATE], np.zeros(4 * RATE), NOISE[: 3 * RATE]], RATE)
    events = decode(scores, Decoding(EVERYTHING))[["onset", "offset"]].drop_duplicates()
    np.testing.assert_allclose(events, [[0, 3], [7, 10]], atol=0.4)


@pytest.mark.parametrize("seconds", [-1, 1e12, np.nan])
def test_a_senseless_reach_for_edges_is_refused(mlp, seconds):
    with pytest.raises(InputError, match="edge_seconds must be from 0 to 600"):
        replace(mlp, edge_seconds=seconds)


def test_a_class_heard_anywhere_in_a_long_recording_tags_it(mlp, street):
    quiet = np.zeros(214 * 320 * 3, np.float32)  # a whole number of hops between windows
    alone, late = (mlp.score_audio(np.r_[before, street], RATE) for before in (quiet[:0], quiet))
    assert (late.clips >= alone.clips - 0.01).all() and not mlp.tags(late).empty


def test_several_files_give_one_table(mlp, street, tmp_path):
    paths = [tmp_path / "b b.wav", tmp_path / "a.wav"]
    for path in paths:
        soundfile.write(path, street[: 10 * RATE], RATE)
    events = mlp.detect(*paths)
    assert events["filename"].tolist() == [str(path) for path in paths for _ in mlp.detect(path).index]
    assert len(events) > 0 and mlp.detect().empty


def test_a_saved_detector_is_whole(mlp, street, tmp_path):
    halved = [array / 2 for array in mlp.members[0]]
    pair = replace(
        mlp,
        network=Network(mlp.network.model, [halved]),
        classes=tuple("äb,d1f"),
        decoding=Decoding(0.3, 1, 2, 3),
    )
    pair.save(tmp_path)
    loaded = Detector.load(tmp_path, precision="float32")
    assert repr(loaded) == repr(pair)
    assert np.array_equal(loaded.score_audio(street, RATE).frames, pair.score_audio(street, RATE).frames)


@pytest.mark.parametrize(
    ("samples", "rate"),
    [
        (NOISE[:0], RATE),
        (NOISE.reshape(-1, 2), RATE),
        (NOISE * np.nan, RATE),
        ((NOISE * 2**15).astype(np.int16), RATE),
        (NOISE, 0),
        (NOISE, 44.1),
    ],
)
def test_samples_that_would_be_misread_are_refused(mlp, samples, rate):
    with pytest.raises(InputError, match="must be"):
        mlp.score_audio(samples, rate)


def test_features_of_another_front_end_are_refused(mlp):
    with pytest.raises(InputError, match="front_end=detector"):
        mlp.score_split(toy_split("test", 1))


def test_scores_that_are_not_numbers_never_pass_for_no_events(mlp):
    overflowing = Detector.load(RUN_V1)
    overflowing.network.model.set_weights([array * np.float32(1e30) for array in mlp.members[0]])
    with pytest.raises(InputError, match="not numbers"):
        overflowing.score_audio(NOISE, RATE)


def test_the_scores_and_the_saved_weights_follow_the_keras_model(tmp_path):
    detector, noise = Detector.load(RUN_V1), np.random.default_rng(0).normal(0, 0.1, 16_000)
    assert detector.score_audio(noise, 16_000).clips.std() > 0.01
    detector.network.model.set_weights([0 * array for array in detector.members[0]])
    detector.save(tmp_path)
    for changed in (detector, Detector.load(tmp_path)):
        np.testing.assert_allclose(changed.score_audio(noise, 16_000).clips, 0.5, atol=1e-5)
    with pytest.raises(FrozenInstanceError):
        detector.network.model = None


def test_features_from_another_front_end_with_as_many_bands_are_refused(mlp):
    other = replace(mlp.front_end, window="hann")
    with pytest.raises(InputError, match="another front end"):
        mlp.score_split(load_dataset("synthetic", front_end=other, clips=1).test)


def test_files_that_share_a_batch_keep_their_order_their_scores_and_their_errors(mlp, tmp_path):
    paths = [tmp_path / f"{number}.wav" for number in range(6)]
    for number, path in enumerate(paths):
        if number not in (0, 3, 5):
            soundfile.write(path, np.random.default_rng(number).normal(0, 0.1, 30_000 * number), 16_000)
    together = list(mlp.score_files(paths))
    assert [isinstance(one, InputError) for one in together] == [True, False, False, True, False, True]
    for path, scores in zip(paths, together, strict=True):
        if not isinstance(scores, InputError):
            alone = mlp.score_file(path)
            assert (scores.filenames, scores.durations) == (alone.filenames, alone.durations)
            np.testing.assert_allclose(scores.frames[0], alone.frames[0], atol=1e-5)
