"""PyTorch's side of resampling.cpp."""

from collections.abc import Callable

import torch
from torch.nn import functional

MODES = ["nearest", "nearest-exact", "bilinear", "bicubic"]
PADDING = ["constant", "reflect", "replicate", "circular"]


def step(*arguments: int) -> Callable[[], object]:
    operation, mode, antialias, batch, channels, side, out_side, last, backward = arguments
    layout = torch.channels_last if last else torch.contiguous_format
    x = torch.rand(batch, channels, side, side).contiguous(memory_format=layout)
    turn = torch.tensor([[0.95, 0.15, 0], [-0.15, 0.95, 0]]).expand(batch, 2, 3)
    grid = functional.affine_grid(turn, [batch, 1, out_side, out_side], False).contiguous()
    inputs = [t.requires_grad_(bool(backward)) for t in ([x, grid] if operation == 2 else [x])]

    def forward() -> torch.Tensor:
        result: torch.Tensor
        if operation == 0:
            result = functional.interpolate(x, out_side, None, MODES[mode], antialias=antialias > 0)
        elif operation == 1:
            result = functional.pad(x, 4 * [(out_side - side) // 2], PADDING[mode])
        else:
            result = functional.grid_sample(x, grid, MODES[mode], align_corners=False)
        return result

    if not backward:
        return forward
    out = forward()
    gradient = torch.rand_like(out).contiguous(memory_format=layout)
    return lambda: torch.autograd.grad(out, inputs, gradient, retain_graph=True)
