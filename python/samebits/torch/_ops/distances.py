"""Distances between rows, each from the differences of its own pair."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from samebits.torch._registry import ours
from samebits.torch._tensors import REALS, common_batch, in_float

_MOST_DIFFERENCES = 1 << 18


def _differences(a: Tensor, b: Tensor, batch: torch.Size) -> Iterator[tuple[slice, Tensor]]:
    """A few rows of `a` at a time, minus each row of `b`."""
    count = max(_MOST_DIFFERENCES // max(batch.numel() * b.size(-2) * b.size(-1), 1), 1)
    for first in range(0, a.size(-2), count):
        rows = slice(first, first + count)
        yield rows, a[..., rows, None, :] - b[..., None, :, :]


def _batch(a: Tensor, b: Tensor, p: float) -> torch.Size:
    if a.dtype != b.dtype or a.dtype not in REALS:
        raise RuntimeError(f"distances need one floating-point dtype, not {a.dtype} and {b.dtype}")
    if min(a.dim(), b.dim()) < 2 or a.size(-1) != b.size(-1) or not p >= 0:
        raise RuntimeError(
            f"distances need matrices with as many columns and a p that is not negative, but got "
            f"{list(a.shape)}, {list(b.shape)} and {p}"
        )
    return common_batch(a, b)


@ours("_cdist_forward")
@in_float
def cdist(a: Tensor, b: Tensor, p: float, _compute_mode: int | None = None) -> Tensor:
    batch = _batch(a, b, p)
    out = a.new_zeros(*batch, a.size(-2), b.size(-2))
    if a.size(-1):
        for rows, differences in _differences(a, b, batch):
            out[..., rows, :] = torch.linalg.vector_norm(differences, p, -1)
    return out


def _slopes(differences: Tensor, distances: Tensor, p: float) -> Tensor:
    if p == 1:
        return differences.sign()
    if p == math.inf:
        return differences.sign() * (differences.abs() == distances)
    ratios = differences / distances
    slopes = ratios if p == 2 else ratios.sign() * ratios.abs().pow(p - 1)
    return slopes.masked_fill((differences == 0) | (distances == 0), 0)


@ours("_cdist_backward")
@in_float
def cdist_backward(grad: Tensor, a: Tensor, b: Tensor, p: float, distances: Tensor) -> Tensor:
    batch = _batch(a, b, p)
    out = a.new_zeros(*batch, *a.shape[-2:])
    if p != 0:
        for rows, differences in _differences(a, b, batch):
            slopes = _slopes(differences, distances[..., rows, :, None], p)
            out[..., rows, :] = (slopes * grad[..., rows, :, None]).sum(-2)
    return out


def _pairs(x: Tensor) -> Tensor:
    if x.dim() != 2:
        raise RuntimeError(f"pdist needs a matrix, not {list(x.shape)}")
    return x.new_ones(x.size(0), x.size(0), dtype=torch.bool).triu_(1)


@ours("_pdist_forward")
def pdist(x: Tensor, p: float = 2) -> Tensor:
    return cdist(x, x, p).masked_select(_pairs(x))


@ours("_pdist_backward")
def pdist_backward(grad: Tensor, x: Tensor, p: float, distances: Tensor) -> Tensor:
    pairs = _pairs(x)

    def symmetric(values: Tensor) -> Tensor:
        upper = x.new_zeros(pairs.shape).masked_scatter_(pairs, values)
        return torch.where(pairs, upper, upper.t())

    return cdist_backward(symmetric(grad), x, x, p, symmetric(distances))
