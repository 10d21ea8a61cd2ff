"""Products of vectors and matrices. All have one order, whichever of them PyTorch picks."""

import math
from typing import Any

import torch
from torch import Tensor

from samebits._core import products
from samebits.torch._composites import composite
from samebits.torch._registry import ours
from samebits.torch._tensors import NARROW, in_float, is_integral


def product(
    a: Tensor,
    b: Tensor,
    a_rank: int,
    b_rank: int,
    x: Tensor | None = None,
    beta: float = 1,
    alpha: float = 1,
) -> Tensor:
    """beta x + alpha a b"""
    if not a.is_complex():
        return products.product(a, b, a_rank, b_rank, x, beta, alpha)
    if a.dtype != b.dtype or (x is not None and x.dtype != a.dtype):
        raise RuntimeError(f"matmul: the tensors must all have the same dtype, {a.dtype}")
    left, right = (torch.view_as_real(each.resolve_conj()).unbind(-1) for each in (a, b))
    (ac, ad), (bc, bd) = ([products.product(u, v, a_rank, b_rank) for v in right] for u in left)
    result = torch.complex(ac - bd, ad + bc)
    result = result if alpha == 1 else result * alpha
    return result if x is None or beta == 0 else result.add_(x, alpha=beta)


@ours("mm")
def mm(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 2, 2)


@ours("bmm")
def bmm(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 3, 3)


@ours("mv")
def mv(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 2, 1)


@ours("dot")
def dot(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 1, 1)


@ours("vdot")
def vdot(a: Tensor, b: Tensor) -> Tensor:
    return product(a.conj(), b, 1, 1)


@ours("addmm")
def addmm(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return product(a, b, 2, 2, x, beta, alpha)


@ours("baddbmm")
def baddbmm(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return product(a, b, 3, 3, x, beta, alpha)


@ours("addmv")
def addmv(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return product(a, b, 2, 1, x, beta, alpha)


@ours("addbmm")
def addbmm(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    if a.dim() != 3 or b.dim() != 3 or (a.size(0), a.size(2)) != b.shape[:2]:
        raise RuntimeError(f"addbmm cannot multiply batches of {list(a.shape)} and {list(b.shape)}")
    return product(a.transpose(0, 1).flatten(1), b.flatten(0, 1), 2, 2, x, beta, alpha)


@ours("addbmm_")
def addbmm_(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Any:
    """Unlike other in-place operators, it grows `x` to the result's shape."""
    result = addbmm(x, a, b, beta=beta, alpha=alpha)
    return result if result is NotImplemented else x.resize_as_(result).copy_(result)


@ours("_addmm_activation")
def addmm_activation(
    x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1, use_gelu: bool = False
) -> Tensor:
    sums = torch.addmm(x, a, b, beta=beta, alpha=alpha)
    return torch.nn.functional.gelu(sums) if use_gelu else sums.relu_()


@composite("linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """PyTorch adds the bias apart for some strides, which would round a 16-bit result twice."""
    if bias is None or x.dtype not in NARROW or bias.dim() != 1 or weight.dim() != 2 or not x.dim():
        return NotImplemented
    rows = x.reshape(x.shape[:-1].numel(), x.size(-1))
    return torch.addmm(bias, rows, weight.t()).view(*x.shape[:-1], weight.size(0))


@composite("tensordot")
def tensordot(a: Tensor, b: Tensor, a_axes: list[int], b_axes: list[int]) -> Any:
    """For one number from strided tensors, PyTorch would take a sum of rounded products."""
    left, right = [a.size(i) for i in a_axes], [b.size(i) for i in b_axes]
    if left != right or not left or not a.numel() == b.numel() == math.prod(left):
        return NotImplemented
    front = list(range(len(left)))
    total = torch.dot(a.movedim(a_axes, front).flatten(), b.movedim(b_axes, front).flatten())
    return total.view([1] * (a.dim() + b.dim() - 2 * len(left)))


@ours("addr")
def addr(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Any:
    dtype = torch.promote_types(torch.promote_types(a.dtype, b.dtype), x.dtype)
    if is_integral(dtype):
        return NotImplemented
    if a.dim() != 1 or b.dim() != 1:
        raise RuntimeError(f"addr needs two vectors, not {list(a.shape)} and {list(b.shape)}")
    if isinstance(beta, bool) or isinstance(alpha, bool):
        raise RuntimeError("addr takes a Boolean beta or alpha only for a Boolean result")
    return product(a.to(dtype)[:, None], b.to(dtype)[None], 2, 2, x.to(dtype), beta, alpha)


@in_float
def _cross(a: Tensor, b: Tensor, dim: int) -> Tensor:
    return (a.roll(-1, dim) * b.roll(1, dim) - a.roll(1, dim) * b.roll(-1, dim)).contiguous()


@ours("linalg_cross")
def cross(a: Tensor, b: Tensor, *, dim: int = -1) -> Any:
    if is_integral(a.dtype):
        return NotImplemented
    if a.dim() != b.dim() or a.dtype != b.dtype or a.size(dim) != 3 or b.size(dim) != 3:
        raise RuntimeError(
            f"linalg.cross needs one dtype, as many dimensions, and length 3 in dimension {dim}, "
            f"but got {a.dtype} {list(a.shape)} and {b.dtype} {list(b.shape)}"
        )
    return _cross(a, b, dim)
