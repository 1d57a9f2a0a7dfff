import zlib

import numpy as np
import pytest
import soundfile

from rescaps_lib.datasets import load_dataset


@pytest.fixture
def load(tmp_path):
    """``load("a.wav b.wav", {"a.txt": ...})`` writes half a second of noise for each recording, and loads."""

    def write_and_load(recordings="", texts=None, **options):
        root = tmp_path / "my sounds"
        for name in [*recordings.split(), *(texts or {})]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
        for name in recordings.split():
            noise = np.random.default_rng(zlib.crc32(name.encode())).uniform(-0.1, 0.1, 8000)
            soundfile.write(root / name, noise, 16_000)
        for name, text in (texts or {}).items():
            (root / name).write_text(text, encoding="utf-8")
        return load_dataset(root, **options)

    write_and_load.root = tmp_path / "my sounds"
    return write_and_load
