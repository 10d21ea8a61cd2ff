"""Fourier transforms, in float64 and O(n log n). A last axis of two holds a complex number."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from samebits._core import Unsupported, elements
from samebits.torch._registry import ours

_GREATEST_RADIX = 32


def _roots(powers: Tensor, n: int) -> Tensor:
    """exp(-2 pi i powers / n)."""
    half_turns = (powers % n * -2).double().div_(n)
    return torch.stack((elements.cospi(half_turns), elements.sinpi(half_turns)), -1)


def _times(z: Tensor, w: Tensor) -> Tensor:
    (a, b), (c, d) = z.unbind(-1), w.unbind(-1)
    return torch.stack(((a * c).sub_(b * d), (a * d).add_(b * c)), -1)


def _conjugate(z: Tensor) -> Tensor:
    return torch.stack((z[..., 0], -z[..., 1]), -1)


def _by_matrix(z: Tensor) -> Tensor:
    n = z.size(-2)
    k = torch.arange(n, device=z.device)
    roots = _roots(k[:, None] * k, n)
    matrix = torch.stack((roots, _conjugate(roots).flip(-1)), 1).view(2 * n, 2 * n)
    return (z.reshape(-1, 2 * n) @ matrix).view(z.shape)


def _by_convolution(z: Tensor) -> Tensor:
    """Bluestein's method, for a length without small factors."""
    n = z.size(-2)
    size = 1 << (2 * n - 2).bit_length()
    k = torch.arange(n, device=z.device)
    chirp = _roots(k * k, 2 * n)
    kernel = _conjugate(torch.cat((chirp, z.new_zeros(size - 2 * n + 1, 2), chirp[1:].flip(0))))
    padded = torch.cat((_times(z, chirp), z.new_zeros(*z.shape[:-2], size - n, 2)), -2)
    spectrum = _times(_transform(padded), _transform(kernel).div_(size))
    return _times(_transform(spectrum.flip(-1))[..., :n, :].flip(-1), chirp)


def _transform(z: Tensor) -> Tensor:
    """The forward transform along the axis before the last, by Cooley and Tukey's splitting."""
    n = z.size(-2)
    if n <= _GREATEST_RADIX:
        return _by_matrix(z)
    radix = next(each for each in range(_GREATEST_RADIX, 0, -1) if n % each == 0)
    if radix == 1:
        return _by_convolution(z)
    k = torch.arange(n, device=z.device)
    parts = _by_matrix(z.reshape(-1, radix, n // radix, 2).transpose(1, 2))
    turned = _times(parts.transpose(1, 2), _roots(k[:radix, None] * k[: n // radix], n))
    return _transform(turned).transpose(1, 2).reshape(z.shape)


def _along(z: Tensor, axes: Sequence[int], forward: bool) -> Tensor:
    """Swapping the two parts, before and after, gives the inverse transform."""
    z = z if forward else z.flip(-1)
    for axis in axes:
        z = _transform(z.movedim(axis, -2)).movedim(-2, axis)
    return z if forward else z.flip(-1)


def _parts(x: Tensor, is_complex: bool) -> Tensor:
    if x.is_complex() != is_complex or not (is_complex or x.is_floating_point()):
        raise RuntimeError(f"This Fourier transform does not take {x.dtype}")
    if x.dtype.to_real() not in (torch.float32, torch.float64):
        raise Unsupported(str(x.dtype))
    parts = torch.view_as_real(x) if is_complex else torch.stack((x, torch.zeros_like(x)), -1)
    return parts.double()


def _normalized(z: Tensor, count: int, normalization: int, x: Tensor) -> Tensor:
    """A contiguous result, as precise as `x`."""
    out = x.new_empty(z.shape, dtype=x.dtype.to_real())
    return out.copy_(z / (math.sqrt(count), count)[normalization - 1] if normalization else z)


@ours("_fft_c2c")
def complex_to_complex(x: Tensor, axes: Sequence[int], normalization: int, forward: bool) -> Tensor:
    z = _along(_parts(x, True), axes, forward)
    count = math.prod(x.size(axis) for axis in axes)
    return torch.view_as_complex(_normalized(z, count, normalization, x))


@ours("_fft_r2c")
def real_to_complex(x: Tensor, axes: Sequence[int], normalization: int, onesided: bool) -> Tensor:
    *others, last = axes
    z = _along(_parts(x, False), [last], True)
    if onesided:
        z = z.narrow(last, 0, x.size(last) // 2 + 1)
    count = math.prod(x.size(axis) for axis in axes)
    return torch.view_as_complex(_normalized(_along(z, others, True), count, normalization, x))


@ours("_fft_c2r")
def complex_to_real(x: Tensor, axes: Sequence[int], normalization: int, size: int) -> Tensor:
    *others, last = axes
    half = _along(_parts(x, True).narrow(last, 0, size // 2 + 1), others, False)
    mirrored = _conjugate(half.narrow(last, 1, (size - 1) // 2).flip(last))
    z = _along(torch.cat((half, mirrored), last), [last], False)
    count = math.prod(z.size(axis) for axis in axes)
    return _normalized(z[..., 0], count, normalization, x)
