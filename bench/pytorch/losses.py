"""PyTorch's side of losses.cpp."""

from collections.abc import Callable

import torch


def step(*arguments: int) -> Callable[[], object]:
    batch, classes, pixels, tenths, backward = arguments
    rest = [pixels] if pixels > 1 else []
    x = (8 * torch.rand(batch, classes, *rest) - 4).requires_grad_(bool(backward))
    labels = torch.randint(classes, (batch, *rest))
    targets = torch.rand(batch, 1)

    def forward() -> torch.Tensor:
        if classes == 1:
            return torch.nn.functional.binary_cross_entropy_with_logits(x, targets)
        return torch.nn.functional.cross_entropy(x, labels, label_smoothing=tenths / 10)

    return (lambda: torch.autograd.grad(forward(), x)) if backward else forward
