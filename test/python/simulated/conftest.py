import functools
import os
from types import ModuleType

import pytest

from samebits import _core

# Anywhere else, the tensors that the tests show to kernels would be out of their reach.
if not (_core.has_cuda and os.environ.get("PTXSIM_SYNC")):
    collect_ignore_glob = ["*.py"]
