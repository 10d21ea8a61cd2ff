"""PyTorch's side of linalg.cpp."""

from collections.abc import Callable

import torch


def factor(what: int, size: int, batch: int, m: int, n: int) -> Callable[[], object]:
    dtype = torch.float32 if size == 4 else torch.float64
    x = 2 * torch.rand(batch, m, n, dtype=dtype) - 1
    if what == 0:
        return lambda: torch.linalg.qr(x)
    a = 2 * torch.rand(batch, m, m, dtype=dtype) - 1
    a.diagonal(dim1=1, dim2=2).fill_(2 * m)
    if what == 1:
        return lambda: torch.linalg.cholesky(a)
    return lambda: torch.linalg.solve_triangular(a, x, upper=False)


def dirichlet(rows: int, parts: int, thousandths: int) -> Callable[[], object]:
    distribution = torch.distributions.Dirichlet(torch.full((rows, parts), thousandths / 1000))
    step: Callable[[], object] = distribution.sample
    return step
