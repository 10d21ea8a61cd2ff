"""A weight as a direction and a length for each slice."""

import torch
from torch import Tensor

from samebits.torch._registry import ours
from samebits.torch._tensors import widened


def _by_slice(v: Tensor, dim: int) -> Tensor:
    return v.movedim(dim, 0).reshape(v.shape[dim], -1)


@ours("_weight_norm_interface")
def weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> tuple[Tensor, Tensor]:
    wide = widened(v)
    norms = torch.linalg.vector_norm(_by_slice(wide, dim), dim=1).view(g.shape)
    return (wide * (g / norms)).to(v.dtype), norms


@ours("_weight_norm_interface_backward")
def weight_norm_backward(
    dy: Tensor, v: Tensor, g: Tensor, norms: Tensor, dim: int
) -> tuple[Tensor, Tensor]:
    dy, unit = widened(dy), v / norms
    dg = _by_slice(dy * unit, dim).sum(1).view(g.shape)
    return ((dy - unit * dg) * (g / norms)).to(v.dtype), dg.to(g.dtype)
