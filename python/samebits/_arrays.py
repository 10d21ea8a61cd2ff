"""Calls on NumPy arrays. They only arrange memory: every number comes from the C++ library."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike, NDArray

from samebits import _core


def _numbers(call: str, given: ArrayLike) -> NDArray[Any]:
    if isinstance(given, np.ma.MaskedArray):
        raise TypeError(f"samebits.{call} would ignore a mask; pass filled() or compressed()")
    x = np.asarray(given)
    if x.dtype.kind not in "biuf" or x.itemsize > 8:
        raise TypeError(f"samebits.{call} takes real numbers of up to 64 bits, but not {x.dtype}")
    return x


def _readable(x: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """`x` itself if the library can read it where it lies, and else a copy."""
    in_place = x.flags.aligned and all(step >= 0 and step % x.itemsize == 0 for step in x.strides)
    return x.astype(dtype.newbyteorder("="), copy=not in_place)


def _term_type(*arrays: NDArray[Any]) -> np.dtype[Any]:
    common = np.result_type(*arrays)
    return common if common.kind == "f" else np.dtype("uint64" if common.kind == "u" else "int64")


def _total_type(terms: np.dtype[Any]) -> DTypeLike:
    return np.float32 if terms == np.float16 else terms


def sum(
    x: ArrayLike,
    axis: int | tuple[int, ...] | None = None,
    *,
    keepdims: bool = False,
    exact: bool = False,
    threads: int = 0,
) -> Any:
    """The sum over some axes or all, by the fixed tree over the elements in row-major order.

    With `exact` it is the real-number sum, rounded once. `threads` changes no bit.
    """
    x = _numbers("sum", x)
    x = _readable(x, _term_type(x))
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    shape = [1 if i in axes else size for i, size in enumerate(x.shape)]
    out = np.empty(shape, _total_type(x.dtype))
    _core.sum(x, axes, out, bool(exact), threads)
    return (out if keepdims else out.squeeze(axes))[()]


def dot(x: ArrayLike, y: ArrayLike, *, exact: bool = False, threads: int = 0) -> Any:
    """The sum of the products of two vectors' elements. With `exact`, none is rounded."""
    x, y = _numbers("dot", x), _numbers("dot", y)
    if x.ndim != 1 or y.ndim != 1:
        raise ValueError(f"samebits.dot takes vectors, not {x.shape} and {y.shape}; use matmul")
    terms = _term_type(x, y)
    x, y = (np.ascontiguousarray(_readable(each, terms)) for each in (x, y))
    out = np.empty(1, _total_type(terms))
    _core.dot(x, y, out, bool(exact), threads)
    return out[0]


def matmul(a: ArrayLike, b: ArrayLike, *, threads: int = 0) -> Any:
    """`a @ b`. An element depends only on its row of `a` and its column of `b`."""
    a, b = _numbers("matmul", a), _numbers("matmul", b)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"samebits.matmul cannot multiply {a.shape} by {b.shape}")
    added = (-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)
    common = np.result_type(a, b)
    a = _readable(a[np.newaxis] if a.ndim == 1 else a, common)
    b = _readable(b[:, np.newaxis] if b.ndim == 1 else b, common)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    out = np.empty((*batch, a.shape[-2], b.shape[-1]), a.dtype)
    a, b = (np.broadcast_to(each, batch + each.shape[-2:]) for each in (a, b))
    _core.matmul(a, b, out, threads)
    return out.squeeze(added)[()]


def digest(x: ArrayLike) -> int:
    """XXH64 of the elements' little-endian bytes, in row-major order."""
    x = _numbers("digest", x)
    return _core.digest(np.ravel(x.astype(x.dtype.newbyteorder("<"), copy=False)).view(np.uint8))
