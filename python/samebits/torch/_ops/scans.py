"""Running sums, products and extremes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from samebits._core import reductions
from samebits.torch._axes import MAX_RANK, around, axis_of, check_out, chosen_type
from samebits.torch._registry import ours
from samebits.torch._tensors import is_integral, real_type

_Scan: TypeAlias = Callable[[Tensor, int, Tensor], None]


def _scanned(kernel: _Scan, x: Tensor, dim: int) -> Tensor:
    axis, result = axis_of(x, dim), x.new_empty(x.shape)
    if 0 < x.dim() <= MAX_RANK:
        kernel(x, axis, result)
    else:
        kernel(around(x, axis), 1, around(result, axis))
    return result


def _define_arithmetic(name: str, kernel: _Scan) -> None:
    @ours(name)
    def adapter(
        x: Tensor, dim: int, *, dtype: torch.dtype | None = None, out: Tensor | None = None
    ) -> Any:
        dtype = chosen_type(x, dtype, out)
        return NotImplemented if is_integral(dtype) else _scanned(kernel, x.to(dtype), dim)


def _define_extreme(name: str, kernel: _Scan) -> None:
    @ours(name)
    def adapter(x: Tensor, values: Tensor, indices: Tensor, dim: int) -> Any:
        """As in PyTorch, the last of equal elements wins, and so does the last NaN."""
        if is_integral(x.dtype):
            return NotImplemented
        axis = axis_of(x, dim)
        leads = (x == _scanned(kernel, x, axis)) | x.isnan()
        places = torch.arange(x.shape[axis], device=x.device).view(-1, *[1] * (x.dim() - 1 - axis))
        indices.copy_(_scanned(reductions.running_max, places.where(leads, 0), axis))
        values.copy_(x.gather(axis, indices))
        return None


_define_arithmetic("cumsum", reductions.running_sum)
_define_arithmetic("cumprod", reductions.running_product)
_define_extreme("_cummax_helper", reductions.running_max)
_define_extreme("_cummin_helper", reductions.running_min)


def _running_logsumexp(x: Tensor) -> Tensor:
    """Along axis 1. Each second result comes from the scan of the pairs, so the work is linear."""
    result = x.clone(memory_format=torch.contiguous_format)
    if x.shape[1] > 1:
        result[:, 1::2] = _running_logsumexp(torch.logaddexp(x[:, :-1:2], x[:, 1::2]))
        result[:, 2::2] = torch.logaddexp(result[:, 1:-1:2], x[:, 2::2])
    return result


@ours("_logcumsumexp")
def logcumsumexp(x: Tensor, dim: int, *, out: Tensor | None = None) -> Tensor:
    real_type("logcumsumexp", x.dtype)
    check_out(out, x.dtype)
    return _running_logsumexp(around(x.double(), axis_of(x, dim))).view(x.shape).to(x.dtype)
