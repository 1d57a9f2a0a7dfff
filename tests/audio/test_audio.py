import os
import struct
import tracemalloc
from itertools import islice

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from rescaps_lib.audio import decoder, read_audio, resample, share_above, stream_audio
from rescaps_lib.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def tones(rate, seconds=2.0):
    """Known at every rate, and with no period that could hide a shift."""
    t = np.arange(round(rate * seconds)) / rate
    return 0.3 * np.sin(2 * np.pi * (300 + 40 * t) * t) + 0.2 * np.sin(2 * np.pi * 1234 * t)


def write(path, rate=44_100, seconds=2.0, **options):
    soundfile.write(path, tones(rate, seconds), rate, **options)
    return path


def encode(path, codec, samples=None, rate=44_100, quality=None, **options):
    """Write what libsndfile cannot. ``options`` are the container's."""
    samples = tones(rate) if samples is None else samples
    with av.open(f"file:{path}", "w", options=options) as container:
        settings = {"flags": "+qscale", "global_quality": str(118 * quality)} if quality else {}
        stream = container.add_stream(codec, rate, settings | {"b": "96000"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def read_damaged(path):
    with pytest.warns(UserWarning, match=f"{path.name} is cut off or damaged, so sound may be missing"):
        return read_audio(path, 16_000)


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
def test_every_format_gives_the_same_sound(tmp_path, monkeypatch, name, options, tolerance):
    monkeypatch.setattr(decoder, "BLOCK_SAMPLES", 5000)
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
    monkeypatch.setattr(decoder, "BLOCK_SAMPLES", 3000)
    np.testing.assert_allclose(read_audio(path, 44_100), soundfile.read(path)[0], atol=1e-5)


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


@pytest.mark.parametrize("suffix", ["wav", "rf64", "w64", "aiff", "au", "caf", "flac", "ogg", "mp3"])
@pytest.mark.parametrize("kept", [0.4, 0.6, 0.9])
def test_a_cut_off_file_gives_what_it_holds_and_is_named(tmp_path, suffix, kept):
    path = write(tmp_path / f"a.{suffix}", seconds=10)
    os.truncate(path, int(path.stat().st_size * kept))
    samples = read_damaged(path)
    assert kept - 0.3 < len(samples) / 160_000 < kept + 0.1
    assert_tones(samples, 0.02, seconds=1)


@pytest.mark.parametrize("suffix", ["wav", "rf64", "w64", "aiff", "flac", "ogg", "mp3"])
def test_a_file_cut_off_in_its_header_is_refused(tmp_path, suffix):
    os.truncate(path := write(tmp_path / f"a.{suffix}"), 30)
    assert "cut off" in refusal(path)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_an_ogg_cut_between_pages_is_named(tmp_path, subtype):
    path = write(tmp_path / "a.ogg", 48_000, seconds=10, subtype=subtype)
    os.truncate(path, path.read_bytes().rindex(b"OggS"))
    assert_tones(read_damaged(path), 0.02, seconds=5)


@pytest.mark.filterwarnings("error")
def test_a_caf_that_leaves_its_size_open_is_whole(tmp_path):
    content = (path := write(tmp_path / "a.caf")).read_bytes()
    size_at = content.index(b"data") + 4
    path.write_bytes(content[:size_at] + b"\xff" * 8 + content[size_at + 8 :])
    assert_tones(read_audio(path, 16_000), 0.02)


def test_long_tags_do_not_hide_a_cut(tmp_path):
    path = tmp_path / "a.wav"
    with soundfile.SoundFile(path, "w", 16_000, 1) as sound:
        sound.title = sound.comment = sound.artist = "x" * 900
        sound.write(tones(16_000))
    assert_tones(read_audio(path, 16_000), 1e-4)
    os.truncate(path, 40_000)
    assert_tones(read_damaged(path), 1e-4, seconds=1)


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3"])
def test_a_hole_in_the_middle_is_named_and_passed(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", seconds=20)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(1500))
    assert len(read_damaged(path)) > 14 * 16_000


@pytest.mark.parametrize(
    ("suffix", "tag"),
    [
        *((suffix, b"TAG" + bytes(125)) for suffix in ("wav", "flac", "ogg", "mp3")),
        ("wav", b"iXML" + struct.pack("<I", 9001) + b"x" * 9001 + b"\0cue \4\0\0\0abcd"),
        ("wav", b"ID3\3\0" + b"picture" * 999),
        ("aiff", b"APPL" + struct.pack(">I", 9000) + b"x" * 9000),
    ],
    ids=lambda value: value[:4],
)
def test_a_tag_after_the_audio_is_neither_a_fault_nor_a_sound(tmp_path, suffix, tag):
    whole = read_audio(path := write(tmp_path / f"a.{suffix}"), 16_000)
    path.write_bytes(path.read_bytes() + tag)
    np.testing.assert_array_equal(read_audio(path, 16_000), whole)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "IMA_ADPCM"])
@pytest.mark.parametrize("size", [0, 20_001])
def test_a_wav_is_read_past_the_size_that_it_states(tmp_path, subtype, size):
    soundfile.write(path := tmp_path / "a.wav", np.c_[tones(44_100), tones(44_100)], 44_100, subtype)
    whole = read_audio(path, 16_000)
    state_size(path, size)
    np.testing.assert_allclose(read_audio(path, 16_000), whole, atol=1e-4)


@pytest.mark.parametrize("suffix", ["aiff", "rf64", "w64"])
def test_other_uncompressed_files_are_read_past_it_too(tmp_path, suffix):
    short, whole = (write(tmp_path / f"{n}.{suffix}", seconds=n).read_bytes() for n in (1, 2))
    (path := tmp_path / f"a.{suffix}").write_bytes(short + whole[len(short) :])
    assert_tones(read_audio(path, 16_000), 1e-4)


@pytest.mark.parametrize("stated", [0, 1000, 21 * 4096, 200_000, 2**32 - 1])
def test_a_flac_is_read_whatever_length_it_states(tmp_path, stated):
    content = bytearray((path := write(tmp_path / "a.flac")).read_bytes())
    content[22:26] = struct.pack(">I", stated)
    path.write_bytes(content)
    samples = read_damaged(path) if stated > 88_200 else read_audio(path, 16_000)
    assert len(samples) == 32_000
    assert_tones(samples, 1e-4)


@pytest.mark.parametrize("size", [2**32 - 1, 2**31, 2**31 - 4096])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    state_size(path := write(tmp_path / "a.wav"), size)
    assert_tones(read_audio(path, 16_000), 1e-4)


@pytest.mark.parametrize("size", [2**32 - 1, 600])
def test_a_wav_past_4_gb_is_read_past_the_size_it_states(tmp_path, size):
    state_size(path := write(tmp_path / "a.wav", subtype="PCM_24"), size)
    os.truncate(path, 9 * 3600 * 44_100 * 3 + 2**24)  # sparse: it takes no room
    assert_tones(np.concatenate(list(islice(stream_audio(path, 16_000), 2))), 1e-4)
    os.truncate(path, 11 * 3600 * 44_100 * 3)
    assert "10 hours" in refusal(path)
    path.unlink()


def test_files_with_no_audio_are_named(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "page.mp3").write_text("<html>404</html>" * 99)
    assert "is empty" in refusal(tmp_path / "empty.wav")
    assert "is not audio" in refusal(tmp_path / "page.mp3")
    assert "holds no audio" in refusal(write(tmp_path / "header.wav", seconds=0))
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


@pytest.mark.parametrize("name", ["voice memo.M4A", "-y.m4a", "pipe:0.m4a", "$HOME; 100%d.m4a"])
def test_an_m4a_is_read_whatever_its_name(tmp_path, monkeypatch, name):
    encode(tmp_path / "a.m4a", "aac").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert_tones(read_audio(name, 16_000), 0.02)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.aac", "aac"),
        ("a.m4a", "alac"),
        ("a.webm", "libopus"),
        ("a.wma", "wmav2"),
        ("a.caf", "pcm_s8"),
        ("a.wv", "wavpack"),
        ("a.oga", "flac"),
        ("a.mts", "ac3"),
    ],
)
def test_what_phones_and_browsers_record(tmp_path, name, codec):
    samples = read_audio(encode(tmp_path / name, codec, rate=48_000), 16_000)
    assert len(samples) == pytest.approx(32_000, abs=1000)
    assert (samples.mean(), samples.std()) == pytest.approx((0, tones(16_000).std()), abs=0.01)


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    content = (path := encode(tmp_path / "a.m4a", "alac")).read_bytes()
    assert b"Lavf" in content  # the name of the program that wrote it
    path.write_bytes(content.replace(b"Lavf", "Müll".encode("latin-1")))
    assert_tones(read_audio(path, 16_000), 1e-3)


def test_a_cut_off_m4a_plays_only_if_its_index_comes_first(tmp_path):
    os.truncate(path := encode(tmp_path / "a.m4a", "aac"), path.stat().st_size // 2)
    assert "cut off" in refusal(path)
    with av.open(encode(path, "aac", movflags="+faststart")) as container:
        starts = [packet.pos for packet in container.demux()]
    for size in (starts[60] + 9, starts[60]):
        os.truncate(path, size)
        assert_tones(read_damaged(path), 0.02, seconds=1)


def test_a_long_m4a_is_refused_before_it_is_decoded(tmp_path, monkeypatch):
    path = encode(tmp_path / "a.m4a", "alac", tones(8000, 40), 8000)
    monkeypatch.setattr(decoder, "LONGEST_HOURS", 30 / 3600)
    with pytest.raises(InputError, match="longer than the limit"):
        next(stream_audio(path, 16_000))


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.wav")
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.wav\n")
    assert "is not audio" in refusal(tmp_path / "list.m4a")


@pytest.mark.parametrize("start", [0, 0.2])
def test_an_mp3_with_a_picture_and_no_frame_count_is_read_to_its_end(tmp_path, start):
    rng = np.random.default_rng(0)  # its length is guessed from the size of its first frames
    samples = np.r_[rng.normal(0, start, 88_200), rng.normal(0, 0.2 - start, 352_800)]
    path = encode(tmp_path / "a.mp3", "libmp3lame", samples, quality=4, write_xing="0", id3v2_version="0")
    path.write_bytes(b"ID3\3\0\0\0\1\0\0" + bytes(2**14) + path.read_bytes())
    assert len(read_audio(path, 16_000)) == pytest.approx(160_000, abs=1000)


@pytest.mark.filterwarnings("ignore:.*(flac|mp3) is cut off")  # the seam looks like damage
@pytest.mark.parametrize("rate", [44_100, 22_050])
@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "mp3", "ogg"])
def test_files_joined_end_to_end_are_read_to_the_end(tmp_path, suffix, rate):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(b"".join(write(path, each, seconds=5).read_bytes() for each in (44_100, rate, 44_100)))
    assert len(read_audio(path, 16_000)) / 16_000 == pytest.approx(15, abs=0.3)


def test_joined_wavs_have_no_seam(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.c_[tones(16_000), tones(16_000)], 16_000, "PCM_24")
    path.write_bytes((path.read_bytes() + b"LIST\4\0\0\0INFO") * 3)
    np.testing.assert_allclose(read_audio(path, 16_000), np.tile(tones(16_000), 3), atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
@pytest.mark.parametrize("gains", [(1, -1), (-0.8, 1.2), (1, 1, -1, -1)])
def test_channels_in_opposite_phase_do_not_cancel(tmp_path, suffix, gains):
    hiss = np.random.default_rng(0).normal(0, 0.001, (32_000, len(gains)))
    soundfile.write(path := tmp_path / f"a.{suffix}", tones(16_000)[:, None] * gains + hiss, 16_000)
    np.testing.assert_allclose(np.abs(read_audio(path, 16_000)), np.abs(tones(16_000)), atol=0.005)


def test_other_channels_are_simply_averaged(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, (32_000, 2))
    for channels in (noise, np.c_[noise[:, 0] + 0.3, noise[:, 0] - 0.3], noise * [1, 0]):
        soundfile.write(tmp_path / "a.wav", channels, 16_000, "FLOAT")
        np.testing.assert_allclose(read_audio(tmp_path / "a.wav", 16_000), channels.mean(axis=1), atol=1e-7)


def test_ogg_vorbis_keeps_libsndfiles_rounding(tmp_path):
    path = write(tmp_path / "a.ogg")
    np.testing.assert_array_equal(read_audio(path, 44_100), soundfile.read(path, dtype="float32")[0])


def test_a_files_energy_above_a_frequency(tmp_path):
    t = np.arange(192_000) / 192_000
    bat = 0.2 + 0.1 * np.sin(2 * np.pi * 1000 * t) + 0.3 * np.sin(2 * np.pi * 45_000 * t)
    soundfile.write(path := tmp_path / "a.flac", bat, 192_000)
    assert [share_above(path, hertz) for hertz in (500, 8000, 96_000)] == pytest.approx([1, 0.9, 0], abs=1e-3)
    soundfile.write(path, np.r_[np.tile(tones(192_000), 2), bat], 192_000)
    assert share_above(path, 8000, [(4.1, 4.3), (4.5, 9)]) == pytest.approx(0.9, abs=1e-3)
    assert share_above(path, 8000, [(1, 3.5)]) < 1e-3
