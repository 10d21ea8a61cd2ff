"""PyTorch's rules for the axes and types of reductions."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

Dims: TypeAlias = list[int] | tuple[int, ...] | None

MAX_RANK = 8


def axis_of(x: Tensor, dim: int) -> int:
    """A tensor without axes counts as having one."""
    rank = x.dim() or 1
    if not -rank <= dim < rank:
        raise IndexError(
            f"Dimension out of range (expected to be in range of [{-rank}, {rank - 1}], "
            f"but got {dim})"
        )
    return dim % rank


def axes_of(x: Tensor, dims: Dims) -> list[int]:
    """In rising order. No `dims` stand for all."""
    axes = sorted(axis_of(x, dim) for dim in dims or range(x.dim()))
    if len(set(axes)) < len(axes):
        raise RuntimeError(f"a dim appears multiple times in the list of dims {dims}")
    return axes if x.dim() else []


def count_over(x: Tensor, dims: Dims) -> int:
    return math.prod(x.shape[axis] for axis in axes_of(x, dims))


def reduced_shape(x: Tensor, axes: Sequence[int], keepdim: bool) -> list[int]:
    return [1 if i in axes else size for i, size in enumerate(x.shape) if keepdim or i not in axes]


def over(kernel: Callable[..., Tensor], x: Tensor, dims: Dims, keepdim: bool, *more: int) -> Tensor:
    """Calls one of the library's reductions, also if `x` has more axes than it takes."""
    if x.dim() <= MAX_RANK:
        return kernel(x, dims, keepdim, *more)
    axes = axes_of(x, dims)
    shape = reduced_shape(x, axes, keepdim)
    rows = x.movedim(axes, list(range(-len(axes), 0)))
    return kernel(rows.reshape(math.prod(shape), count_over(x, dims)), (1,), False, *more).view(
        shape
    )


def around(x: Tensor, axis: int) -> Tensor:
    """With three axes: those before `axis`, that one, and those after."""
    shape = x.shape or (1,)
    return x.reshape(math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))


def check_has_elements(name: str, x: Tensor, dims: Dims) -> None:
    """For the reductions that have no result for no elements."""
    if x.numel():
        return
    if not dims:
        raise RuntimeError(
            f"{name}(): Expected reduction dim to be specified for input.numel() == 0. "
            "Specify the reduction dim with the 'dim' argument."
        )
    for axis in axes_of(x, dims):
        if not x.shape[axis]:
            raise IndexError(f"{name}(): Expected reduction dim {axis} to have non-zero size.")


def check_out(out: Tensor | tuple[Tensor, ...] | None, *dtypes: torch.dtype) -> None:
    """For the operators that cast nothing to their `out`."""
    if out is not None:
        for each, dtype in zip(out if isinstance(out, tuple) else (out,), dtypes, strict=True):
            if each.dtype != dtype:
                raise RuntimeError(
                    f"Expected out tensor to have dtype {dtype}, but got {each.dtype} instead"
                )


def chosen_type(x: Tensor, dtype: torch.dtype | None, out: Tensor | None) -> torch.dtype:
    """The type to which a sum or the like converts `x` first."""
    if out is None:
        return dtype or x.dtype
    check_out(out, dtype or out.dtype)
    return out.dtype
