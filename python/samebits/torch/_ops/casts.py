"""Copies that change the type."""

from typing import Any

import torch
from torch import Tensor

from samebits._core import casts
from samebits.torch._registry import ours
from samebits.torch._tensors import REALS, is_integral

_DIRECT = (*REALS, torch.bool, torch.int32, torch.int64, torch.uint64)


@ours("copy_")
def copy_(out: Tensor, x: Tensor | float, non_blocking: bool = False) -> Any:
    if isinstance(x, Tensor):
        if x.dtype == out.dtype or (is_integral(x.dtype) and is_integral(out.dtype)):
            return NotImplemented
        x = x.resolve_neg()
    elif isinstance(x, int) and is_integral(out.dtype):
        return NotImplemented
    if out.dtype not in _DIRECT and is_integral(out.dtype):  # PyTorch wraps these
        return out.copy_(torch.empty_like(out, dtype=torch.int64).copy_(x))  # type: ignore[arg-type]
    casts.convert(x, out)
    return out
