"""Dropout.

PyTorch's `dropout` either calls `native_dropout`, or multiplies by `bernoulli_(1 - p) / (1 - p)`.
These kernels give the bits of the second route, so the choice does not show.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from samebits._core import draws
from samebits.torch._composites import can_fuse, composite
from samebits.torch._ops.random import as_float32, drawn
from samebits.torch._registry import ours
from samebits.torch._tensors import REALS, broadcast, real_type


@ours("native_dropout_backward")
def scale_kept(x: Tensor, kept: Tensor, scale: float) -> Tensor:
    if kept.dtype != torch.bool or x.dtype not in REALS:
        return x * kept * scale
    if x.dtype != torch.float64 and scale and (share := as_float32(1 / scale)):
        scale = 1 / share  # the second route divides in float32
    if x.shape != kept.shape:
        x, kept = broadcast(x, kept)
    out = torch.empty_like(x)
    draws.scale_kept(x, kept, scale, out)
    return out


@ours("native_dropout")
def native_dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    if train is False or x.numel() == 0:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    if not 0 <= p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {p:g}")
    real_type("dropout", x.dtype)
    kept = drawn(draws.bernoulli, x, torch.bool, None, 1 - p)
    return scale_kept(x, kept, 0 if p == 1 else 1 / (1 - p)), kept


@composite("dropout")
def dropout(x: Tensor, p: float, train: bool) -> Any:
    """Takes the route that saves a byte for each element, on the CPU too."""
    if p == 0 or (not train and 0 < p <= 1):
        return x
    if 0 < p < 1 and x.dtype in REALS and x.numel() and x.dim() <= 8 and can_fuse(x):
        return torch.native_dropout(x, p, True)[0]
    return NotImplemented


_SELU_FLOOR = 1.7580993408473766  # the magnitude of SELU's limit at minus infinity


def _alpha_terms(x: Tensor, shape: Sequence[int], p: float) -> tuple[Tensor, Tensor]:
    """What alpha dropout multiplies by, and adds. PyTorch's compiler may fuse these constants."""
    gain = 1 / math.sqrt((_SELU_FLOOR * _SELU_FLOOR * p + 1) * (1 - p))
    kept = x.new_empty(shape).bernoulli_(1 - p)
    return kept * gain, (kept + (p - 1)) * (_SELU_FLOOR * gain)


def _define_alpha_dropout(overload: str) -> None:
    by_feature, in_place = overload.startswith("feature"), overload.endswith("_")

    @composite(overload)
    def adapter(x: Tensor, p: float, train: bool) -> Any:
        if not (train and 0 < p < 1 and x.numel()) or (by_feature and x.dim() < 2):
            return NotImplemented
        shape = (*x.shape[:2], *[1] * (x.dim() - 2)) if by_feature else x.shape
        factor, shift = _alpha_terms(x, shape, p)
        return (x.mul_(factor) if in_place else x * factor).add_(shift)


for _overload in "alpha_dropout", "feature_alpha_dropout":
    _define_alpha_dropout(_overload)
    _define_alpha_dropout(f"{_overload}_")
