"""Softmax and its logarithm, along any axis."""

import math

import torch
from torch import Tensor

from samebits._core import layers
from samebits.torch._layers import check_real
from samebits.torch._registry import ours


def _shares(x: Tensor, dim: int, half_to_float: bool, takes_log: bool) -> Tensor:
    check_real(x, "softmax")
    if half_to_float:
        x = x.float()
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    if dim == -1 or dim == x.dim() - 1:
        layers.softmax(x, out, takes_log)
    else:
        layers.softmax(x.transpose(dim, -1), out.transpose(dim, -1), takes_log)
    return out


def _gradient(dy: Tensor, y: Tensor, dim: int, dtype: torch.dtype, takes_log: bool) -> Tensor:
    dx = torch.empty_like(dy, memory_format=torch.contiguous_format)
    if dim == -1 or dim == y.dim() - 1:
        layers.softmax_gradient(y, dy, dx, takes_log)
    else:
        layers.softmax_gradient(
            y.transpose(dim, -1), dy.transpose(dim, -1), dx.transpose(dim, -1), takes_log
        )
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
