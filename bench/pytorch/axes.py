"""PyTorch's side of axes.cpp."""

from collections.abc import Callable

import torch


def step(*arguments: int) -> Callable[[], object]:
    call, size, channels_last = arguments[:3]
    shape, axes = arguments[3:7], arguments[7:]
    x = (2 * torch.rand(shape) - 1).to(torch.float32 if size == 4 else torch.bfloat16)
    if call == 7:  # products stay in range
        x = 1 + x / 100
    if channels_last:
        x = x.contiguous(memory_format=torch.channels_last)
    calls: list[Callable[..., torch.Tensor]] = [
        lambda out: torch.sum(x, axes, out=out),
        lambda out: torch.mean(x, axes, out=out),
        lambda out: torch.var(x, axes, out=out),
        lambda out: torch.linalg.vector_norm(x, 2, axes, out=out),
        lambda out: torch.amax(x, axes, out=out),
        lambda out: torch.argmax(x, axes[0], out=out),
        lambda out: torch.cumsum(x, axes[0], out=out),
        lambda out: torch.prod(x, axes[0], out=out),
        lambda out: torch.logsumexp(x, axes, out=out),
    ]
    chosen = calls[call]
    result = chosen(None)
    return lambda: chosen(result)
