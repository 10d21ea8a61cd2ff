import os

import pytest
from simulated_gpu import watch_bindings

from samebits import _core

if _core.has_cuda and os.environ.get("PTXSIM_SYNC"):
    _unused = watch_bindings()
else:
    collect_ignore_glob = ["*.py"]


@pytest.fixture
def unused_bindings():
    return _unused
