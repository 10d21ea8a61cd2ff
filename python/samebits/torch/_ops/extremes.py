"""The least and greatest elements, and their positions.

Those of integers are PyTorch's, which gives the first position on every device.
"""

from typing import Any

import torch
from torch import Tensor

from samebits._core import reductions
from samebits.torch._axes import (
    MAX_RANK,
    Dims,
    around,
    axis_of,
    check_has_elements,
    check_out,
    over,
    reduced_shape,
)
from samebits.torch._ops.sorting import topk
from samebits.torch._registry import ours
from samebits.torch._tensors import is_integral

_LONG_ROW = 1024


def _positions(x: Tensor, axis: int, keepdim: bool, greatest: bool) -> Tensor:
    if greatest and axis == x.dim() - 1 and x.shape[axis] >= _LONG_ROW:
        positions = topk(x, 1)[1]  # the same result, without a copy of x
        return positions if keepdim else positions.squeeze_(axis)
    positions = x.new_empty(reduced_shape(x, (axis,), keepdim), dtype=torch.int64)
    out = positions
    if not 0 < x.dim() <= MAX_RANK:
        x, axis = around(x, axis), 1
        out = positions.view(x.shape[0], x.shape[2])
    # To PyTorch the two zeros tie, and adding 0 leaves only one of them.
    reductions.locate(x + 0.0, axis, out, greatest)
    return positions


def _define(name: str) -> None:
    kernel = getattr(reductions, name)
    greatest = name == "max"

    @ours(name, f"a{name}")
    def values(
        x: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Tensor | None = None
    ) -> Any:
        if is_integral(x.dtype):
            return NotImplemented
        check_out(out, x.dtype)
        check_has_elements(name, x, dim)
        return over(kernel, x, dim, keepdim)

    @ours(f"arg{name}")
    def positions(
        x: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Tensor | None = None
    ) -> Any:
        if is_integral(x.dtype):
            return NotImplemented
        check_out(out, torch.int64)
        if dim is not None:
            check_has_elements(f"arg{name}", x, (dim,))
            return _positions(x, axis_of(x, dim), keepdim, greatest)
        if not x.numel():
            raise IndexError(
                f"arg{name}(): Expected reduction dim to be specified for input.numel() == 0."
            )
        return _positions(x.reshape(-1), 0, False, greatest).view([1] * x.dim() if keepdim else ())

    @ours(f"{name}.dim")
    def both(
        x: Tensor, dim: int, keepdim: bool = False, *, out: tuple[Tensor, Tensor] | None = None
    ) -> Any:
        if is_integral(x.dtype):
            return NotImplemented
        check_out(out, x.dtype, torch.int64)
        check_has_elements(name, x, (dim,))
        found = _positions(x, axis_of(x, dim), True, greatest)
        picked = x.gather(dim, found)
        return (picked, found) if keepdim else (picked.squeeze_(dim), found.squeeze_(dim))


_define("min")
_define("max")


@ours("aminmax", "_aminmax", "_aminmax.dim")
def aminmax(
    x: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: tuple[Tensor, Tensor] | None = None,
) -> Any:
    if is_integral(x.dtype):
        return NotImplemented
    check_out(out, x.dtype, x.dtype)
    dims = None if dim is None else (dim,)
    check_has_elements("aminmax", x, dims)
    return over(reductions.min, x, dims, keepdim), over(reductions.max, x, dims, keepdim)
