import pytest

import samebits.torch


@pytest.fixture
def enabled():
    with samebits.torch.enable():
        yield
