"""What the adapters of the layers and losses share."""

from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

Sizes: TypeAlias = Sequence[int]
Option: TypeAlias = Tensor | None

NONE, MEAN, SUM = range(3)  # PyTorch's numbers for the reductions of a loss


def is_channels_last(x: Tensor) -> bool:
    """Whether PyTorch would take the strides for that format. They need not be dense."""
    strides = x.stride()
    if not 4 <= len(strides) <= 5 or not 0 < strides[1] <= strides[-1] or not x.numel():
        return False
    least = strides[1]
    for axis in (1, *range(len(strides) - 1, 1, -1)):
        if strides[axis] < least:
            return False
        least = strides[axis] * x.shape[axis]
    return strides[1] != least <= strides[0]


def new_image(like: Tensor, shape: Sizes, channels_last: bool = False) -> Tensor:
    """An unset tensor in the memory format of `like`, unless `channels_last` demands that one."""
    if not (channels_last or is_channels_last(like)):
        return like.new_empty(shape)
    order = torch.channels_last if len(shape) == 4 else torch.channels_last_3d
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=order)


def for_each_axis(values: Sizes, axes: int) -> Sizes:
    if len(values) not in (1, axes):
        raise RuntimeError(f"expected one value or {axes}, but got {list(values)}")
    return values if len(values) == axes else [*values] * axes


def reduced(losses: Tensor, reduction: int) -> Tensor:
    return losses if reduction == NONE else losses.mean() if reduction == MEAN else losses.sum()
