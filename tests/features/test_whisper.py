"""The frozen encoder: equal to its makers', the same however a recording arrives, and clear when absent."""

import sys
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.special import erf, softmax

from data_scripts.whisper_reference import signal
from rescaps_lib import InputError, load_dataset
from rescaps_lib.features import as_front_end, front_end_from, whisper
from rescaps_lib.features.cache import file_features

FRONT_END = as_front_end("whisper")
MAKERS = np.load(Path(__file__).parents[1] / "data" / "whisper.npz")  # every tenth frame
SHAPES = {
    "conv1": (512, 80, 3),
    "conv2": (512, 512, 3),
    "embed": (500, 512),
    "fc1": (8, 512),
    "fc2": (512, 8),
}


@cache
def random_weight(name):
    shape = next((shape for part, shape in SHAPES.items() if part in name), (512, 512))
    shape = shape[:1] if "norm" in name or name.endswith("bias") else shape
    scale = 1 / np.sqrt(np.prod(shape[1:]))
    return np.random.default_rng(list(name.encode())).normal(0, scale, shape).astype(np.float32)


@cache
def random_network():
    return whisper.network(random_weight)


def oracle(x, weight=random_weight):
    """The encoder's equations in float64."""

    def gelu(x):
        return x * (1 + erf(x / np.sqrt(2))) / 2

    def linear(name, x):
        return x @ weight(f"{name}.weight").T + (0 if "k_proj" in name else weight(f"{name}.bias"))

    def normalised(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * weight(f"{name}.weight") + weight(f"{name}.bias")

    for name, stride in (("conv1", 1), ("conv2", 2)):
        patches = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        x = gelu(np.einsum("tik,oik->to", patches, weight(f"{name}.weight")) + weight(f"{name}.bias"))
    x = x + weight("embed_positions.weight")[: len(x)]
    for block in ("layers.0", "layers.1", "layers.2"):
        seen = normalised(f"{block}.self_attn_layer_norm", x)
        q, k, v = (linear(f"{block}.self_attn.{to}_proj", seen).reshape(len(x), 8, 64) for to in "qkv")
        mixed = np.einsum("hts,shd->thd", softmax(np.einsum("thd,shd->hts", q, k) / 8, axis=-1), v)
        x = x + linear(f"{block}.self_attn.out_proj", mixed.reshape(len(x), -1))
        x = x + linear(
            f"{block}.fc2", gelu(linear(f"{block}.fc1", normalised(f"{block}.final_layer_norm", x)))
        )
    return x


def whispers_log_mels(samples):
    decibels = FRONT_END.mels.log_mel(samples)
    return np.maximum(decibels, decibels.max() - 80) / 40 + 1


def vectors(model, log_mels):
    return model.predict_on_batch([log_mels[None], np.arange(len(log_mels) // 2)[None]])[0][0]


def test_the_log_mels_are_those_of_openais_code():
    np.testing.assert_allclose(whispers_log_mels(signal())[::10], MAKERS["log_mels"], atol=1e-4)


def test_the_vectors_are_those_of_openais_code(real_whisper):
    found = vectors(whisper.pretrained(), whispers_log_mels(signal()))
    np.testing.assert_allclose(found[::10], MAKERS["vectors"], atol=1e-3)


def test_the_network_follows_the_equations(xla):
    x = np.random.default_rng(0).normal(size=(20, 80))
    model = whisper.network(random_weight)
    model.compile()
    np.testing.assert_allclose(vectors(model, x), oracle(x), atol=2e-3)


def test_a_frame_is_the_mean_of_eight_log_mel_frames_and_of_four_vectors(tiny_whisper):
    samples = signal()[:32_000]
    features, log_mels = FRONT_END.log_mel(samples), FRONT_END.mels.log_mel(samples)
    heard = whispers_log_mels(samples).astype(float)
    encoded = oracle(heard - heard.max() + 1.25) - random_weight("embed_positions.weight")[:100]
    np.testing.assert_allclose(features[:, :80], log_mels.reshape(25, 8, 80).mean(1), atol=1e-3)
    np.testing.assert_allclose(features[:, 80:], encoded.reshape(25, 4, 512).mean(1), atol=2e-3)


@pytest.mark.parametrize("length", [1, 1439, 1440, 160_000, 160_160, 171_111, 330_000])
def test_each_frame_stays_at_its_time_however_the_blocks_fall(tiny_whisper, length):
    samples = np.random.default_rng(0).normal(0, 0.1, length) * np.linspace(0.01, 1, length)
    features, log_mels = FRONT_END.log_mel(samples), FRONT_END.mels.log_mel(samples)
    assert features.shape == (-(-len(log_mels) // 8), FRONT_END.bands)
    whole = len(log_mels) // 8
    np.testing.assert_allclose(
        features[:whole, :80], log_mels[: 8 * whole].reshape(whole, 8, 80).mean(1), atol=1e-3
    )
    streamed = np.concatenate(list(FRONT_END.stream(np.array_split(samples, 7))))
    np.testing.assert_allclose(streamed, features, atol=1e-3)


def test_a_recordings_gain_does_not_reach_the_model(tiny_whisper):
    loud, quiet = (FRONT_END.level(FRONT_END.log_mel(gain * signal())) for gain in (1, 0.1))
    np.testing.assert_allclose(loud[:, 80:], quiet[:, 80:], atol=2e-3)
    np.testing.assert_allclose(loud[5:-5, :80], quiet[5:-5, :80], atol=1e-2)


def test_files_are_encoded_side_by_side_and_only_once(tiny_whisper, monkeypatch, tmp_path):
    sounds = {tmp_path / f"{shift}.wav": np.roll(signal(), 5000 * shift) for shift in range(6)}
    for path, samples in sounds.items():
        soundfile.write(path, samples, 16_000, "FLOAT")
    first = [file.features for file in file_features(sounds, FRONT_END)]
    np.testing.assert_allclose(first, list(map(FRONT_END.log_mel, sounds.values())), rtol=2e-3, atol=2e-3)
    monkeypatch.setattr(type(FRONT_END), "_encoded", None)
    np.testing.assert_array_equal([file.features for file in file_features(sounds, FRONT_END)], first)


@pytest.mark.parametrize("change", [{"encoder": "someone/else"}, {"n_mels": 64}, {"peak_scaled": True}])
def test_a_stored_front_end_cannot_ask_for_another_encoder(change):
    assert front_end_from(asdict(FRONT_END)) == FRONT_END
    with pytest.raises(InputError, match="must be whisper-base"):
        front_end_from(asdict(FRONT_END) | change)


@pytest.fixture
def not_loaded(monkeypatch):
    monkeypatch.setattr(whisper, "pretrained", whisper.pretrained.__wrapped__)


def test_a_named_folder_serves_with_no_hub(real_whisper, monkeypatch):
    monkeypatch.setenv("RESCAPS_WHISPER", str(real_whisper.parent))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    assert whisper.weights_file() == real_whisper


@pytest.mark.parametrize("content", [None, b"half a file"])
def test_a_folder_without_the_weights_is_one_error_for_a_whole_data_set(
    not_loaded, monkeypatch, tmp_path, content
):
    for name in ("dog/a.wav", "rain/b.wav"):
        (tmp_path / name).parent.mkdir()
        soundfile.write(tmp_path / name, signal(), 16_000)
    if content:
        (tmp_path / "model.safetensors").write_bytes(content)
    monkeypatch.setenv("RESCAPS_WHISPER", str(tmp_path))
    with pytest.raises(InputError, match=rf"^RESCAPS_WHISPER names .* no whole copy .*{whisper.REVISION}"):
        load_dataset(tmp_path, front_end="whisper")


def test_a_failed_download_says_what_to_do(monkeypatch):
    def refuse(*_, **__):
        raise OSError("No network.")

    monkeypatch.delenv("RESCAPS_WHISPER", raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"(?s)No network.*name its folder in RESCAPS_WHISPER"):
        whisper.weights_file()


def test_a_missing_extra_says_what_to_install(not_loaded, monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(InputError, match="pip install huggingface_hub safetensors"):
        FRONT_END.prepare()
