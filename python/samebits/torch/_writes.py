"""Every indexed write as one of the library's scatters, straight into the tensor's memory."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

from samebits._core import ArgumentError, scatters
from samebits.torch._tensors import BadIndex, share_storage, widened, working_type

Scatter: TypeAlias = Callable[[Tensor, Tensor, Tensor], None]


class Aim(NamedTuple):
    """Where in a tensor each of some values goes."""

    #: For each axis of the values, the tensor's axis that it runs along, or else -1.
    along: list[int]
    #: For each other axis of the tensor, an index that broadcasts to the values' shape.
    indices: dict[int, Tensor]
    #: Whether a negative index counts from the end.
    wraps: bool = False


def aim_along(rank: int, axis: int, index: Tensor) -> Aim:
    return Aim([-1 if each == axis else each for each in range(rank)], {axis: index})


def _as_rows(x: Tensor, aim: Aim, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A scatter's arguments. The last is a view of the memory that `x` spans."""
    indices = {axis: index.long() for axis, index in aim.indices.items()}
    cells, rows, width, pitch = scatters.locate(x, values.shape, aim.along, indices, aim.wraps)
    values = values.reshape(-1, width)
    if values.stride(1 if width > 1 else 0) != 1:
        values = values.clone(memory_format=torch.contiguous_format)
    return cells, values, x.as_strided((rows, width), (pitch, 1))


def _check_indices(x: Tensor, aim: Aim) -> None:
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
        _check_indices(x, aim)
    if share_storage(x, values):
        values = values.clone()
    if x.dtype == torch.complex128:  # wider than any element of the library's
        aim = Aim(
            [*aim.along, x.dim()], {k: i[..., None] for k, i in aim.indices.items()}, aim.wraps
        )
        x, values = torch.view_as_real(x), torch.view_as_real(values)
    try:
        scatter(*_as_rows(x, aim, values))
    except ArgumentError:
        _check_indices(x, aim)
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
    return bits.clamp(-1, 0).bitwise_and_(torch.iinfo(bits.dtype).max).bitwise_xor_(bits)


def _keep_greatest(cells: Tensor, values: Tensor, out: Tensor) -> None:
    """Compares as integers, whose greatest no order changes: -0 is below +0, and NaN on top."""
    integer = torch.int64 if out.dtype == torch.float64 else torch.int32
    keys = _flipped((values * 1).view(integer))  # a product's NaN is the positive one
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
    totals = x.new_full(x.shape, identity, dtype=working_type(x.dtype))
    counts = torch.zeros_like(totals)

    def count_and_fold(cells: Tensor, rows: Tensor, out: Tensor) -> None:
        hits = out.new_zeros(len(out), 1, dtype=torch.float64)
        scatters.add(cells, hits.new_ones(len(cells), 1), hits)
        counts.as_strided(out.shape, out.stride()).copy_(hits)
        fold(cells, rows, out)

    write(count_and_fold, totals, aim, -widened(values) if reduce == "amin" else widened(values))
    if reduce == "amin":
        totals.neg_()
    if include_self:
        totals = join(totals, x)
    if reduce == "mean":
        totals.div_(counts + include_self)
    return totals.to(x.dtype).where(counts > 0, x).contiguous()
