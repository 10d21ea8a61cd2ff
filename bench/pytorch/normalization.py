"""PyTorch's side of normalization.cpp: its operators, called directly."""

from collections.abc import Callable

import torch

KINDS = ["batch", "inference", "group", "layer", "rms", "softmax", "log_softmax"]
aten = torch.ops.aten


def step(number: int, channels_last: int, backward: int, *shape: int) -> Callable[[], object]:
    kind = KINDS[number]
    x, dy = (2 * torch.rand(shape) - 1 for _ in range(2))
    if channels_last:
        x, dy = (t.contiguous(memory_format=torch.channels_last) for t in (x, dy))
    count = shape[1]
    weight, bias, mean, variance = torch.rand(4, count)
    wanted = [True, True, True]
    if kind in ("batch", "inference"):
        mode = (kind == "batch", 0.1, 1e-5)
        _, *saved = torch.native_batch_norm(x, weight, bias, mean, variance, *mode)
        if not backward:
            return lambda: torch.native_batch_norm(x, weight, bias, mean, variance, *mode)
        return lambda: aten.native_batch_norm_backward.default(
            dy, x, weight, mean, variance, *saved, mode[0], 1e-5, wanted
        )
    if kind == "group":
        sizes = (shape[0], count, shape[2] * shape[3], 32)
        _, *saved = torch.native_group_norm(x, weight, bias, *sizes, 1e-5)
        if not backward:
            return lambda: torch.native_group_norm(x, weight, bias, *sizes, 1e-5)
        return lambda: aten.native_group_norm_backward.default(
            dy, x, *saved, weight, *sizes, wanted
        )
    if kind == "layer":
        _, *saved = torch.native_layer_norm(x, [count], weight, bias, 1e-5)
        if not backward:
            return lambda: torch.native_layer_norm(x, [count], weight, bias, 1e-5)
        return lambda: aten.native_layer_norm_backward.default(
            dy, x, [count], *saved, weight, bias, wanted
        )
    if kind == "rms":
        if not backward:
            return lambda: torch.rms_norm(x, [count], weight)
        inputs = [x.requires_grad_(), weight.requires_grad_()]  # it has no backward operator
        out = torch.rms_norm(x, [count], weight)
        return lambda: torch.autograd.grad(out, inputs, dy, retain_graph=True)
    forward = getattr(torch, kind)
    if not backward:
        return lambda: forward(x, 1)
    out, gradient = forward(x, 1), getattr(aten, f"_{kind}_backward_data").default
    return lambda: gradient(dy, out, 1, torch.float32)
