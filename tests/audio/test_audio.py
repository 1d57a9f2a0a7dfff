import os
import shutil
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib import audio
from rescaps_lib.audio import read_audio, resample, stream_audio
from rescaps_lib.support.errors import InputError

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def tones(rate, seconds=2.0):
    """Known at every rate, and with no period that could hide a shift."""
    t = np.arange(round(rate * seconds)) / rate
    return 0.3 * np.sin(2 * np.pi * (300 + 40 * t) * t) + 0.2 * np.sin(2 * np.pi * 1234 * t)


def write(path, rate=44_100, seconds=2.0, **options):
    soundfile.write(path, tones(rate, seconds), rate, **options)
    return path


def convert(source, name, *options):
    target = source.with_name(name)
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options, f"file:{target}"], check=True)
    return target


def assert_tones(samples, tolerance, seconds=2.0):
    expected = tones(16_000, seconds)
    assert samples.dtype == np.float32
    assert np.std((samples[: len(expected)] - expected)[100:-100]) < tolerance


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_audio(path, 16_000)
    assert str(path) in str(caught.value)
    return str(caught.value).replace(str(path), "")


def state_size(path, size):
    content = bytearray(path.read_bytes())
    at = content.index(b"data") + 4
    content[4:8] = content[at : at + 4] = struct.pack("<I", size)
    path.write_bytes(content)


@pytest.fixture
def hide_ffmpeg(monkeypatch):
    return lambda: monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("8 bit.wav", {"subtype": "PCM_U8"}, 5e-3),
        ("16 bit.WAV", {"subtype": "PCM_16"}, 1e-4),
        ("24 bit.wav", {"subtype": "PCM_24"}, 1e-4),
        ("float.wav", {"subtype": "FLOAT"}, 1e-4),
        ("really flac.wav", {"format": "FLAC"}, 1e-4),
        ("a.rf64", {}, 1e-4),
        ("a.aiff", {}, 1e-4),
        ("straße, 1.flac", {}, 1e-4),
        ("a.ogg", {}, 0.02),
        ("a.Mp3", {}, 0.02),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, monkeypatch, hide_ffmpeg, name, options, tolerance):
    hide_ffmpeg()
    monkeypatch.setattr(audio, "BLOCK_SAMPLES", 5000)
    samples = read_audio(write(tmp_path / name, **options), 16_000)
    assert len(samples) == 32_000
    assert_tones(samples, tolerance)


@pytest.mark.parametrize(
    ("rate", "channels"), [(8000, 1), (16_000, 2), (22_050, 3), (48_000, 6), (384_000, 2)]
)
def test_any_rate_and_channels_give_the_mean_sound(tmp_path, rate, channels):
    gains = np.arange(1, channels + 1) / np.arange(1, channels + 1).mean()
    soundfile.write(tmp_path / "a.wav", tones(rate)[:, None] * gains, rate)
    assert_tones(read_audio(tmp_path / "a.wav", 16_000), 1e-4)


def test_reading_an_mp3_in_blocks_adds_no_glitches(tmp_path, monkeypatch):
    path = write(tmp_path / "a.mp3")
    monkeypatch.setattr(audio, "BLOCK_SAMPLES", 3000)
    np.testing.assert_allclose(read_audio(path, 44_100), soundfile.read(path)[0], atol=1e-6)


@given(
    rate=st.sampled_from([8000, 11_025, 44_100]),
    lengths=st.lists(st.integers(1, 4000), min_size=1, max_size=5),
)
def test_resampling_blocks_equals_resampling_the_whole_and_never_lengthens_it(rate, lengths):
    samples = np.random.default_rng(0).standard_normal(sum(lengths), np.float32)
    streamed = np.concatenate(list(resample(np.split(samples, np.cumsum(lengths)), rate, 16_000)))
    assert len(streamed) == len(samples) * 16_000 // rate
    np.testing.assert_allclose(streamed, soxr.resample(samples, rate, 16_000)[: len(streamed)], atol=1e-5)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(minutes):
        soundfile.write(tmp_path / "a.wav", np.zeros(minutes * 60 * 22_050, np.int16), 22_050)
        tracemalloc.start()
        assert sum(map(len, stream_audio(tmp_path / "a.wav", 16_000))) == minutes * 60 * 16_000
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10) < 1.2 * peak(1)


@pytest.mark.parametrize("suffix", ["wav", "rf64", "w64", "aiff", "flac", "ogg", "mp3"])
@pytest.mark.parametrize("kept", [0.002, 0.3, 0.6, 0.9])
def test_a_cut_off_file_is_named(tmp_path, suffix, kept):
    path = write(tmp_path / f"a.{suffix}")
    os.truncate(path, int(path.stat().st_size * kept))
    assert "cut off" in refusal(path)


def test_an_ogg_cut_between_pages_is_named(tmp_path):
    path = write(tmp_path / "a.ogg", seconds=10)
    os.truncate(path, path.read_bytes().rindex(b"OggS"))
    assert "cut off" in refusal(path)


def test_long_tags_do_not_hide_a_cut(tmp_path):
    path = tmp_path / "a.wav"
    with soundfile.SoundFile(path, "w", 16_000, 1) as sound:
        sound.title = sound.comment = sound.artist = "x" * 900
        sound.write(tones(16_000))
    assert_tones(read_audio(path, 16_000), 1e-4)
    os.truncate(path, 40_000)
    assert "cut off" in refusal(path)


@pytest.mark.parametrize("suffix", ["flac", "ogg"])
def test_a_hole_in_the_middle_is_named(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", seconds=10)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(500))
    assert "damaged" in refusal(path)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3"])
def test_a_tag_after_the_audio_is_no_fault(tmp_path, hide_ffmpeg, suffix):
    hide_ffmpeg()
    path = write(tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    assert len(read_audio(path, 16_000)) == 32_000


@pytest.mark.parametrize("size", [2**32 - 1, 2**31, 2**31 - 4096])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    state_size(path := write(tmp_path / "a.wav"), size)
    assert_tones(read_audio(path, 16_000), 1e-4)


@pytest.mark.parametrize("size", [2**32 - 1, 600])
def test_a_wav_past_4_gb_is_read_past_the_size_it_states(tmp_path, size):
    state_size(path := write(tmp_path / "a.wav", subtype="PCM_24"), size)
    os.truncate(path, 9 * 3600 * 44_100 * 3 + 2**24)  # sparse: it takes no room
    assert_tones(next(stream_audio(path, 16_000)), 1e-4)
    os.truncate(path, 11 * 3600 * 44_100 * 3)
    assert "10 hours" in refusal(path)
    path.unlink()


def test_files_with_no_audio_are_named(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "page.mp3").write_text("<html>404</html>" * 99)
    state_size(write(tmp_path / "unfinished.wav"), 0)
    assert "is empty" in refusal(tmp_path / "empty.wav")
    assert "is not WAV" in refusal(tmp_path / "page.mp3")
    assert "holds no audio" in refusal(write(tmp_path / "header.wav", seconds=0))
    assert "never finished" in refusal(tmp_path / "unfinished.wav")
    assert "does not exist" in refusal(tmp_path / "missing.wav")
    assert "is not a file" in refusal(tmp_path)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e30])
def test_samples_that_are_no_sound_are_named(tmp_path, value):
    soundfile.write(tmp_path / "a.wav", np.r_[tones(8000), value], 8000, "FLOAT")
    assert "NaN" in refusal(tmp_path / "a.wav")


def test_limits(tmp_path):
    path = tmp_path / "a.wav"
    assert len(read_audio(write(path, 22_050, seconds=0.05), 16_000)) == 799
    assert "50 ms" in refusal(write(path, seconds=0.04))
    assert "10 Hz" in refusal(write(path, 10))
    soundfile.write(path, np.zeros(10 * 3600 * 100, np.int16), 100)
    assert len(read_audio(path, 100)) == 3_600_000
    soundfile.write(path, np.zeros(10 * 3600 * 100 + 200, np.int16), 100)
    with pytest.raises(InputError, match="10 hours"):
        next(stream_audio(path, 16_000))


@needs_ffmpeg
@pytest.mark.parametrize("name", ["voice memo.M4A", "-y.m4a", "pipe:0.m4a", "$HOME; 100%d.m4a"])
def test_an_m4a_is_read_whatever_its_name(tmp_path, monkeypatch, name):
    convert(write(tmp_path / "a.wav"), "a.m4a").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert_tones(read_audio(name, 16_000), 0.02)


@needs_ffmpeg
def test_without_ffmpeg_an_m4a_says_how_to_convert_it(tmp_path, hide_ffmpeg):
    path = convert(write(tmp_path / "a.wav"), "a.m4a")
    hide_ffmpeg()
    assert "ffmpeg -i INPUT OUTPUT.wav" in refusal(path)


@needs_ffmpeg
@pytest.mark.parametrize("options", [(), ("-movflags", "+faststart")])
def test_a_cut_off_m4a_is_named(tmp_path, options):
    path = convert(write(tmp_path / "a.wav"), "a.m4a", *options)
    os.truncate(path, path.stat().st_size // 2)
    assert "cut off" in refusal(path)


@needs_ffmpeg
def test_an_m4a_cut_between_packets_is_named(tmp_path):
    path = convert(write(tmp_path / "a.wav"), "a.m4a", "-movflags", "+faststart")
    starts = subprocess.check_output(["ffprobe", "-show_entries", "packet=pos", "-of", "csv=p=0", path])
    os.truncate(path, int(starts.split()[40]))
    assert "cut off" in refusal(path)


@needs_ffmpeg
def test_a_long_m4a_is_refused_before_it_is_decoded(tmp_path, monkeypatch):
    path = convert(write(tmp_path / "a.wav", 8000, seconds=40), "a.m4a", "-c:a", "alac")
    monkeypatch.setattr(audio, "LONGEST_HOURS", 30 / 3600)
    with pytest.raises(InputError, match="longer than the limit"):
        next(stream_audio(path, 16_000))


@needs_ffmpeg
def test_a_playlist_opens_no_other_file(tmp_path):
    write(tmp_path / "a.wav")
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.wav\n")
    assert "is not WAV" in refusal(tmp_path / "list.m4a")


@needs_ffmpeg
def test_an_mp3_with_a_picture_and_no_frame_count_is_not_called_cut_off(tmp_path, hide_ffmpeg):
    path = convert(write(tmp_path / "a.wav"), "a.mp3", "-write_xing", "0", "-id3v2_version", "0")
    path.write_bytes(b"ID3\3\0\0\0\1\0\0" + bytes(2**14) + path.read_bytes())
    hide_ffmpeg()
    assert len(read_audio(path, 16_000)) == pytest.approx(32_000, abs=1000)


@needs_ffmpeg
def test_an_mp3_whose_length_is_guessed_short_is_read_to_its_end(tmp_path, hide_ffmpeg):
    samples = tones(44_100, 10)
    samples[:4000] = np.random.default_rng(0).normal(0, 0.2, 4000)  # the guess goes by the first frame's size
    soundfile.write(tmp_path / "a.wav", samples, 44_100)
    path = convert(tmp_path / "a.wav", "a.mp3", "-q:a", "4", "-write_xing", "0")
    assert soundfile.info(path).duration < 5
    whole = soundfile.read(convert(path, "whole.wav"))[0]
    np.testing.assert_allclose(read_audio(path, 44_100), whole, atol=1e-4)
    hide_ffmpeg()
    assert "longer than its header says" in refusal(path)


@needs_ffmpeg
@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
def test_files_joined_end_to_end_are_read_to_the_end(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(b"".join(write(path, seconds=5).read_bytes() for _ in range(2)))
    assert len(read_audio(path, 16_000)) / 16_000 == pytest.approx(10, abs=0.15)
