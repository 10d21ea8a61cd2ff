"""Runs PyTorch's operators on the library's kernels, for the same bits anywhere."""

try:
    import torch as _torch
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "samebits.torch needs PyTorch 2.10 or later: pip install torch", name="torch"
    ) from None

if _torch.__version__ < "2.10":
    raise ImportError(f"samebits.torch needs PyTorch 2.10 or later, not {_torch.__version__}")

from samebits.torch import _errors
from samebits.torch._errors import RefusedOperator

with _errors.using_private_names():
    from samebits.torch._micro_batches import micro_batches
    from samebits.torch._switch import disable, enable, is_enabled
    from samebits.torch._tracing import diff_traces

__all__ = ["RefusedOperator", "diff_traces", "disable", "enable", "is_enabled", "micro_batches"]
