import pytest

import samebits.torch


@pytest.fixture
def enabled():
    with samebits.torch.enable():
        yield


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only before a release")


@pytest.fixture(scope="module")
def enabled_for_module():
    with samebits.torch.enable():
        yield
