"""Sums, products, means, variances and norms over axes."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from samebits._core import reductions
from samebits.torch._axes import (
    Dims,
    axis_of,
    check_out,
    chosen_type,
    count_over,
    over,
)
from samebits.torch._registry import ours
from samebits.torch._tensors import NARROW, REALS, is_integral, real_type, widened


def _folded(
    kernel: Callable[..., Tensor],
    x: Tensor,
    dim: Dims,
    keepdim: bool,
    dtype: torch.dtype | None,
    out: Tensor | None,
) -> Any:
    if dtype is not None or out is not None or x.dtype not in REALS:
        dtype = chosen_type(x, dtype, out)
        if dtype.is_complex and kernel is not reductions.product:
            x = x.to(dtype)
            return torch.complex(*(over(kernel, part, dim, keepdim) for part in (x.real, x.imag)))
        if is_integral(dtype):
            return NotImplemented
        x = x.to(dtype)
    return over(kernel, x, dim, keepdim)


@ours("sum", "sum.dim_IntList")
def sum_over(
    x: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Any:
    return _folded(reductions.sum, x, dim, keepdim, dtype, out)


@ours("nansum")
def nansum(
    x: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Tensor:
    if not is_integral(x.dtype):
        x = x.masked_fill(x.isnan(), 0)
    return x.sum(dim, keepdim, dtype=dtype if out is None else chosen_type(x, dtype, out))


@ours("prod", "prod.dim_int")
def prod(
    x: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Any:
    return _folded(reductions.product, x, None if dim is None else (dim,), keepdim, dtype, out)


@ours("trace")
def trace(x: Tensor) -> Tensor:
    if x.dim() != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {x.dim()}")
    return x.diagonal().sum()


@ours("mean", "mean.dim")
def mean(
    x: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Any:
    if (dtype is None and out is None and x.dtype in REALS) or (dtype or x.dtype).is_complex:
        return _folded(reductions.mean, x, dim, keepdim, dtype, out)
    real_type("mean()", dtype or x.dtype)
    dtype = chosen_type(x, dtype, out)
    real_type("mean()", dtype)
    # PyTorch rounds only the result to 16 bits.
    return over(
        reductions.mean, x.to(torch.float32 if dtype in NARROW else dtype), dim, keepdim
    ).to(dtype)


@ours("logsumexp")
def logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    if is_integral(x.dtype):
        x = x.to(torch.get_default_dtype())
    return over(reductions.logsumexp, x, dim, keepdim)


def _variance(
    kernel: Callable[..., Tensor], x: Tensor, dim: Dims, correction: float | None, keepdim: bool
) -> Tensor:
    real_type("std or var", x.dtype)
    correction = 1 if correction is None else correction
    count = count_over(x, dim)
    if count <= correction:
        warnings.warn(
            "var(): degrees of freedom is <= 0. Correction should be strictly less than the "
            "reduction factor (input numel divided by output numel).",
            stacklevel=5,
        )
    if 0 <= correction <= count and correction == int(correction):
        return over(kernel, x, dim, keepdim, int(correction))
    factor = count / (count - correction) if count > correction else math.inf
    return over(reductions.variance_in_double, x, dim, keepdim, 0) * factor


@ours("var.correction")
def var(
    x: Tensor, dim: Dims = None, *, correction: float | None = None, keepdim: bool = False
) -> Tensor:
    return _variance(reductions.variance, x, dim, correction, keepdim).to(x.dtype)


@ours("std.correction")
def std(
    x: Tensor, dim: Dims = None, *, correction: float | None = None, keepdim: bool = False
) -> Tensor:
    """In double, since the variance may be out of the type's range where its root is not."""
    return _variance(reductions.variance_in_double, x, dim, correction, keepdim).sqrt().to(x.dtype)


@ours("var_mean.correction")
def var_mean(
    x: Tensor, dim: Dims = None, *, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    return var(x, dim, correction=correction, keepdim=keepdim), mean(x, dim, keepdim)


@ours("std_mean.correction")
def std_mean(
    x: Tensor, dim: Dims = None, *, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    return std(x, dim, correction=correction, keepdim=keepdim), mean(x, dim, keepdim)


_NORMS = {1: reductions.norm_one, 2: reductions.norm_two, math.inf: reductions.norm_infinity}


def _norm(x: Tensor, order: float, dim: Dims, keepdim: bool) -> Tensor:
    if kernel := _NORMS.get(order):
        return over(kernel, x, dim, keepdim)
    if order == 0:
        return x.ne(0).sum(dim, keepdim).to(x.dtype)
    sizes = widened(x).abs()
    if not x.numel():
        return sizes.pow(order).sum(dim, keepdim).pow(1 / order).to(x.dtype)
    if order == -math.inf:
        return over(reductions.min, sizes, dim, keepdim).to(x.dtype)
    # The greatest term becomes 1, so that no power overflows.
    scale = over(reductions.max if order > 0 else reductions.min, sizes, dim, True)
    scale.masked_fill_((scale == 0) | (scale == math.inf), 1)
    total = sizes.div_(scale).pow_(order).sum(dim, keepdim)
    return (total.double().pow(1 / order) * scale.view_as(total)).to(x.dtype)


def _for_norm(x: Tensor, order: float, dtype: torch.dtype | None) -> Tensor:
    if isinstance(order, complex):
        raise RuntimeError(
            "linalg.vector_norm: Expected a non-complex scalar as the order of norm."
        )
    if x.is_complex() and dtype is None:
        return x.abs()
    real_type("linalg.vector_norm", x.dtype)
    if dtype is None:
        return x
    if dtype not in REALS or torch.promote_types(x.dtype, dtype) != dtype:
        raise RuntimeError(
            f"linalg.vector_norm: the dtype of the input ({x.dtype}) should be convertible "
            f"without narrowing to the specified dtype ({dtype}), which should be real"
        )
    return x.to(dtype)


@ours("linalg_vector_norm")
def vector_norm(
    x: Tensor,
    order: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Tensor:
    x = _for_norm(x, order, dtype)
    check_out(out, x.dtype)
    if (order < 0 or order == math.inf) and not count_over(x, dim):
        raise RuntimeError(
            f"linalg.vector_norm cannot compute the {order} norm on an empty tensor or dimension "
            "because the operation does not have an identity"
        )
    return _norm(x, order, dim, keepdim)


@ours("norm.ScalarOpt_dim", "norm.ScalarOpt_dim_dtype")
def norm(
    x: Tensor,
    order: float | None,
    dim: Dims,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    out: Tensor | None = None,
) -> Tensor:
    real_type("norm()", dtype or x.dtype)
    x = x.to(chosen_type(x, dtype, out))
    return vector_norm(x, 2 if order is None else order, dim, keepdim)


@ours("linalg__powsum")
def powsum(
    x: Tensor,
    order: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
) -> Tensor:
    x = _for_norm(x, order, dtype)
    return widened(x).abs().pow_(order).sum(dim, keepdim).to(x.dtype)


@ours("renorm")
def renorm(x: Tensor, order: float, dim: int, maxnorm: float) -> Tensor:
    if isinstance(order, complex) or isinstance(maxnorm, complex):
        raise RuntimeError("renorm: p and maxnorm must be real-valued")
    if not order > 0:
        raise RuntimeError("renorm: non-positive-norm not supported")
    if not maxnorm >= 0:
        raise RuntimeError(f"renorm: expected maxnorm to be >= 0 but got {maxnorm}")
    if x.dim() < 2:
        raise RuntimeError(f"renorm: input needs at least 2 dimensions, got {x.dim()} dimensions")
    others = [axis for axis in range(x.dim()) if axis != axis_of(x, dim)]
    return limited(x, vector_norm(widened(x), order, others, True), maxnorm)


def limited(x: Tensor, norms: Tensor, maxnorm: float) -> Tensor:
    """Scales down the parts of `x` whose `norms` are above `maxnorm`."""
    factors = torch.full_like(norms, maxnorm).div_(norms + 1e-7)
    return (x * factors.where(norms > maxnorm, 1)).to(x.dtype)
