"""Writes through an index, which may name an element more than once.

Of the values copied to one element the last wins, and those added to it are summed first. Integer
arithmetic is PyTorch's, since no order changes it.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from samebits._core import scatters
from samebits.torch._axes import axis_of, check_out
from samebits.torch._registry import ours
from samebits.torch._tensors import (
    INDICES,
    BadIndex,
    check_indices,
    common_shape,
    is_integral,
    share_storage,
)
from samebits.torch._writes import Aim, aim_along, reduced, write

_MASKS = (torch.bool, torch.uint8)


def _check_types(name: str, x: Tensor, values: Tensor) -> None:
    if x.dtype != values.dtype:
        raise RuntimeError(
            f"{name}(): Expected self and source to have the same dtype, but got {x.dtype} and "
            f"{values.dtype}"
        )


def _check_writable(x: Tensor, *inputs: Tensor) -> None:
    if not x.is_contiguous() and any(
        size > 1 and not stride for size, stride in zip(x.shape, x.stride(), strict=True)
    ):
        raise RuntimeError(
            "unsupported operation: more than one element of the written-to tensor refers to a "
            "single memory location. Please clone() the tensor before performing the operation."
        )
    _check_apart(x, *inputs)


def _check_apart(x: Tensor, *inputs: Tensor) -> None:
    for y in inputs:
        if (
            share_storage(x, y)
            and x.is_contiguous()
            and y.is_contiguous()
            and max(x.data_ptr(), y.data_ptr())
            < min(x.data_ptr() + x.nbytes, y.data_ptr() + y.nbytes)
        ):
            raise RuntimeError(
                "unsupported operation: some elements of the input tensor and the written-to "
                "tensor refer to a single memory location. Please clone() the tensor before "
                "performing the operation."
            )


def _result(
    x: Tensor, aim: Aim, values: Tensor, reduce: str | None, include_self: bool, out: Tensor | None
) -> Tensor:
    """Works in `x` if that is `out`. Without `reduce` the values are copied."""
    if out is not None:
        check_out(out, x.dtype)
        _check_writable(out, values, *aim.indices.values())
    if not x.dim():
        return _result(x.view(1), aim, values, reduce, include_self, None).view(())
    if reduce is not None and (reduce != "sum" or not include_self):
        return reduced(x, aim, values, reduce, include_self)
    result = x if out is x else x.clone(memory_format=torch.contiguous_format)
    write(scatters.add if reduce else scatters.copy, result, aim, values)
    return result


def _by_axis(x: Tensor, indices: Sequence[Tensor | None]) -> dict[int, Tensor]:
    """The index of each axis that has one. A mask gives one to each of its axes."""
    found, axis = {}, 0
    for index in indices:
        if index is None:
            axis += 1
        elif index.dtype in INDICES:
            found[axis], axis = index.to(x.device), axis + 1
        elif index.dtype not in _MASKS:
            raise IndexError("tensors used as indices must be long, int, byte or bool tensors")
        elif index.shape != x.shape[axis : axis + index.dim()]:
            raise IndexError(
                f"The shape of the mask {list(index.shape)} does not match the shape of the "
                f"indexed tensor {list(x.shape)} at index {axis}"
            )
        else:
            found.update(enumerate(index.to(x.device).nonzero().unbind(1), axis))
            axis += index.dim()
    if axis > x.dim():
        raise IndexError(f"too many indices for tensor of dimension {x.dim()} (got {axis})")
    return found


def _aim_by_indexing(x: Tensor, by_axis: dict[int, Tensor]) -> tuple[Aim, list[int]]:
    """NumPy's rules, and the shape of `x[indices]`."""
    shapes = [index.shape for index in by_axis.values()]
    try:
        common = common_shape(*shapes) if shapes else ()
    except RuntimeError:
        raise IndexError(
            "shape mismatch: indexing tensors could not be broadcast together with shapes "
            + ", ".join(str(list(each)) for each in shapes)
        ) from None
    are_adjacent = by_axis and max(by_axis) - min(by_axis) < len(by_axis)
    before = range(min(by_axis) if are_adjacent else 0)
    after = [axis for axis in range(len(before), x.dim()) if axis not in by_axis]
    if after:
        by_axis = {i: index.view(*index.shape, *[1] * len(after)) for i, index in by_axis.items()}
    shape = [*x.shape[: len(before)], *common, *(x.shape[axis] for axis in after)]
    return Aim([*before, *[-1] * len(common), *after], by_axis, wraps=True), shape


@ours("_index_put_impl_")
def index_put(
    x: Tensor,
    indices: Sequence[Tensor | None],
    values: Tensor,
    accumulate: bool = False,
    unsafe: bool = False,
) -> Any:
    given = [index for index in indices if index is not None]
    if accumulate:
        if is_integral(x.dtype):
            return NotImplemented
    elif (len(given) == 1 and given[0].dtype in _MASKS) or all(i.numel() < 2 for i in given):
        return NotImplemented  # no element is named twice
    by_axis = _by_axis(x, indices)
    if not accumulate and values.numel() == 1 and x.numel():
        # Any order gives the same. Reading first finds a bad index before anything is written.
        sizes = [x.shape[axis] for axis in by_axis]
        x.new_empty((), dtype=torch.bool).expand(sizes)[tuple(by_axis.values())]
        return NotImplemented
    _check_types("index_put_", x, values)
    _check_apart(x, values, *given)
    aim, shape = _aim_by_indexing(x, by_axis)
    try:
        values = values.expand(shape)
    except RuntimeError:
        raise RuntimeError(
            f"shape mismatch: value tensor of shape {list(values.shape)} cannot be broadcast to "
            f"indexing result of shape {shape}"
        ) from None
    write(scatters.add if accumulate else scatters.copy, x, aim, values.to(x.device))
    return x


@ours("put_")
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Any:
    if accumulate and is_integral(x.dtype):
        return NotImplemented
    if index.dtype != torch.int64:
        raise RuntimeError(f"put_(): Expected a long tensor for index, but got {index.dtype}")
    _check_types("put_", x, source)
    if index.numel() != source.numel():
        raise IndexError(
            "put_(): Expected source and index to have the same number of elements, but got "
            f"{source.numel()} and {index.numel()}"
        )
    _check_writable(x, index, source)
    dense = x.contiguous()
    aim = Aim([-1], {0: index.reshape(-1)}, wraps=True)
    write(scatters.add if accumulate else scatters.copy, dense.view(-1), aim, source.reshape(-1))
    return x if dense is x else x.copy_(dense)


def _slices(name: str, x: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[Aim, Tensor]:
    """For the operators that write slice i of `source` to slice `index[i]` of `x`."""
    axis = axis_of(x, dim)
    if index.dim() > 1:
        raise IndexError(f"{name}(): Index is supposed to be a vector, but got {list(index.shape)}")
    check_indices(name, index)
    _check_types(name, x, source)
    shape = list(x.shape or (1,))
    shape[axis] = index.numel()
    if list(source.shape or (1,)) != shape:
        raise BadIndex(
            f"{name}(): for self of shape {list(x.shape)} and {index.numel()} indices at dim "
            f"{dim}, source must have the shape {shape}, but got {list(source.shape)}"
        )
    index = index.view(index.numel(), *[1] * (len(shape) - 1 - axis))
    return aim_along(len(shape), axis, index), source if source.dim() else source.view(1)


@ours("index_copy")
def index_copy(
    x: Tensor, dim: int, index: Tensor, source: Tensor, *, out: Tensor | None = None
) -> Any:
    if index.numel() < 2 or index.dtype != torch.int64:
        return NotImplemented  # no slice is named twice, or PyTorch rejects the index
    return _result(x, *_slices("index_copy_", x, dim, index, source), None, True, out)


@ours("index_add")
def index_add(
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    alpha: float = 1,
    out: Tensor | None = None,
) -> Any:
    if is_integral(x.dtype):
        return NotImplemented
    aim, values = _slices("index_add_", x, dim, index, source)
    return _result(x, aim, values if alpha == 1 else values * alpha, "sum", True, out)


def _chosen(reduce: str, *known: str) -> str:
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    if reduce not in known:
        raise RuntimeError(f"reduce argument must be one of {', '.join(known)}, got {reduce}")
    return reduce


@ours("index_reduce")
def index_reduce(
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Tensor | None = None,
) -> Any:
    if is_integral(x.dtype):
        return NotImplemented
    reduce = _chosen(reduce, "prod", "mean", "amax", "amin")
    return _result(x, *_slices("index_reduce_", x, dim, index, source), reduce, include_self, out)


def _elements(x: Tensor, dim: int, index: Tensor, source: Tensor | float) -> tuple[Aim, Tensor]:
    """For the operators whose index has an entry for each element that is written."""
    axis, rank = axis_of(x, dim), x.dim() or 1
    if not isinstance(source, Tensor):
        source = x.new_full((), source).expand(index.shape)
    _check_types("scatter", x, source)
    if not index.numel():
        return Aim([-1], {}), x.new_empty(0)
    check_indices("scatter", index)
    if not rank == (index.dim() or 1) == (source.dim() or 1):
        raise RuntimeError(
            "Index tensor must have the same number of dimensions as self and src tensors"
        )
    shape = index.shape or (1,)
    sizes = enumerate(zip(shape, x.shape or (1,), source.shape or (1,), strict=True))
    if any(size > given or (size > room and i != axis) for i, (size, room, given) in sizes):
        raise RuntimeError(
            f"Expected index {list(index.shape)} to be no larger than self {list(x.shape)} apart "
            f"from dimension {axis} and to be no larger size than src {list(source.shape)}"
        )
    if source.shape != shape:
        source = source.as_strided(shape, source.stride() or (1,))
    return aim_along(rank, axis, index), source


@ours("scatter.src", "scatter.value", "scatter.reduce", "scatter.value_reduce")
def scatter(
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor | float,
    *,
    reduce: str | None = None,
    out: Tensor | None = None,
) -> Any:
    if reduce is not None:
        if is_integral(x.dtype):
            return NotImplemented
        reduce = "sum" if _chosen(reduce, "add", "multiply") == "add" else "prod"
    return _result(x, *_elements(x, dim, index, source), reduce, True, out)


@ours("scatter_add", "scatter_reduce.two")
def scatter_reduce(
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str = "sum",
    *,
    include_self: bool = True,
    out: Tensor | None = None,
) -> Any:
    if is_integral(x.dtype):
        return NotImplemented
    reduce = _chosen(reduce, "sum", "prod", "mean", "amax", "amin")
    return _result(x, *_elements(x, dim, index, source), reduce, include_self, out)


@ours("unfold_backward")
def unfold_backward(grad: Tensor, shape: Sequence[int], dim: int, size: int, step: int) -> Any:
    if is_integral(grad.dtype):
        return NotImplemented
    result = grad.new_zeros(shape)
    windows = result.unfold(dim, size, step)
    write(scatters.add, windows, Aim([*range(windows.dim())], {}), grad.expand(windows.shape))
    return result
