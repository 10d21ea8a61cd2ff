"""Resizing, sampling at points, and padding."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from samebits._core import layers
from samebits.torch._layers import Option, Sizes, new_image
from samebits.torch._ops.products import bmm
from samebits.torch._registry import exact, ours
from samebits.torch._tensors import real_type

# The library's numbers for its `interpolation` and `pad_mode`.
_NEAREST, _NEAREST_EXACT, _LINEAR, _CUBIC = range(4)
_REFLECT, _REPLICATE = 1, 2
# PyTorch's numbers for the modes of `grid_sample`, and for its paddings, which are the library's.
_GRID_MODES = {0: _LINEAR, 1: _NEAREST, 2: _CUBIC}
_ZEROS, _BORDER, _REFLECTION = range(3)
_GROUP = 32


def _resized_bytes(
    x: Tensor, axis: int, size: int, mode: int, align_corners: bool, antialias: bool, scale: float
) -> Tensor:
    """Resizes an axis of whole numbers as PyTorch does uint8: by fixed-point weights of 16 bits."""
    length = x.size(axis)
    reach = (2 if mode == _CUBIC else 1) * (
        max(length / max(size - 1, 1), 1 / (scale or 1), 1) if antialias else 1
    )
    period = min(2 * math.ceil(reach) + 1, length)
    # A window meets one tooth of each comb. Resizing gives its weight, and that times its place.
    places = torch.arange(length, device=x.device)
    combs = (places % period == places[:period, None]).double()
    taps = combs.new_empty(2, period, size)
    layers.resample(
        torch.stack((combs, combs * places)),
        taps,
        mode,
        align_corners,
        antialias,
        (scale, 0, 0),
        False,
    )
    sources = (taps[1] / taps[0]).nan_to_num_(0).round_().long()
    greatest = taps[0].max().item()
    bits = next((n for n in range(22) if greatest * (2 << n) + 0.5 >= 1 << 15), 22)
    weights = (taps[0] * (1 << bits) + taps[0].sign() * 0.5).trunc_()
    # No sum rounds in the type that is chosen.
    is_small = 255 * weights.abs().sum(0).max().item() + (1 << (bits - 1)) < 1 << 24
    x = x.float() if is_small else x.double()
    # Each group of results is a product with the band of elements that it reads.
    lows = sources.masked_fill(weights == 0, length - 1).amin(0).tolist()
    firsts = [min(lows[i : i + _GROUP]) for i in range(0, size, _GROUP)]
    reads = (sources - sources.new_tensor(firsts).repeat_interleave(_GROUP)[:size]).clamp_(min=0)
    bands = x.new_zeros(int(reads.max()) + 1, size)
    bands.scatter_add_(0, reads, (weights / (1 << bits)).to(x.dtype))
    rows = x.flatten(0, 1).movedim(axis - 1, 2)
    parts = []
    for first, band in zip(firsts, torch.split(bands, _GROUP, 1), strict=True):
        window = rows[..., first : first + len(band)]
        parts.append(bmm(window, band[: window.size(2)].expand(len(rows), -1, -1)))
    sums = torch.unflatten(torch.cat(parts, 2).movedim(2, axis - 1), 0, x.shape[:2])
    return sums.add_(0.5).floor_().clamp_(0, 255)


def _register_resizing(name: str, axes: int, mode: int, antialias: bool = False) -> None:
    def parsed(shape: Sizes, size: Sizes, options: Sequence[Any]) -> tuple[bool, list[float]]:
        if len(shape) != axes + 2 or len(size) != axes or min(*shape[1:], *size) < 1:
            raise RuntimeError(f"{name} cannot resize {list(shape)} to {list(size)}")
        align_corners, *scales = options if mode >= _LINEAR else (False, *options)
        return align_corners, [max(each or 0, 0) for each in (*scales, 0, 0, 0)[:3]]

    def lengthened(shape: Sizes, size: Sizes, scales: list[float]) -> list[int]:
        """The library copies an axis that keeps its size. With one more, it uses the scale."""
        return [
            m + (m == n and scale not in (0, 1))
            for n, m, scale in zip(shape[2:], size, scales, strict=False)
        ]

    def without_whole_ratios(shape: Sizes, size: Sizes, scales: list[float]) -> list[float]:
        return [
            0 if i < axes and size[i] in (shape[2 + i], 2 * shape[2 + i]) else scales[i]
            for i in range(3)
        ]

    # Where a scale is not the ratio of the sizes, PyTorch's CPU kernels differ in which counts.

    @ours(name)
    def resize(x: Tensor, size: Sizes, *options: Any) -> Tensor:
        align_corners, scales = parsed(x.shape, size, options)
        if x.dtype == torch.uint8 and mode < _LINEAR:
            return resize(x.half(), size, *options).byte()
        if x.dtype == torch.uint8 and axes == 2:
            out = new_image(x, (*x.shape[:2], *size))
            for i in (1, 0):
                if size[i] != x.shape[2 + i] and len(x):
                    x = _resized_bytes(x, 2 + i, size[i], mode, align_corners, antialias, scales[i])
            return out.copy_(x) if len(x) else out
        real_type(name, x.dtype)
        made = size
        if mode == _NEAREST and axes == 2 and sum(size) <= 128:
            scales = without_whole_ratios(x.shape, size, scales)
        elif mode == _NEAREST:
            made = lengthened(x.shape, size, scales)
        out = new_image(x, (*x.shape[:2], *made))
        layers.resample(x, out, mode, align_corners, antialias, scales, False)
        if made == size:
            return out
        return out.as_strided((*x.shape[:2], *size), out.stride()).clone()

    @ours(f"{name}_backward")
    def resize_backward(dy: Tensor, size: Sizes, shape: Sizes, *options: Any) -> Tensor:
        align_corners, scales = parsed(shape, size, options)
        if dy.shape != (*shape[:2], *size):
            raise RuntimeError(
                f"grad_output is {list(dy.shape)}, but the output was {[*shape[:2], *size]}"
            )
        dx = new_image(dy, shape)
        if mode == _NEAREST:
            scales = without_whole_ratios(shape, size, scales)
        elif antialias and not align_corners:
            height, width = lengthened(shape, size, scales)
            if [height, width] != size:
                dy = torch.constant_pad_nd(dy, (0, width - size[1], 0, height - size[0]))
        elif mode == _CUBIC and shape[2:] == size:
            scales = [0, 0, 0]
        layers.resample(dy, dx, mode, align_corners, antialias, scales, True)
        return dx


for _axes, _linear in enumerate(("linear", "bilinear", "trilinear"), 1):
    _register_resizing(f"upsample_nearest{_axes}d", _axes, _NEAREST)
    _register_resizing(f"_upsample_nearest_exact{_axes}d", _axes, _NEAREST_EXACT)
    _register_resizing(f"upsample_{_linear}{_axes}d", _axes, _LINEAR)
_register_resizing("upsample_bicubic2d", 2, _CUBIC)
_register_resizing("_upsample_bilinear2d_aa", 2, _LINEAR, antialias=True)
_register_resizing("_upsample_bicubic2d_aa", 2, _CUBIC, antialias=True)


def _points(grid: Tensor, mode: int, padding: int) -> tuple[Tensor, Option]:
    """Moves the points that are not finite to where PyTorch's CPU kernels take them.

    The second result marks those whose samples are NaN, if there can be any.
    """
    real_type("grid_sample", grid.dtype)
    if mode not in _GRID_MODES or padding not in (_ZEROS, _BORDER, _REFLECTION):
        raise RuntimeError(f"grid_sample has no mode {mode} with padding {padding}")
    is_flat = grid.dim() == 4
    if _GRID_MODES[mode] == _CUBIC and not is_flat:
        raise RuntimeError("bicubic interpolation only supports 4D input")
    if math.isfinite(grid.sum().item()):
        return grid, None
    place = math.inf if padding == _ZEROS else -1 if is_flat else 1
    moved = grid.masked_fill(~grid.isfinite() if padding == _REFLECTION else grid.isnan(), place)
    gives_nan = _GRID_MODES[mode] == _CUBIC or (
        is_flat and _GRID_MODES[mode] == _LINEAR and padding == _ZEROS
    )
    return moved, ~grid.isfinite().all(-1) if gives_nan else None


@ours("grid_sampler_2d", "grid_sampler_3d", "_grid_sampler_2d_cpu_fallback")
def grid_sample(x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool) -> Tensor:
    grid, lost = _points(grid, mode, padding)
    out = x.new_empty(x.shape[:2] + grid.shape[1:-1])
    layers.grid_sample(x, grid, out, _GRID_MODES[mode], padding, align_corners)
    return out if lost is None else out.masked_fill_(lost[:, None], math.nan)


@ours(
    "grid_sampler_2d_backward", "grid_sampler_3d_backward", "_grid_sampler_2d_cpu_fallback_backward"
)
def grid_sample_backward(
    dy: Tensor,
    x: Tensor,
    grid: Tensor,
    mode: int,
    padding: int,
    align_corners: bool,
    wanted: Sequence[bool] = (True, True),
) -> tuple[Option, Tensor]:
    grid, lost = _points(grid, mode, padding)
    dx = x.new_empty(x.shape) if wanted[0] else None
    dgrid = grid.new_empty(grid.shape)
    layers.grid_sample_gradient(x, grid, dy, dx, dgrid, _GRID_MODES[mode], padding, align_corners)
    return dx, dgrid if lost is None else dgrid.masked_fill_(lost[..., None], math.nan)


def _register_padding(name: str, mode: int) -> None:
    exact(name)

    @ours(f"{name}_backward")
    def pad_backward(dy: Tensor, x: Tensor, amounts: Sizes) -> Tensor:
        dx = new_image(x, x.shape)
        layers.pad_gradient(dy, dx, amounts[-2::-2], amounts[::-2], mode)
        return dx


for _axes in (1, 2, 3):
    _register_padding(f"reflection_pad{_axes}d", _REFLECT)
    _register_padding(f"replication_pad{_axes}d", _REPLICATE)
