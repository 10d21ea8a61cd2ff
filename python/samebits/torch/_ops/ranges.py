"""Evenly spaced values. They are worked out in double, and rounded once."""

import math
from typing import Any

import torch
from torch import Tensor

from samebits._core import Unsupported, elements
from samebits.torch._forms import resized
from samebits.torch._registry import ours
from samebits.torch._tensors import is_integral


def _counted(count: int, beside: Tensor) -> Tensor:
    return torch.arange(count, device=beside.device).double()


def _steps(start: float, end: float, step: float) -> float:
    if not abs(step) > 0:
        raise RuntimeError("step must be nonzero")
    if not (math.isfinite(start) and math.isfinite(end)):
        raise RuntimeError(f"unsupported range: {start} -> {end}")
    if end < start if step > 0 else end > start:
        raise RuntimeError("upper bound and lower bound inconsistent with step sign")
    steps = (float(end) - float(start)) / float(step)
    if steps >= 2**63:
        raise RuntimeError("invalid size, possible overflow?")
    return steps


def _fill(out: Tensor, values: Tensor) -> Tensor:
    if out.numel() != values.numel():
        resized(out, values.shape)
    return out.copy_(values.view(out.shape))


def _progression(start: float, step: float, count: int, beside: Tensor) -> Tensor:
    places = _counted(count, beside)
    return elements.multiply_add(places, step, start, places)


@ours("arange.start_out")
def arange(start: float, end: float, step: float = 1, *, out: Tensor) -> Any:
    if is_integral(out.dtype):
        return NotImplemented
    return _fill(out, _progression(start, step, math.ceil(_steps(start, end, step)), out))


@ours("range.out", "range.out_")
def closed_range(start: float, end: float, step: float = 1, *, out: Tensor) -> Any:
    if is_integral(out.dtype):
        return NotImplemented
    return _fill(out, _progression(start, step, int(_steps(start, end, step) + 1), out))


@ours("range", "range.step")
def new_closed_range(start: float, end: float, step: float = 1, **options: Any) -> Any:
    return closed_range(start, end, step, out=torch.empty(0, **options))


def _spaced(start: float, end: float, count: int, out: Tensor) -> Tensor:
    """Each half is measured from its own end, so both ends are exact."""
    if count < 0:
        raise RuntimeError("number of steps must be non-negative")
    if out.is_complex() or isinstance(start, complex) or isinstance(end, complex):
        raise Unsupported("complex numbers")
    if out.dtype == torch.bool and count > 1:
        raise RuntimeError("evenly spaced values cannot be bool")
    if count <= 1:
        return out.new_full((count,), float(start), dtype=torch.float64)
    step = (float(end) - float(start)) / (count - 1)
    places = _counted(count, out)
    low, high = places[: count // 2], places[count // 2 :]
    low.mul_(step).add_(start)
    high.sub_(count - 1).mul_(step).add_(end)
    return places


@ours("linspace.out")
def linspace(start: float, end: float, steps: int, *, out: Tensor) -> Tensor:
    if is_integral(out.dtype) and math.isfinite(start) and math.isfinite(end):
        start, end = math.trunc(start), math.trunc(end)
    return _fill(out, _spaced(start, end, steps, out))


@ours("logspace.out")
def logspace(start: float, end: float, steps: int, base: float = 10, *, out: Tensor) -> Tensor:
    if is_integral(out.dtype) and steps > 1 and math.isfinite(start) and math.isfinite(end):
        start, end = math.trunc(start), math.trunc(end)
    return _fill(out, elements.pow(base, _spaced(start, end, steps, out)))


@ours("kaiser_window", "kaiser_window.periodic", "kaiser_window.beta")
def kaiser_window(length: int, periodic: bool = True, beta: float = 12, **options: Any) -> Any:
    dtype = options.pop("dtype", None) or torch.get_default_dtype()
    if length <= 1 or not dtype.is_floating_point:
        return NotImplemented
    half = (length - (not periodic)) / 2
    place = (torch.arange(length, dtype=torch.float64, **options) - half) / half
    height = (1 - place * place).abs().sqrt() * abs(beta)
    peak = torch.special.i0e(height.new_full((), beta))
    return (torch.special.i0e(height) / peak * (height - abs(beta)).exp()).to(dtype)
