"""Every indexed write as one of the library's scatters, straight into the tensor's memory."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

from samebits._core import ArgumentError, scatters
from samebits.torch._tensors import widened, working_type

Scatter: TypeAlias = Callable[[Tensor, Tensor, Tensor], None]


class BadIndex(IndexError, RuntimeError):
    """PyTorch raises the one or the other, by operator."""


class Aim(NamedTuple):
    """Where in a tensor each of some values goes."""

    #: For each axis of the values, the tensor's axis that it runs along, if any.
    along: Sequence[int | None]
    #: For each other axis of the tensor, an index that broadcasts to the values' shape.
    indices: dict[int, Tensor]
    #: Whether a negative index counts from the end.
    wraps: bool = False


def aim_along(rank: int, axis: int, index: Tensor) -> Aim:
    return Aim([None if each == axis else each for each in range(rank)], {axis: index})


def _row_axes(x: Tensor, aim: Aim, shape: Sequence[int]) -> tuple[int, int, int]:
    """How many of the values' last axes make a row of `x`, its width, and the rows' distance."""
    strides, count, width = x.stride(), 0, 1
    for size, axis in zip(reversed(shape), reversed(aim.along), strict=True):
        place = -1 - count
        if size != 1 and (
            axis is None
            or strides[axis] != width
            or any(
                index.dim() > count and index.shape[place] != 1 and index.stride(place)
                for index in aim.indices.values()
            )
        ):
            break
        count, width = count + 1, width * size
    others = [*aim.along[: len(shape) - count], *aim.indices]
    pitch = math.gcd(*(strides[i] for i in others if i is not None and x.shape[i] > 1)) or width
    return (count, width, pitch) if 1 < width <= pitch else (0, 1, 1)


def _as_rows(x: Tensor, aim: Aim, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A scatter's arguments. The last is a view of the memory that `x` spans."""
    count, width, pitch = _row_axes(x, aim, values.shape)
    shape = values.shape[: values.dim() - count]
    cells = x.new_zeros((*shape, *[1] * count), dtype=torch.int64)
    last = 0
    for place, (size, axis) in enumerate(zip(shape, aim.along, strict=False)):
        if axis is not None and size > 1:
            step = x.stride(axis) // pitch
            positions = torch.arange(size, device=x.device)
            positions = positions.view(size, *[1] * (values.dim() - 1 - place))
            scatters.advance(cells, positions, 0, size, step)
            last += (size - 1) * step
    for axis, index in aim.indices.items():
        size, step = x.shape[axis], x.stride(axis) // pitch
        first_column = index
        if any(extent > 1 for extent in index.shape[max(index.dim() - count, 0) :]):
            first_column = index.as_strided(cells.shape, index.expand(values.shape).stride())
        scatters.advance(cells, first_column.long(), -size if aim.wraps else 0, size, step)
        last += (size - 1) * step
    values = values.reshape(-1, width)
    if values.stride(1 if width > 1 else 0) != 1:
        values = values.clone(memory_format=torch.contiguous_format)
    return cells.view(-1), values, x.as_strided((last + 1, width), (pitch, 1))


def check_indices(x: Tensor, aim: Aim) -> None:
    for axis, index in aim.indices.items():
        size = x.shape[axis]
        bad = index[(index < (-size if aim.wraps else 0)) | (index >= size)]
        if bad.numel():
            raise BadIndex(
                f"index {int(bad[0])} is out of bounds for dimension {axis} with size {size}"
            ) from None


def write(scatter: Scatter, x: Tensor, aim: Aim, values: Tensor) -> None:
    """The values that meet in an element arrive in their row-major order, whatever the strides."""
    if not values.numel():
        return
    if not x.numel():
        check_indices(x, aim)
    if torch._C._is_alias_of(x, values):
        values = values.clone()
    try:
        scatter(*_as_rows(x, aim, values))
    except ArgumentError:
        check_indices(x, aim)
        raise


def _multiply(cells: Tensor, values: Tensor, out: Tensor) -> None:
    """Sets rows to the product of their values, by a tree that joins neighbours."""
    cells, order = cells.sort(stable=True)
    values = values[order]
    ranks = torch.arange(len(cells), device=cells.device) - torch.searchsorted(cells, cells)
    while (right := (is_right := ranks & 1 == 1).nonzero().view(-1)).numel():
        values[right - 1] *= values[right]
        left = (~is_right).nonzero().view(-1)
        cells, values, ranks = cells[left], values[left], ranks[left] >> 1
    scatters.copy(cells, values, out)


def _flipped(bits: Tensor) -> Tensor:
    """Turns the bits of floats into integers that have their order, and back."""
    kind = torch.iinfo(bits.dtype)
    return bits ^ (bits >> kind.bits - 1 & kind.max)


def _keep_greatest(cells: Tensor, values: Tensor, out: Tensor) -> None:
    """Compares as integers, whose greatest no order changes: -0 is below +0, and NaN on top."""
    integer = torch.int64 if out.dtype == torch.float64 else torch.int32
    keys = _flipped(values.view(integer)).masked_fill_(values.isnan(), torch.iinfo(integer).max)
    greatest = _flipped(out.view(integer))
    greatest.scatter_reduce_(0, cells[:, None].expand(keys.shape), keys, "amax")
    out.view(integer).copy_(_flipped(greatest))


_FOLDS: dict[str, tuple[Scatter, float, Callable[[Tensor, Tensor], Tensor]]] = {
    "sum": (scatters.add, 0, torch.add),
    "mean": (scatters.add, 0, torch.add),
    "prod": (_multiply, 1, torch.mul),
    "amax": (_keep_greatest, -math.inf, torch.maximum),
    "amin": (_keep_greatest, -math.inf, torch.minimum),
}


def reduced(x: Tensor, aim: Aim, values: Tensor, reduce: str, include_self: bool) -> Tensor:
    """`x` with each element that floating-point values are aimed at replaced by their reduction."""
    fold, identity, join = _FOLDS[reduce]
    counts = x.new_zeros(x.shape, dtype=torch.float64)
    write(scatters.add, counts, aim, counts.new_ones(()).expand(values.shape))
    totals = x.new_full(x.shape, identity, dtype=working_type(x.dtype))
    write(fold, totals, aim, -widened(values) if reduce == "amin" else widened(values))
    if reduce == "amin":
        totals.neg_()
    if include_self:
        totals = join(totals, x)
    if reduce == "mean":
        totals.div_((counts + include_self).to(totals.dtype))
    return totals.to(x.dtype).where(counts > 0, x).contiguous()
