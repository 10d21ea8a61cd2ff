"""Products of vectors and matrices. All have one order, whichever of them PyTorch picks."""

import torch
from torch import Tensor

from samebits._core.products import product
from samebits.torch._registry import ours


@ours("mm")
def mm(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 2, 2)


@ours("bmm")
def bmm(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 3, 3)


@ours("mv")
def mv(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 2, 1)


@ours("dot", "vdot")
def dot(a: Tensor, b: Tensor) -> Tensor:
    return product(a, b, 1, 1)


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


@ours("_addmm_activation")
def addmm_activation(
    x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1, use_gelu: bool = False
) -> Tensor:
    sums = torch.addmm(x, a, b, beta=beta, alpha=alpha)
    return torch.nn.functional.gelu(sums) if use_gelu else sums.relu_()
