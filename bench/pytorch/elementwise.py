"""PyTorch's side of elementwise.cpp."""

from collections.abc import Callable

import torch


def step(call: int, how: int, planes: int, rows: int, columns: int) -> Callable[[], object]:
    dtype = torch.bfloat16 if call == 1 else torch.float32

    def values(*shape: int) -> torch.Tensor:
        return 2 * torch.rand(shape, dtype=dtype) - 1

    a = values(planes, rows, columns)
    b = [
        lambda: values(columns),
        values,
        lambda: values(columns),
        lambda: values(rows, 1),
        lambda: values(columns, rows).T,
        lambda: values(2 * columns)[::2],
    ][how]()
    out = torch.empty_like(a)
    if call == 2:
        return lambda: torch.clamp_min(a, 0, out=out)
    if call == 3:
        condition = a < b
        return lambda: torch.where(condition, a, b, out=out)
    return lambda: torch.sub(a, b, out=out)
