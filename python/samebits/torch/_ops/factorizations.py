"""QR, Householder's reflectors, Cholesky and triangular solves."""

import torch
from torch import Tensor

from samebits._core import factorizations
from samebits.torch._ops._matrices import (
    as_result,
    check_info,
    check_matrices,
    check_system,
    first_zero,
    identity,
    length,
    new_matrices,
    substitute,
    working_copy,
)
from samebits.torch._registry import ours


@ours("linalg_qr")
def qr(a: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    check_matrices("linalg.qr", a)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(
            f"qr received unrecognized mode '{mode}' but expected one of 'reduced' (default), "
            "'r', or 'complete'"
        )
    *batch, m, n = a.shape
    inner = m if mode == "complete" else min(m, n)
    q = None if mode == "r" else new_matrices(a, batch, m, inner)
    r = new_matrices(a, batch, inner, n)
    factorizations.qr(a, q, r)
    return a.new_empty(0) if q is None else q, r


def _reflect(reflectors: Tensor, tau: Tensor, j: int, x: Tensor) -> None:
    """Multiplies `x` by reflector `j` from the left, in place."""
    v = working_copy(reflectors[..., j:, j, None])
    v[..., 0, :] = 1
    rows = x[..., j:, :]
    rows -= v * ((v.mT @ rows) * tau[..., j, None, None])


@ours("geqrf")
def geqrf(a: Tensor) -> tuple[Tensor, Tensor]:
    check_matrices("torch.geqrf", a)
    *batch, m, n = a.shape
    work = working_copy(a)
    tau = work.new_zeros((*batch, min(m, n)))
    for j in range(min(m - 1, n)):
        head, tail = work[..., j, j, None], work[..., j + 1 :, j]
        below = length(tail, -1)
        is_done = below == 0
        diagonal = torch.where(is_done, head, -torch.hypot(head, below).copysign(head))
        tau[..., j, None] = ((diagonal - head) / diagonal).masked_fill_(is_done, 0)
        tail /= (head - diagonal).masked_fill_(is_done, 1)
        head.copy_(diagonal)
        _reflect(work, tau, j, work[..., j + 1 :])
    return as_result(work, a), tau.to(a.dtype)


def _check_reflectors(name: str, reflectors: Tensor, tau: Tensor) -> None:
    check_matrices(name, reflectors, tau)
    if tau.dim() != reflectors.dim() - 1 or tau.shape[:-1] != reflectors.shape[:-2]:
        raise RuntimeError(
            f"{name}: Expected tau to have one dimension less than input and its batch dimensions, "
            f"but got {list(tau.shape)} and {list(reflectors.shape)}"
        )
    if tau.size(-1) > min(reflectors.shape[-2:]):
        raise RuntimeError(f"{name}: tau.shape[-1] must be at most min(input.shape[-2:])")


@ours("linalg_householder_product")
def householder_product(reflectors: Tensor, tau: Tensor) -> Tensor:
    name = "torch.linalg.householder_product"
    _check_reflectors(name, reflectors, tau)
    m, n = reflectors.shape[-2:]
    if m < n:
        raise RuntimeError(f"{name}: input.shape[-2] must be at least input.shape[-1]")
    q = identity(reflectors, m, n).double()
    for j in reversed(range(tau.size(-1))):
        _reflect(reflectors, tau, j, q[..., j:])
    return as_result(q, reflectors)


@ours("ormqr")
def ormqr(
    reflectors: Tensor, tau: Tensor, other: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    _check_reflectors("torch.ormqr", reflectors, tau)
    check_matrices("torch.ormqr", other, reflectors)
    product = working_copy(other)
    rows = product if left else product.mT
    if rows.shape[:-1] != reflectors.shape[:-1]:
        raise RuntimeError(
            f"torch.ormqr: other is {list(other.shape)}, which does not match input's "
            f"{list(reflectors.shape)}"
        )
    steps = range(tau.size(-1))
    for j in steps if left == transpose else reversed(steps):
        _reflect(reflectors, tau, j, rows)
    return as_result(product, other)


@ours("linalg_cholesky_ex")
def cholesky_ex(
    a: Tensor, *, upper: bool = False, check_errors: bool = False
) -> tuple[Tensor, Tensor]:
    check_matrices("linalg.cholesky", a, square=True)
    *batch, n, _ = a.shape
    factor, info = new_matrices(a, batch, n, n), a.new_empty(batch, dtype=torch.int32)
    factorizations.cholesky(a, factor, info, upper)
    if check_errors:
        check_info("linalg.cholesky_ex", info)
    return factor, info


@ours("cholesky")
def cholesky(a: Tensor, upper: bool = False) -> Tensor:
    factor, info = cholesky_ex(a, upper=upper)
    check_info("cholesky", info)
    return factor


@ours("_cholesky_solve_helper")
def cholesky_solve(b: Tensor, factor: Tensor, upper: bool) -> Tensor:
    check_system("cholesky_solve", factor, b)
    lower = factor.mT if upper else factor
    return substitute(lower.mT, substitute(lower, b, upper=False), upper=True)


@ours("cholesky_inverse")
def cholesky_inverse(factor: Tensor, upper: bool = False) -> Tensor:
    check_matrices("cholesky_inverse", factor, square=True)
    check_info("cholesky_inverse", first_zero(factor.diagonal(0, -2, -1)))
    lower = factor.mT if upper else factor
    inverse = substitute(lower, identity(lower, lower.size(-1), lower.size(-1)), upper=False)
    return (inverse.mT @ inverse).mT


@ours("linalg_solve_triangular")
def solve_triangular(
    a: Tensor, b: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    check_system("linalg.solve_triangular", a, b, left)
    if left:
        return substitute(a, b, upper=upper, unit=unitriangular)
    return substitute(a.mT, b.mT, upper=not upper, unit=unitriangular).mT


@ours("triangular_solve")
def triangular_solve(
    b: Tensor, a: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Tensor, Tensor]:
    check_system("triangular_solve", a, b)
    x = substitute(a.mT if transpose else a, b, upper=upper != transpose, unit=unitriangular)
    return x, as_result(a.expand(*x.shape[:-1], -1), a)
