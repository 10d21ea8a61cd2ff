"""Runs PyTorch's operators on the library's kernels, for the same bits anywhere."""

from samebits.torch._errors import RefusedOperator
from samebits.torch._switch import disable, enable, is_enabled

__all__ = ["RefusedOperator", "disable", "enable", "is_enabled"]
