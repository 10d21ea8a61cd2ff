"""Convolution, its transpose, and the sum of patches."""

import itertools
from typing import Any

import torch
from torch import Tensor

from samebits._core import layers
from samebits.torch._layers import Option, Sizes, for_each_axis, is_channels_last, new_image
from samebits.torch._registry import ours
from samebits.torch._tensors import in_float, is_integral


@ours("convolution", "_convolution")
def convolution(
    x: Tensor,
    weight: Tensor,
    bias: Option,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
    *_hints: bool,
) -> Any:
    if is_integral(x.dtype) or 0 in x.shape[1:2]:
        return NotImplemented
    if groups < 1:
        raise RuntimeError("non-positive groups is not supported")
    options = stride, padding, dilation, groups, ()
    shape = layers.convolved_shape(x, weight, options, output_padding if transposed else None)
    out = new_image(x, shape, is_channels_last(weight))
    layers.convolve(x, weight, bias, out, options, transposed)
    return out


@ours("convolution_backward")
def convolution_backward(
    dy: Tensor,
    x: Tensor,
    weight: Tensor,
    _bias_sizes: Sizes | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
    wanted: list[bool],
) -> Any:
    if not x.shape[1]:
        return NotImplemented
    dx = new_image(x, x.shape, is_channels_last(weight)) if wanted[0] else None
    dweight = torch.empty_like(weight) if wanted[1] else None
    dbias = dy.sum((0, *range(2, dy.dim()))) if wanted[2] else None
    after: Sizes = ()
    if transposed and any(output_padding):
        # A dilation allows more of it than a stride skips, so it comes off the far end.
        pairs = zip(
            *(for_each_axis(each, x.dim() - 2) for each in (padding, output_padding)), strict=True
        )
        left = [ordinary - extra for ordinary, extra in pairs]
        after = [max(each, 0) for each in left]
        for axis, each in enumerate(left, 2):
            dy = dy.narrow(axis, 0, dy.shape[axis] + min(each, 0))
    options = stride, padding, dilation, groups, after
    if dx is not None and transposed:
        layers.convolve(dy, weight, None, dx, options, False)
    elif dx is not None:
        layers.convolution_input_gradient(dy, weight, dx, options)
    if dweight is not None:
        source, result = (dy, x) if transposed else (x, dy)
        layers.convolution_weight_gradient(source, result, dweight, options)
    return dx, dweight, dbias


# PyTorch's own convolution of integers passes through the next two.


@ours("_slow_conv2d_forward", "slow_conv3d_forward", "slow_conv_dilated2d", "slow_conv_dilated3d")
def slow_convolution(
    x: Tensor,
    weight: Tensor,
    _size: Sizes,
    bias: Option = None,
    stride: Sizes = (1,),
    padding: Sizes = (0,),
    dilation: Sizes = (1,),
) -> Any:
    return convolution(x, weight, bias, stride, padding, dilation, False, (0,), 1)


@ours("slow_conv_transpose2d", "slow_conv_transpose3d")
def slow_transposed_convolution(
    x: Tensor,
    weight: Tensor,
    _size: Sizes,
    bias: Option = None,
    stride: Sizes = (1,),
    padding: Sizes = (0,),
    output_padding: Sizes = (0,),
    dilation: Sizes = (1,),
) -> Any:
    return convolution(x, weight, bias, stride, padding, dilation, True, output_padding, 1)


@ours("conv_tbc")
def conv_tbc(x: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    out = torch.convolution(
        x.permute(1, 2, 0), weight.permute(2, 1, 0), bias, [1], [pad], [1], False, [0], 1
    )
    return out.permute(2, 0, 1).contiguous()


@ours("col2im")
@in_float
def col2im(
    columns: Tensor, size: Sizes, taps: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes
) -> Tensor:
    if any(len(each) != 2 for each in (size, taps, dilation, padding, stride)):
        raise RuntimeError("col2im expects two values for each of its options")
    if min(*taps, *dilation, *stride) < 1 or min(padding) < 0:
        raise RuntimeError("col2im expects positive options, and padding that is not negative")
    padded = [size[i] + 2 * padding[i] for i in (0, 1)]
    blocks = [(padded[i] - dilation[i] * (taps[i] - 1) - 1) // stride[i] + 1 for i in (0, 1)]
    if columns.dim() not in (2, 3) or min(*blocks, columns.shape[-2]) < 1:
        raise RuntimeError(f"col2im cannot make {blocks} blocks of {list(columns.shape)}")
    channels, rest = divmod(columns.shape[-2], taps[0] * taps[1])
    if rest or columns.shape[-1] != blocks[0] * blocks[1]:
        raise RuntimeError(
            f"col2im expects {blocks} blocks of {taps}, but got {list(columns.shape)}"
        )
    planes = (*columns.shape[:-2], channels)
    patches = columns.reshape(*planes, *taps, *blocks)
    image = columns.new_zeros(*planes, *padded)
    for row, column in itertools.product(*map(range, taps)):
        under = image[..., row * dilation[0] :: stride[0], column * dilation[1] :: stride[1]]
        under[..., : blocks[0], : blocks[1]].add_(patches[..., row, column, :, :])
    return image.narrow(-2, padding[0], size[0]).narrow(-1, padding[1], size[1]).contiguous()
