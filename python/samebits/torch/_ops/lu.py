"""Gaussian elimination with partial pivoting, in float64, and what builds on it."""

import functools
from typing import Any

import torch
from torch import Tensor

from samebits.torch._ops._matrices import (
    as_result,
    check_info,
    check_matrices,
    check_system,
    first_zero,
    holds_vectors,
    identity,
    substitute,
    working_copy,
)
from samebits.torch._registry import ours
from samebits.torch._tensors import common_batch

_PANEL = 32  # columns that are eliminated before one product updates the rest

_pytorch_kernels: dict[str, Any] = {
    name: torch.library.get_kernel(f"aten::{name}", "CPU")
    for name in ("_linalg_det", "_linalg_slogdet", "_linalg_solve_ex")
}


def _swapped(x: Tensor, places: Tensor, j: int, others: Tensor) -> Tensor:
    """Row `j` changes places with each matrix's row in `others`. `places` numbers the rows."""
    row = x[..., j : j + 1, :]
    result = torch.where(places == others, row, x)
    result[..., j : j + 1, :] = x.gather(-2, others.expand(row.shape))
    return result


def _eliminate(a: Tensor, pivot: bool = True) -> tuple[Tensor, Tensor]:
    """Both factors in one float64 matrix, and the rows that were swapped, counted from 1."""
    work = working_copy(a)
    *batch, m, n = a.shape
    steps = min(m, n)
    pivots = torch.arange(steps, device=a.device).repeat(*batch, 1)
    for start in range(0, steps, _PANEL):
        end = min(start + _PANEL, steps)
        rest = work[..., start:, :]
        places = torch.arange(m - start, device=a.device)[:, None]
        # A last column follows the swaps, which the other columns then make at once.
        panel = torch.cat((rest[..., start:end], places.double().expand(*batch, -1, 1)), -1)
        for j in range(min(end, m - 1) - start):
            if pivot:
                distance = panel[..., j:, j : j + 1].abs().argmax(-2, keepdim=True)
                pivots[..., start + j, None, None].add_(distance)
                panel = _swapped(panel, places, j, distance + j)
            row, below = panel[..., j : j + 1, j:-1], panel[..., j + 1 :, j:-1]
            head = row[..., :1]
            multipliers = below[..., :1].div_(head.masked_fill(head == 0, 1))
            below[..., 1:].sub_(multipliers * row[..., 1:])
        rest.copy_(rest.gather(-2, panel[..., -1:].long().expand(rest.shape)))
        rest[..., start:end] = panel[..., :-1]
        if end < n:
            rows, corner = work[..., start:end, end:], work[..., start:end, start:end]
            rows.copy_(substitute(corner, rows, upper=False, unit=True))
            work[..., end:, end:].sub_(work[..., end:, start:end] @ rows)
    return work, (pivots + 1).int()


def _row_order(pivots: Tensor, rows: int) -> Tensor:
    """A column that tells where each row of the factors' product came from."""
    if not ((pivots >= 1) & (pivots <= rows)).all():
        raise RuntimeError(f"Pivots must be from 1 to {rows}, the number of rows of LU")
    places = torch.arange(rows, device=pivots.device)[:, None]
    order = places.expand(*pivots.shape[:-1], rows, 1)
    for j, others in enumerate((pivots[..., None, None].long() - 1).unbind(-3)):
        order = _swapped(order, places, j, others)
    return order


def _solve(lu: Tensor, pivots: Tensor, b: Tensor, transposed: bool = False) -> Tensor:
    """x, in float64, where the factored matrix or its transpose times x is b."""
    lu, b = lu.double(), b.double().expand(*common_batch(lu, b), -1, -1)
    order = _row_order(pivots, lu.size(-1)).expand(b.shape)
    if transposed:
        x = substitute(lu.mT, substitute(lu.mT, b, upper=False), upper=True, unit=True)
        return x.scatter(-2, order, x)
    return substitute(lu, substitute(lu, b.gather(-2, order), upper=False, unit=True), upper=True)


def _info(name: str, lu: Tensor, check_errors: bool) -> Tensor:
    info = first_zero(lu.diagonal(0, -2, -1))
    if check_errors:
        check_info(name, info)
    return info


@functools.cache
def _saves_transpose(operator: str) -> bool:
    """Whether this PyTorch's gradient expects the factors of a row-major matrix's transpose."""
    a = torch.ones(2, 2, dtype=torch.float64, device="cpu").triu_()
    arguments = (a, a) if operator == "_linalg_solve_ex" else (a,)
    keys = torch.DispatchKeySet(torch.DispatchKey.CPU)
    results = _pytorch_kernels[operator].call_boxed(keys, *arguments)
    return bool(next(each for each in reversed(results) if each.dim() == 2)[1, 0])


def _eliminate_for(operator: str, a: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
    """`_eliminate(a)`, and the factors and pivots that the operator's gradient needs."""
    if a.is_contiguous() and _saves_transpose(operator):
        lu, pivots = _eliminate(torch.stack((a, a.mT)))
        return lu[0], pivots[0], (as_result(lu[1], a), pivots[1].clone())
    lu, pivots = _eliminate(a)
    return lu, pivots, (as_result(lu, a), pivots)


@ours("linalg_lu_factor_ex")
def lu_factor_ex(
    a: Tensor, *, pivot: bool = True, check_errors: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    check_matrices("torch.lu_factor", a)
    lu, pivots = _eliminate(a, pivot)
    lu = as_result(lu, a)
    return lu, pivots, _info("torch.linalg.lu_factor_ex", lu, check_errors)


def _check_pivots(name: str, lu: Tensor, pivots: Tensor) -> None:
    shape = (*lu.shape[:-2], min(lu.shape[-2:]))
    if pivots.dtype != torch.int32 or pivots.shape != shape:
        raise RuntimeError(
            f"{name}: Expected pivots of torch.int32 with the shape {list(shape)}, but got "
            f"{pivots.dtype} and {list(pivots.shape)}"
        )


@ours("lu_unpack")
def lu_unpack(
    lu: Tensor, pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    check_matrices("torch.lu_unpack", lu)
    m, steps = lu.size(-2), min(lu.shape[-2:])
    permutation, lower, upper = (lu.new_empty(0) for _ in range(3))
    if unpack_pivots:
        _check_pivots("torch.lu_unpack", lu, pivots)
        permutation = lu.new_zeros((*lu.shape[:-1], m)).scatter_(-2, _row_order(pivots, m).mT, 1)
    if unpack_data:
        lower, upper = lu[..., :steps].tril(), lu[..., :steps, :].triu()
        lower.diagonal(0, -2, -1).fill_(1)
    return permutation, lower, upper


@ours("linalg_lu")
def lu_apart(a: Tensor, *, pivot: bool = True) -> tuple[Tensor, Tensor, Tensor]:
    lu, pivots, _ = lu_factor_ex(a, pivot=pivot)
    return lu_unpack(lu, pivots, unpack_pivots=pivot)


@ours("linalg_lu_solve")
def lu_solve(
    lu: Tensor, pivots: Tensor, b: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    check_system("linalg.lu_solve", lu, b, left)
    _check_pivots("linalg.lu_solve", lu, pivots)
    x = as_result(_solve(lu, pivots, b if left else b.mT, adjoint == left), b)
    return x if left else x.mT


@ours("_linalg_solve_ex")
def solve_ex(
    a: Tensor, b: Tensor, *, left: bool = True, check_errors: bool = False
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    is_vector = holds_vectors(a, b)
    if is_vector:
        b = b[..., None]
    check_system("linalg.solve", a, b, left)
    if is_vector and not left:
        raise RuntimeError("linalg.solve: B cannot be a vector for left=False")
    lu, pivots, saved = _eliminate_for("_linalg_solve_ex", a)
    info = _info("torch.linalg.solve_ex", lu, check_errors)
    x = as_result(_solve(lu, pivots, b if left else b.mT, not left), b)
    return x[..., 0] if is_vector else x if left else x.mT, *saved, info


@ours("linalg_inv_ex")
def inv_ex(a: Tensor, *, check_errors: bool = False) -> tuple[Tensor, Tensor]:
    check_matrices("linalg.inv", a, square=True)
    lu, pivots = _eliminate(a)
    info = _info("linalg.inv_ex", lu, check_errors)
    return as_result(_solve(lu, pivots, identity(lu, a.size(-1), a.size(-1))), a), info


def _determinant_factors(lu: Tensor, pivots: Tensor) -> Tensor:
    """The diagonal, negated where rows were swapped."""
    diagonal = lu.diagonal(0, -2, -1)
    unmoved = pivots == torch.arange(1, lu.size(-1) + 1, device=lu.device)
    return torch.where(unmoved, diagonal, -diagonal)


@ours("_linalg_det")
def det(a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    check_matrices("linalg.det", a, square=True)
    lu, pivots, saved = _eliminate_for("_linalg_det", a)
    return _determinant_factors(lu, pivots).prod(-1).to(a.dtype), *saved


@ours("_linalg_slogdet")
def slogdet(a: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    check_matrices("linalg.slogdet", a, square=True)
    lu, pivots, saved = _eliminate_for("_linalg_slogdet", a)
    factors = _determinant_factors(lu, pivots)
    return factors.sign().prod(-1).to(a.dtype), factors.abs().log_().sum(-1).to(a.dtype), *saved
