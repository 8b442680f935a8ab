import pytest

import neuronet

NAMES = ["2", "7", "beta", "heartsuit", "oplus"]


@pytest.fixture(scope="session")
def symbols():
    return neuronet.make_symbols(32, NAMES)


@pytest.fixture(scope="session")
def fresh():
    return neuronet.make_symbols(20, NAMES, seed=1)


@pytest.fixture(scope="session")
def detector(symbols):
    return neuronet.train_detector(symbols, passes=15, units=12)


@pytest.fixture(scope="session")
def scene(fresh):
    return neuronet.make_scene(fresh.images[::20], fresh.labels[::20], clutter=15, seed=3)
