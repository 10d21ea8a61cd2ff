"""Pooling. PyTorch gives a plane of one axis a second one before it comes here."""

import math
import operator
from typing import Any, TypeAlias

import torch
from torch import Tensor

from samebits._core import layers
from samebits.torch._layers import Sizes, for_each_axis, new_image
from samebits.torch._registry import ours
from samebits.torch._tensors import is_integral, real_type, working_type

# The fields of the library's `pool_options`. Pooling without them is adaptive.
_Window: TypeAlias = tuple[Sizes, Sizes, Sizes, Sizes, bool, bool, int]


def _batch(x: Tensor, axes: int) -> Tensor:
    if x.dim() - axes not in (1, 2) or 0 in x.shape[-axes - 1 :]:
        raise RuntimeError(
            f"pooling expects channels and {axes} more axes that are not empty, after an optional "
            f"batch, but got {list(x.shape)}"
        )
    return x if x.dim() == axes + 2 else x[None]


def _pooled(x: Tensor, axes: int, window: _Window | None, size: Sizes) -> Tensor:
    if window:
        return new_image(x, layers.pooled_shape(x, window))
    if len(size) != axes:
        raise RuntimeError(f"output_size must have {axes} values, but is {list(size)}")
    return new_image(x, (*x.shape[:2], *size))


def _max_pool(x: Tensor, axes: int, window: _Window | None, size: Sizes = ()) -> Any:
    if is_integral(x.dtype):
        return NotImplemented
    batch = _batch(x, axes)
    out = _pooled(batch, axes, window, size)
    positions = torch.empty_like(out, dtype=torch.int64)
    layers.max_pool(batch, out, positions, window)
    if not torch.equal(out, out):  # PyTorch reports a window's last NaN, and the library its first
        plane = batch.shape[2:]
        numbers = torch.arange(math.prod(plane), device=x.device).view(plane)
        last = torch.empty_like(positions)
        keys = torch.where(batch.isnan(), numbers, -1).double()
        layers.max_pool(keys, torch.empty_like(out, dtype=keys.dtype), last, window)
        positions = torch.where(out.isnan(), last, positions)
    return (out, positions) if batch is x else (out[0], positions[0])


def _average_pool(x: Tensor, axes: int, window: _Window | None, size: Sizes = ()) -> Any:
    if is_integral(x.dtype):
        return NotImplemented
    batch = _batch(x, axes)
    if axes == 3 and window and any(map(operator.lt, x.shape[-3:], for_each_axis(window[0], 3))):
        raise RuntimeError(f"the input, {list(x.shape)}, is smaller than the kernel, {window[0]}")
    out = _pooled(batch, axes, window, size)
    layers.average_pool(batch, out, window)
    return out if batch is x else out[0]


def _gradient(
    dy: Tensor, x: Tensor, axes: int, window: _Window | None, positions: Tensor | None = None
) -> Tensor:
    if x.dim() == axes + 1:
        return _gradient(
            dy[None], x[None], axes, window, positions if positions is None else positions[None]
        )[0]
    dx = new_image(x, x.shape)
    if positions is None:
        layers.average_pool_gradient(dy, dx, window)
    else:
        layers.max_pool_gradient(positions, dy, dx, window)
    return dx


def _maximum_window(
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (),
    dilation: Sizes = (),
    ceil_mode: bool = False,
) -> _Window:
    return size, stride, padding, dilation, ceil_mode, True, 0


def _average_window(
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor: int | None = None,
) -> _Window:
    if divisor == 0:
        raise RuntimeError("divisor must be not zero")
    return size, stride, padding, (), ceil_mode, count_include_pad, divisor or 0


def _register(axes: int) -> None:
    @ours(f"max_pool{axes}d_with_indices")
    def maximum(x: Tensor, *options: Any) -> Any:
        return _max_pool(x, axes, _maximum_window(*options))

    @ours(f"max_pool{axes}d_with_indices_backward")
    def maximum_backward(dy: Tensor, x: Tensor, *options: Any) -> Tensor:
        return _gradient(dy, x, axes, _maximum_window(*options[:-1]), options[-1])

    @ours(f"avg_pool{axes}d")
    def average(x: Tensor, *options: Any) -> Any:
        return _average_pool(x, axes, _average_window(*options))

    @ours(f"avg_pool{axes}d_backward")
    def average_backward(dy: Tensor, x: Tensor, *options: Any) -> Tensor:
        return _gradient(dy, x, axes, _average_window(*options))

    @ours(f"adaptive_max_pool{axes}d")
    def adaptive_maximum(x: Tensor, size: Sizes) -> Any:
        return _max_pool(x, axes, None, size)

    @ours(f"_adaptive_avg_pool{axes}d")
    def adaptive_average(x: Tensor, size: Sizes) -> Any:
        return _average_pool(x, axes, None, size)

    @ours(f"_adaptive_avg_pool{axes}d_backward", f"adaptive_max_pool{axes}d_backward")
    def adaptive_backward(dy: Tensor, x: Tensor, positions: Tensor | None = None) -> Tensor:
        return _gradient(dy, x, axes, None, positions)


_register(2)
_register(3)


def _fractional_starts(samples: Tensor, length: int, taps: int, count: int) -> Tensor:
    """The first position of each window on one axis, for each plane's sample."""
    if taps < 1 or count < 1 or count + taps - 1 > length:
        raise RuntimeError(f"{count} windows of {taps} do not fit in an axis of {length}")
    step = samples.new_full((), length - taps) / max(count - 1, 1)
    numbers = torch.arange(count, device=samples.device)
    starts = ((numbers + samples) * step).long() - (samples * step).long()
    starts[..., -1] = length - taps
    return starts


@ours("fractional_max_pool2d", "fractional_max_pool3d")
def fractional_max_pool(
    x: Tensor, taps: Sizes, size: Sizes, samples: Tensor
) -> tuple[Tensor, Tensor]:
    real_type("fractional_max_pool", x.dtype)
    axes = len(size)
    batch = _batch(x, axes)
    count, channels, *plane = batch.shape
    if samples.dtype != x.dtype or samples.shape[1:] != (channels, axes) or len(samples) < count:
        raise RuntimeError(f"_random_samples must be {[count, channels, axes]}, in {x.dtype}")
    taps = for_each_axis(taps, axes)
    # With two axes, the first sample is that of the last axis.
    samples = samples[:count].flip(2) if axes == 2 else samples[:count]
    corners = x.new_zeros((count, channels, 1), dtype=torch.int64)
    for axis in range(axes):
        starts = _fractional_starts(samples[..., axis, None], plane[axis], taps[axis], size[axis])
        rows = corners[..., None] * (plane[axis] - taps[axis] + 1)
        corners = (rows + starts[:, :, None]).flatten(2)
    everywhere = _max_pool(batch, axes, _maximum_window(taps, (1,)))
    out, positions = (
        each.flatten(2).gather(2, corners).view(*x.shape[:-axes], *size) for each in everywhere
    )
    return out, positions


@ours("fractional_max_pool2d_backward", "fractional_max_pool3d_backward")
def fractional_max_pool_backward(
    dy: Tensor, x: Tensor, _taps: Sizes, size: Sizes, positions: Tensor
) -> Tensor:
    first = -len(size)
    dx = x.new_zeros(x.shape, dtype=working_type(x.dtype))
    dx.flatten(first).scatter_add_(-1, positions.flatten(first), dy.flatten(first).to(dx.dtype))
    return dx.to(x.dtype)


@ours("max_unpool2d", "max_unpool3d")
def max_unpool(x: Tensor, positions: Tensor, size: Sizes, *_window: Sizes) -> Tensor:
    real_type("max_unpool", x.dtype)
    axes = 3 if _window else 2
    if positions.dtype != torch.int64 or positions.shape != x.shape or len(size) != axes:
        raise RuntimeError(
            f"max_unpool expects {axes} sizes, and int64 indices of shape {list(x.shape)}"
        )
    batch = _batch(x, axes)
    out = new_image(batch, (*batch.shape[:2], *size)).zero_()
    out.flatten(2).scatter_(2, _batch(positions, axes).flatten(2), batch.flatten(2))
    return out if batch is x else out[0]
