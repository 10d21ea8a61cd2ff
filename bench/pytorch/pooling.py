"""PyTorch's side of pooling.cpp. A gradient calls its operator, without the cost of autograd."""

from collections.abc import Callable

import torch


def step(*arguments: int) -> Callable[[], object]:
    is_maximum, batch, channels, side, size, last, backward = arguments
    aten = torch.ops.aten
    layout = torch.channels_last if last else torch.contiguous_format
    x = torch.rand(batch, channels, side, side).contiguous(memory_format=layout)
    window = [size, size], [2, 2], [size // 3, size // 3]
    if size == 0:
        out = torch.nn.functional.adaptive_avg_pool2d(x, 1)
        if not backward:
            return lambda: torch.nn.functional.adaptive_avg_pool2d(x, 1)
        if last:
            return lambda: aten._adaptive_avg_pool2d_backward.default(out, x)
        return lambda: out.expand_as(x) / side**2
    if is_maximum:
        out, positions = aten.max_pool2d_with_indices.default(x, *window)
        if not backward:
            return lambda: aten.max_pool2d_with_indices.default(x, *window)
        return lambda: aten.max_pool2d_with_indices_backward.default(
            out, x, *window, [1, 1], False, positions
        )
    out = aten.avg_pool2d.default(x, *window)
    if not backward:
        return lambda: aten.avg_pool2d.default(x, *window)
    return lambda: aten.avg_pool2d_backward.default(out, x, *window, False, True, None)
