"""Softmax and its logarithm, along any axis."""

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from samebits._core import layers
from samebits.torch._axes import MAX_RANK, around, axis_of
from samebits.torch._registry import ours
from samebits.torch._tensors import real_type


def _along(kernel: Callable[..., None], dim: int, takes_log: bool, *inputs: Tensor) -> Tensor:
    """The result of a kernel that works along the last axis of its tensors."""
    out = torch.empty_like(inputs[0], memory_format=torch.contiguous_format)
    tensors: Iterable[Tensor] = (*inputs, out)
    rank = out.dim()
    if rank > MAX_RANK:
        tensors = (around(each, axis_of(out, dim)).mT for each in tensors)
    elif dim not in (-1, rank - 1):
        tensors = (each.transpose(dim, -1) for each in tensors)
    kernel(*tensors, takes_log)
    return out


def _shares(x: Tensor, dim: int, half_to_float: bool, takes_log: bool) -> Tensor:
    real_type("softmax", x.dtype)
    return _along(layers.softmax, dim, takes_log, x.float() if half_to_float else x)


def _gradient(dy: Tensor, y: Tensor, dim: int, dtype: torch.dtype, takes_log: bool) -> Tensor:
    dx = _along(layers.softmax_gradient, dim, takes_log, y, dy)
    return dx.half() if dtype == torch.float16 and dx.dtype == torch.float32 else dx


@ours("_softmax")
def softmax(x: Tensor, dim: int, half_to_float: bool = False) -> Tensor:
    return _shares(x, dim, half_to_float, False)


@ours("_log_softmax")
def log_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return _shares(x, dim, half_to_float, True)


@ours("_softmax_backward_data")
def softmax_backward(dy: Tensor, y: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    return _gradient(dy, y, dim, dtype, False)


@ours("_log_softmax_backward_data")
def log_softmax_backward(dy: Tensor, y: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    return _gradient(dy, y, dim, dtype, True)


@ours("_safe_softmax")
def safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    out = softmax(x.to(dtype or x.dtype), dim)
    return out.masked_fill_(x.isneginf().all(dim, keepdim=True), 0)


@ours("_masked_softmax")
def masked_softmax(
    x: Tensor, mask: Tensor, dim: int | None = None, mask_type: int | None = None
) -> Tensor:
    if mask_type == 1 and mask.dim() == 2 and x.dim() == 4:  # it hides the keys of each sample
        mask = mask[:, None, None]
    return softmax(x.masked_fill(mask.expand_as(x), -math.inf), -1 if dim is None else dim)


@ours("_masked_softmax_backward")
def masked_softmax_backward(dy: Tensor, y: Tensor, mask: Tensor, dim: int | None = None) -> Tensor:
    dy, y = dy.masked_fill(mask, 0), y.masked_fill(mask, 0)
    return softmax_backward(dy, y, -1 if dim is None else dim, y.dtype).masked_fill_(mask, 0)
