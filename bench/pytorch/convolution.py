"""PyTorch's side of convolution.cpp."""

from collections.abc import Callable

import torch


def step(*arguments: int) -> Callable[[], object]:
    batch, channels, filters, size, taps, stride, groups, channels_last, backward = arguments
    layout = torch.channels_last if channels_last else torch.contiguous_format

    def values(*shape: int) -> torch.Tensor:
        return torch.empty(shape, memory_format=layout).uniform_(-1, 1)

    x = values(batch, channels, size, size)
    weight = values(filters, channels // groups, taps, taps)
    padding = taps // 2 if taps % 2 else 0
    options = ([stride] * 2, [padding] * 2, [1, 1], False, [0, 0], groups)

    def forward() -> torch.Tensor:
        return torch.convolution(x, weight, None, *options)

    if not backward:
        return forward
    gradient = values(*forward().shape)
    return lambda: torch.ops.aten.convolution_backward.default(
        gradient, x, weight, None, *options, [True, True, False]
    )
