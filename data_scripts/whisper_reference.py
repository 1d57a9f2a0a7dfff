"""Store what OpenAI's own code makes of a test signal, for the tests to hold our Keras encoder equal to.

It needs PyTorch, so run it in an environment of its own, with the packages openai-whisper and safetensors:

    python data_scripts/whisper_reference.py model.safetensors tests/data/whisper.npz
"""

import sys
from importlib import import_module
from typing import Any

import numpy as np

DEPTH = 3
# From the names in the model hub's file to those in OpenAI's code.
RENAMED = {
    "model.encoder.": "",
    "embed_positions.weight": "positional_embedding",
    "layers.": "blocks.",
    "self_attn_layer_norm": "attn_ln",
    "final_layer_norm": "mlp_ln",
    "layer_norm": "ln_post",
    "self_attn.q_proj": "attn.query",
    "self_attn.k_proj": "attn.key",
    "self_attn.v_proj": "attn.value",
    "self_attn.out_proj": "attn.out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}


def signal() -> Any:
    """Four seconds of a rising tone that comes and goes, in noise that fades in and out."""
    seconds = np.arange(64_000) / 16_000
    tone = np.sin(2 * np.pi * (200 + 400 * seconds) * seconds) * (np.sin(5 * seconds) > 0)
    noise = np.random.RandomState(0).normal(0, 0.02, len(seconds))  # this stream is frozen for ever
    return ((0.2 * tone + noise) * np.clip(2 * np.minimum(seconds, 4 - seconds) - 0.2, 0, 1)).astype("f")


def main(weights_file: str, out: str) -> None:
    whisper, load_file = import_module("whisper"), import_module("safetensors.torch").load_file
    weights = {}
    for name, tensor in load_file(weights_file).items():
        if name.startswith("model.encoder."):
            for old, new in RENAMED.items():
                name = name.replace(old, new)
            weights[name] = tensor
    log_mels = whisper.log_mel_spectrogram(signal())
    encoder = whisper.model.AudioEncoder(n_mels=80, n_ctx=1500, n_state=512, n_head=8, n_layer=6)
    encoder.load_state_dict(weights)
    encoder.positional_embedding = encoder.positional_embedding[: log_mels.shape[1] // 2]
    kept = []
    encoder.blocks[DEPTH - 1].register_forward_hook(lambda _, __, output: kept.append(output[0]))
    encoder(log_mels[None])
    vectors = kept[0].detach().numpy()
    np.savez_compressed(out, log_mels=log_mels.numpy().T[::10], vectors=vectors[::10])


if __name__ == "__main__":
    main(*sys.argv[1:])
