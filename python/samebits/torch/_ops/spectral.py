"""Singular values, symmetric eigenvalues, least squares and the matrix exponential, in float64."""

import math

import torch
from torch import Tensor

from samebits.torch._ops._matrices import (
    as_result,
    check_matrices,
    holds_vectors,
    identity,
    length,
    magnitude,
    working_copy,
)
from samebits.torch._ops.factorizations import qr
from samebits.torch._registry import ours
from samebits.torch._tensors import common_batch, widened

_EPSILON = torch.finfo(torch.float64).eps
_NEGLIGIBLE = 1e-80  # a row's squared length, in a matrix of magnitude 1
_MOST_SWEEPS = 60
_LinAlgError = torch.linalg.LinAlgError  # type: ignore[attr-defined]


def _orthogonalize(x: Tensor, width: int) -> Tensor:
    """Rotates pairs of rows until their first `width` columns are orthogonal (Jacobi's method).

    Each step rotates all neighbours, and then moves the rows as in a round-robin tournament. A
    matrix that has converged no longer changes, so it does not depend on its batch.
    """
    *batch, count, columns = x.shape
    if count < 2:
        return x
    if count % 2:
        x = torch.cat((x, x.new_zeros((*batch, 1, columns))), -2)
    size = x.size(-2)
    ring = [*range(2, size, 2), *range(size - 1, 0, -2)]
    source = {0: 0} | {place: ring[i - 1] for i, place in enumerate(ring)}
    moves = torch.tensor([source[place] for place in range(size)], device=x.device)
    tolerance = _EPSILON * _EPSILON * max(width, 16)
    for _ in range(_MOST_SWEEPS):
        has_rotated = x.new_zeros((*batch, size // 2), dtype=torch.bool)
        for _ in range(size - 1):
            pairs = x.view(*batch, size // 2, 2, columns)
            front = pairs[..., :width]
            first, second = (front * front).sum(-1).unbind(-1)
            mixed = (front[..., 0, :] * front[..., 1, :]).sum(-1)
            rotates = mixed * mixed > (first * second).mul_(tolerance)
            rotates &= torch.minimum(first, second) > _NEGLIGIBLE
            has_rotated |= rotates
            angle = (mixed + mixed).div_(second - first).atan_().mul_(0.5).masked_fill_(~rotates, 0)
            sine, cosine = angle.sin(), angle.cos()
            rotation = torch.stack((cosine, -sine, sine, cosine), -1).view(*angle.shape, 2, 2)
            x = (rotation @ pairs).view(x.shape).index_select(-2, moves)
        if not has_rotated.any():
            return x[..., :count, :] + 0.0  # an idle step may change the sign of a zero
    raise _LinAlgError("The Jacobi rotations failed to converge")


def _rows_in(order: Tensor, x: Tensor) -> Tensor:
    return x.gather(-2, order[..., None].expand(x.shape))


@ours("_linalg_eigh")
def eigh(a: Tensor, triangle: str = "L", compute_v: bool = True) -> tuple[Tensor, Tensor]:
    check_matrices("linalg.eigh", a, square=True)
    if triangle.upper() not in ("L", "U"):
        raise RuntimeError(f"Expected UPLO argument to be 'L' or 'U', but got {triangle}")
    values, vectors = a.new_empty(a.shape[:-1]), a
    if a.numel():
        lower = working_copy(a if triangle.upper() == "L" else a.mT).tril_()
        scale = magnitude(lower, [-2, -1])
        symmetric = (lower + lower.tril(-1).mT).div_(scale)
        # The shift makes it positive definite, so that its rows turn into the eigenvectors.
        shifted = symmetric.clone()
        shift = symmetric.abs().sum(-1).amax(-1, keepdim=True).clamp_min_(1).mul_(2)
        shifted.diagonal(0, -2, -1).add_(shift)
        rows = _orthogonalize(shifted, a.size(-1))
        rows /= length(rows, -1)
        quotients, order = ((rows @ symmetric) * rows).sum(-1).sort(stable=True)
        values.copy_(quotients * scale[..., 0])
        vectors = _rows_in(order, rows).mT
    return values, as_result(vectors, a) if compute_v else a.new_empty(0)


def _decompose(name: str, a: Tensor, full: bool, vectors: bool) -> tuple[Tensor, Tensor, Tensor]:
    """u, s and v in float64, where a = u diag(s) vᵀ. Without `vectors`, only s has a meaning."""
    *batch, m, n = a.shape
    if m < n:
        v, s, u = _decompose(name, a.mT, full, vectors)
        return u, s, v
    work = working_copy(a)
    if work.numel() == 0:
        return (
            identity(work, m, m if full else n),
            work.new_empty((*batch, n)),
            identity(work, n, n),
        )
    scale = magnitude(work, [-2, -1])
    if not (scale < math.inf).all():
        raise _LinAlgError(
            f"{name}: The algorithm failed to converge because the input matrix contained "
            "non-finite values."
        )
    u, r = qr(work.div_(scale), "r" if not vectors else "complete" if full else "reduced")
    r = r[..., :n, :]
    rows = _orthogonalize(torch.cat((r, identity(r, n, n)), -1) if vectors else r.contiguous(), n)
    s, order = length(rows[..., :n], -1)[..., 0].sort(descending=True, stable=True)
    v = r
    if vectors:
        rows = _rows_in(order, rows)
        u[..., :n] = u[..., :n] @ rows[..., n:].mT
        # QR scales the rows to length 1, and replaces those that have vanished.
        v, lengths = qr(rows[..., :n].mT)
        v = torch.where(lengths.diagonal(0, -2, -1)[..., None, :] < 0, -v, v)
    return u, s * scale[..., 0], v


@ours("_linalg_svd")
def svd(
    a: Tensor, full_matrices: bool = False, compute_uv: bool = True, *, driver: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    check_matrices("linalg.svd", a)
    if driver is not None and a.is_cpu:
        raise RuntimeError("torch.linalg.svd: `driver=` is only supported on CUDA inputs")
    u, s, v = _decompose("linalg.svd", a, full_matrices, compute_uv)
    if compute_uv:
        return as_result(u, a), s.to(a.dtype), as_result(v.mT, a)
    return a.new_empty(0), s.to(a.dtype), a.new_empty(0)


@ours("linalg_lstsq")
def lstsq(
    a: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Every driver gives the solution of least norm. It only decides what else is returned."""
    name = "torch.linalg.lstsq"
    check_matrices(name, a, b)
    driver = driver.lower() if driver is not None else "gelsy" if a.is_cpu else "gels"
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"{name}: `driver` should be one of (gels, gelsy, gelsd, gelss)")
    if not 0 <= a.dim() - b.dim() <= 1:
        raise RuntimeError(f"{name}: other must have as many dimensions as input, or one less")
    is_vector = holds_vectors(a, b)
    columns = (b[..., None] if is_vector else b).double()
    m, n = a.shape[-2:]
    if columns.size(-2) != m:
        raise RuntimeError(f"{name}: input.size(-2) should match the rows of other")
    if rcond is None or rcond < 0:
        rcond = torch.finfo(a.dtype).eps * (max(m, n) if rcond is None else 1)

    u, s, v = _decompose(name, a, full=False, vectors=True)
    s = s.expand(*common_batch(a, columns), -1)
    counts = s > s[..., :1] * rcond
    x = v @ ((u.mT @ columns) / s[..., None]).masked_fill_(~counts[..., None], 0)
    residuals = a.new_empty(0)
    if m > n and (driver == "gels" or (driver != "gelsy" and counts.all())):
        errors = a.double() @ x - columns
        residuals = (errors * errors).sum(-2).to(a.dtype)
    x = as_result(x, a)
    return (
        x[..., 0] if is_vector else x,
        residuals,
        a.new_empty(0, dtype=torch.int64) if driver == "gels" else counts.sum(-1),
        a.new_empty(0) if driver in ("gels", "gelsy") else a.new_empty(s.shape).copy_(s),
    )


@ours("linalg_matrix_exp")
def matrix_exp(a: Tensor) -> Tensor:
    """Halves each matrix until its norm is below 1, sums 20 terms, and squares that as often."""
    check_matrices("linalg.matrix_exp", widened(a), square=True)
    if a.numel() == 0 or a.size(-1) == 1:
        return a.exp()
    x = working_copy(a)
    norm = magnitude(x.abs().sum(-2, keepdim=True), [-1]).clamp_min_(0.5)
    x = x.div_(norm).mul_(0.5)
    halvings = ((norm.view(torch.int64) >> 52) - 1022).masked_fill_(norm == math.inf, 0)
    square = x @ x
    powers, fourth = (identity(x, a.size(-1), a.size(-1)), x, square, square @ x), square @ square
    total = torch.zeros_like(x)
    for first in range(16, -1, -4):
        if first != 16:
            total = total @ fourth
        for k in reversed(range(4)):
            total.add_(powers[k], alpha=1 / math.factorial(first + k))
    total.masked_fill_(norm == math.inf, math.nan)
    for done in range(int(halvings.max())):
        total = torch.where(halvings > done, total @ total, total)
    return total.to(a.dtype)
