import numpy as np
import pytest
from hypothesis import settings

import lab2

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def photo():
    image = lab2.sample("coffee")
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def small(photo):
    return photo[::4, ::4]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
