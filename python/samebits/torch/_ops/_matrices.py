"""What the adapters of linear algebra share. A matrix lies on the last two axes."""

from collections.abc import Sequence

import torch
from torch import Tensor

from samebits._core import Unsupported, factorizations
from samebits.torch._tensors import common_batch


def check_matrices(name: str, a: Tensor, *others: Tensor, square: bool = False) -> None:
    """`others` must have the type of `a`, but may have any shape."""
    if a.dim() < 2:
        raise RuntimeError(f"{name}: The input tensor A must have at least 2 dimensions.")
    if square and a.size(-1) != a.size(-2):
        raise RuntimeError(
            f"{name}: A must be batches of square matrices, but they are {a.size(-2)} by "
            f"{a.size(-1)} matrices"
        )
    for other in others:
        if other.dtype != a.dtype:
            raise RuntimeError(f"{name}: Expected one dtype, but found {a.dtype} and {other.dtype}")
    if a.is_complex():
        raise Unsupported(str(a.dtype))
    if a.dtype not in (torch.float32, torch.float64):
        raise RuntimeError(f"{name}: Expected a float32 or float64 tensor, but got {a.dtype}")


def check_system(name: str, a: Tensor, b: Tensor, left: bool = True) -> None:
    """For a x = b, or else for x a = b."""
    check_matrices(name, a, b, square=True)
    if b.dim() < 2:
        raise RuntimeError(f"{name}: The input tensor B must have at least 2 dimensions.")
    if b.size(-2 if left else -1) != a.size(-1):
        raise RuntimeError(
            f"{name}: Incompatible shapes of A and B for the equation "
            f"{'AX' if left else 'XA'} = B ({a.size(-2)}x{a.size(-1)} and "
            f"{b.size(-2)}x{b.size(-1)})"
        )


def check_info(name: str, info: Tensor) -> None:
    """Raises PyTorch's error for the first matrix that failed."""
    torch.ops.aten._linalg_check_errors(info, name, is_matrix=info.dim() == 0)


def holds_vectors(a: Tensor, b: Tensor) -> bool:
    """Whether PyTorch takes `b` for right-hand sides of one column."""
    return b.dim() == 1 or b.shape == a.shape[:-1]


def first_zero(diagonal: Tensor) -> Tensor:
    """Its place, counted from 1, or 0 if there is none."""
    if diagonal.size(-1) == 0:
        return diagonal.new_zeros(diagonal.shape[:-1], dtype=torch.int32)
    found, place = (diagonal == 0).int().max(-1)
    return (place.int() + 1) * found


def new_matrices(like: Tensor, batch: Sequence[int], rows: int, columns: int) -> Tensor:
    """Column-major, as are all that PyTorch's linear algebra returns."""
    return like.new_empty((*batch, columns, rows)).mT


def as_result(x: Tensor, like: Tensor) -> Tensor:
    """A column-major copy in the type of `like`."""
    return new_matrices(like, x.shape[:-2], x.size(-2), x.size(-1)).copy_(x)


def working_copy(x: Tensor) -> Tensor:
    return x.new_empty(x.shape, dtype=torch.float64).copy_(x)


def identity(like: Tensor, rows: int, columns: int) -> Tensor:
    """One for each matrix of `like`."""
    ones = like.new_zeros((*like.shape[:-2], rows, columns))
    ones.diagonal(0, -2, -1).fill_(1)
    return ones


def magnitude(x: Tensor, axes: list[int]) -> Tensor:
    """The greatest power of two up to the greatest |x|, to scale by. `x` holds float64."""
    exponent = x.abs().amax(axes, keepdim=True).view(torch.int64) & (0x7FF << 52)
    return exponent.clamp_min_(1 << 52).view(torch.float64)


def length(x: Tensor, axis: int) -> Tensor:
    """The Euclidean norm, where a square could overflow or vanish. It keeps the axis."""
    scale = magnitude(x, [axis])
    scaled = x / scale
    return (scaled * scaled).sum(axis, keepdim=True).sqrt_().mul_(scale)


def substitute(a: Tensor, b: Tensor, *, upper: bool, unit: bool = False) -> Tensor:
    """Solves a x = b with one triangle of `a`."""
    x = new_matrices(b, common_batch(a, b), b.size(-2), b.size(-1))
    factorizations.triangular_solve(a, b, x, upper, unit)
    return x
