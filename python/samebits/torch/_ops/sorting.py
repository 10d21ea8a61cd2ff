"""Sorting and selection. Equal elements keep their order, also where PyTorch leaves that open."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor

from samebits._core import reductions, sorting
from samebits.torch._axes import (
    MAX_RANK,
    around,
    axis_of,
    check_has_elements,
    check_out,
    reduced_shape,
)
from samebits.torch._registry import ours

_Pair: TypeAlias = tuple[Tensor, Tensor]


def _select(x: Tensor, axis: int, greatest: bool, values: Tensor) -> _Pair:
    """Fills `values`, which is contiguous if its rank is more than the library takes."""
    positions = torch.empty_like(values, dtype=torch.int64)
    parts = [x, values, positions]
    if x.dtype == torch.bool:
        parts[:2] = x.view(torch.uint8), values.view(torch.uint8)
    if not 0 < x.dim() <= MAX_RANK:
        parts = [around(part, axis).mT for part in parts]
    elif axis != x.dim() - 1:
        parts = [part.transpose(axis, -1) for part in parts]
    sorting.top_k(parts[0], parts[1], parts[2], greatest)
    return values, positions


@ours("sort", "sort.stable")
def sort(
    x: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool | None = None,
    out: _Pair | None = None,
) -> _Pair:
    check_out(out, x.dtype, torch.int64)
    values = torch.empty_like(x) if x.dim() <= MAX_RANK else x.new_empty(x.shape)
    return _select(x, axis_of(x, dim), descending, values)


@ours("topk")
def topk(
    x: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    is_sorted: bool = True,
    *,
    out: _Pair | None = None,
) -> _Pair:
    check_out(out, x.dtype, torch.int64)
    axis, shape = axis_of(x, dim), list(x.shape or (1,))
    if not 0 <= k <= shape[axis]:
        raise RuntimeError(f"selected index k out of range: {k} of {shape[axis]}")
    shape[axis] = k
    return _select(x, axis, largest, x.new_empty(shape if x.dim() else ()))


def _picked(
    name: str,
    x: Tensor,
    dim: int,
    keepdim: bool,
    out: _Pair | None,
    pick: Callable[[Tensor], Tensor],
) -> _Pair:
    """One element of each line, at the positions that `pick` gives for `around(x)`."""
    if x.is_complex():
        raise RuntimeError(f"{name}() does not support complex numbers")
    check_out(out, x.dtype, torch.int64)
    axis = axis_of(x, dim)
    check_has_elements(name, x, (dim,))
    lines, shape = around(x, axis), reduced_shape(x, (axis,), keepdim)
    positions = pick(lines).contiguous()
    return lines.gather(1, positions).view(shape), positions.view(shape)


@ours("kthvalue")
def kthvalue(
    x: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: _Pair | None = None
) -> _Pair:
    def pick(lines: Tensor) -> Tensor:
        if not 1 <= k <= lines.shape[1]:
            raise RuntimeError(f"kthvalue(): selected number k out of range for dimension {dim}")
        return topk(lines, k, 1, largest=False)[1][:, -1:].clone()

    return _picked("kthvalue", x, dim, keepdim, out, pick)


def _define_median(name: str, skips_nan: bool) -> None:
    def pick(lines: Tensor) -> Tensor:
        order, length = sort(lines, 1)[1], lines.shape[1]
        numbers = length - lines.isnan().sum(1, keepdim=True)
        if skips_nan:
            return order.gather(1, (numbers.where(numbers > 0, length) - 1) >> 1)
        return order.gather(1, numbers.where(numbers < length, (length - 1) >> 1))

    @ours(f"{name}.dim")
    def along(x: Tensor, dim: int, keepdim: bool = False, *, out: _Pair | None = None) -> _Pair:
        return _picked(name, x, dim, keepdim, out, pick)

    @ours(name)
    def of_all(x: Tensor) -> Tensor:
        if not x.numel():
            return x.new_full((), math.nan, dtype=torch.float32).to(x.dtype)
        return along(x.reshape(-1), 0)[0]


_define_median("median", False)
_define_median("nanmedian", True)


def _run_starts(x: Tensor) -> Tensor:
    """Whether each element differs from the one before it on axis 0."""
    starts = torch.ones_like(x, dtype=torch.bool)
    starts[1:] = x[1:] != x[:-1]
    return starts


@ours("mode")
def mode(x: Tensor, dim: int = -1, keepdim: bool = False, *, out: _Pair | None = None) -> _Pair:
    """The least of the commonest values, at its last position."""

    def pick(lines: Tensor) -> Tensor:
        values, order = sort(lines, 1)
        places = torch.arange(lines.shape[1], device=x.device)[:, None]
        firsts = places.where(_run_starts(values.transpose(0, 1)).transpose(0, 1), 0)
        reductions.running_max(firsts, 1, firsts)
        return order.gather(1, (places - firsts).argmax(1, keepdim=True))

    return _picked("mode", x, dim, keepdim, out, pick)


def _runs(starts: Tensor, order: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The first position of each run, each position's run, and the runs' lengths.

    `order` has the position from which each entry of `starts` came.
    """
    firsts, runs = starts.nonzero().view(-1), starts.cumsum(0) - 1
    lengths = torch.cat([firsts[1:], firsts.new_full((1,), len(starts))]) - firsts
    if order is None:
        return firsts, runs, lengths
    return order[firsts], torch.empty_like(runs).scatter_(0, order, runs), lengths


def _row_ranks(rows: Tensor) -> Tensor:
    """Numbers that compare as the rows do in a dictionary. Each round halves the columns."""
    while rows.shape[1] > 1:
        values, order = sort(rows, 0)
        ranks = torch.empty_like(order).scatter_(0, order, _run_starts(values).cumsum(0) - 1)
        rows = ranks[:, ::2] * len(ranks)
        rows[:, : ranks.shape[1] // 2] += ranks[:, 1::2]
    return rows[:, 0]


def _unique(
    x: Tensor, dim: int | None, sorts: bool, with_inverse: bool, with_counts: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Of elements that are equal, as the two zeros are, the first stands for all."""
    if dim is not None and not x.dim():
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    items = x.reshape(-1) if dim is None else x.movedim(axis_of(x, dim), 0)
    if 0 in items.shape[1:]:
        raise RuntimeError(
            "There are 0 sized dimensions, and they aren't selected, so unique cannot be applied"
        )
    rows = items.reshape(len(items), math.prod(items.shape[1:]))
    if sorts:
        keys, order = sort(_row_ranks(rows))
        firsts, inverse, counts = _runs(_run_starts(keys), order)
    else:
        firsts, inverse, counts = _runs(_run_starts(rows).any(1))
    if dim is not None:
        return items[firsts].movedim(0, dim), inverse, counts
    inverse = inverse.view(x.shape) if with_inverse else inverse.new_empty(0)
    return items[firsts], inverse, counts if with_counts else counts.new_empty(0)


@ours("_unique")
def unique(x: Tensor, is_sorted: bool = True, inverse: bool = False) -> _Pair:
    return _unique(x, None, True, inverse, False)[:2]


@ours("_unique2")
def unique_with_counts(
    x: Tensor, is_sorted: bool = True, inverse: bool = False, counts: bool = False
) -> tuple[Tensor, ...]:
    return _unique(x, None, True, inverse, counts)


@ours("unique_dim")
def unique_slices(
    x: Tensor, dim: int, is_sorted: bool = True, inverse: bool = False, counts: bool = False
) -> tuple[Tensor, ...]:
    return _unique(x, dim, True, inverse, counts)


@ours("unique_consecutive")
def unique_consecutive(
    x: Tensor, inverse: bool = False, counts: bool = False, dim: int | None = None
) -> tuple[Tensor, ...]:
    return _unique(x, None if dim == 0 and x.dim() == 1 else dim, False, inverse, counts)


@ours("unique_dim_consecutive")
def unique_consecutive_slices(
    x: Tensor, dim: int, inverse: bool = False, counts: bool = False
) -> tuple[Tensor, ...]:
    return _unique(x, dim, False, inverse, counts)
