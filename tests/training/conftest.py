import pytest

from tests.toy import train_toy


@pytest.fixture(scope="session")
def epochs():
    """The detector after each epoch of ``run``."""
    return {}


@pytest.fixture(scope="session")
def run(tmp_path_factory, epochs):
    return train_toy(out=tmp_path_factory.mktemp("toy") / "my run", after_epoch=epochs.__setitem__)
