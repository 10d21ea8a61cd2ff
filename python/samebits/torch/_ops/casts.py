"""Copies, which may change the type."""

import warnings
from typing import Any

import torch
from torch import Tensor

from samebits._core import Unsupported, casts
from samebits.torch._registry import ours
from samebits.torch._tensors import REALS, share_storage

_DIRECT = (*REALS, torch.bool, torch.int32, torch.int64, torch.uint64)
_try_copy = casts.try_copy


def _is_whole(x: Tensor) -> bool:
    return not (x.is_floating_point() or x.is_complex())


@ours("copy_")
def copy_(out: Tensor, x: Tensor | complex, non_blocking: bool = False) -> Any:
    try:
        if _try_copy(x, out):
            return out
    except BufferError:  # DLPack has no name for the type
        return NotImplemented
    if isinstance(x, Tensor):
        return _copy_tensor(out, x, non_blocking)
    return out.copy_(torch.scalar_tensor(x, dtype=_type_of(x), device="cpu"))


def _type_of(x: complex) -> torch.dtype:
    if isinstance(x, int):
        return torch.int64 if x < 2**63 else torch.uint64
    return torch.float64 if isinstance(x, float) else torch.complex128


def _copy_tensor(out: Tensor, x: Tensor, non_blocking: bool) -> Any:
    if x._is_zerotensor() or out._is_zerotensor():
        return NotImplemented
    if x.dtype != out.dtype and (x.is_complex() or out.is_complex()):
        return _copy_complex(out, x)
    if x.is_neg() and x.dtype in REALS:
        return out.copy_(torch._neg_view(x).neg())
    if out.is_neg() and out.dtype in REALS:
        torch._neg_view(out).copy_(x.to(out.dtype).neg())
        return out
    if x.device != out.device:
        if x.dtype == out.dtype:
            return NotImplemented
        return out.copy_(x.to(out.device, non_blocking=non_blocking and not out.is_cpu))
    if x.numel() and share_storage(x, out):
        return out if x.is_set_to(out) and _has_same_values(x, out) else out.copy_(x.clone())
    if x.dtype == out.dtype or (_is_whole(x) and _is_whole(out)):
        if not out.is_contiguous():
            _check_overlap(out)
        return NotImplemented
    return _convert(out, x)


def _has_same_values(x: Tensor, out: Tensor) -> bool:
    return (x.dtype, x.is_neg(), x.is_conj()) == (out.dtype, out.is_neg(), out.is_conj())


def _check_overlap(out: Tensor) -> None:
    """PyTorch rejects only a stride of 0. Other elements that share memory get any one value."""
    axes = sorted((stride, size) for size, stride in zip(out.shape, out.stride(), strict=True))
    span = 1
    for stride, size in axes:
        if size > 1 and 0 < stride < span and out.numel():
            raise Unsupported("an output whose axes interleave")
        span += (size - 1) * stride


def _convert(out: Tensor, x: Tensor) -> Any:
    if x.is_floating_point() and x.dtype not in REALS:  # 8 bits, whose every value float has
        return NotImplemented if out.dtype == torch.float32 else out.copy_(x.float())
    if out.dtype not in _DIRECT:
        if out.is_floating_point():
            raise Unsupported(str(out.dtype))
        return out.copy_(x.long())  # and then it wraps
    if out.dim() > 8:
        return out.copy_(x.expand_as(out).reshape(-1).to(out.dtype).view(out.shape))
    if out.is_neg():
        return out.copy_(x.to(out.dtype))
    casts.convert(x.resolve_neg(), out)
    return out


def _copy_complex(out: Tensor, x: Tensor) -> Tensor:
    if out.is_complex():
        if not x.is_complex():
            x = torch.complex(real := x.to(out.real.dtype), torch.zeros_like(real))
        pairs = torch.view_as_real(x.resolve_conj()).to(out.real.dtype).contiguous()
        return out.copy_(torch.view_as_complex(pairs))
    if out.dtype == torch.bool:
        return out.copy_(x != 0)
    warnings.warn("Casting complex values to real discards the imaginary part", stacklevel=2)
    return out.copy_(x.real)
