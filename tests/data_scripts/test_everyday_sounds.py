import numpy as np
import pytest
import soundfile

from data_scripts import everyday_sounds
from data_scripts.everyday_sounds import PACKS, TABLE, Pack
from rescaps_lib.support.errors import InputError


@pytest.fixture
def packages(tmp_path, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(tmp_path))
    monkeypatch.setenv("PATH", "")  # so that nothing can be downloaded
    return tmp_path / "everyday-sounds"


def test_every_package_has_a_credit_and_a_licence_and_is_in_one_split():
    assert TABLE.notna().all(axis=None) and TABLE.groupby("package")["split"].nunique().max() == 1


def test_without_apt_the_package_and_its_folder_are_named_and_nothing_is_left(packages):
    with pytest.raises(
        InputError, match=f"(?s){PACKS[0].package} cannot be fetched.*unpack the package into"
    ):
        everyday_sounds.sources()
    assert not any(packages.iterdir())


def test_a_split_draws_only_its_own_packages_and_never_a_dog(packages, monkeypatch):
    packs = [Pack(split, split, "effects", 1, "/sounds/") for split in ("train", "validation", "test")]
    monkeypatch.setattr(everyday_sounds, "PACKS", packs)
    monkeypatch.setattr(everyday_sounds, "STREET_SHARE", 0)
    levels = {"train/sounds/a": 0.1, "train/sounds/dog2": 0.9, "train/b": 0.9, "validation/sounds/a": 0.3}
    levels["test/sounds/a"] = 0.5
    for name, level in levels.items():
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(packages / f"{name}.wav", level * np.sin(np.arange(8000) * np.pi / 20), 16_000)
    sources, rng = everyday_sounds.sources(), np.random.default_rng(0)
    for split, level in [("train", 0.1), ("validation", 0.3), ("test", 0.5)]:
        peaks = [sources.draw(split, "other", rng).max() for _ in range(20)]
        assert peaks == pytest.approx([level] * 20, rel=0.1)
