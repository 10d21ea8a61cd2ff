"""Signs, exponents and neighbours of real numbers, and the angles of complex ones."""

import math
from typing import Any

import torch
from torch import Tensor

from samebits._core import elements
from samebits.torch._formulas import Term, real_formula, sb, where
from samebits.torch._registry import exact, ours
from samebits.torch._tensors import is_integral, real_type

# They only pick values or bits.
exact("copysign heaviside nan_to_num signbit")

_WORDS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


@ours("sgn")
def sgn(x: Tensor) -> Tensor:
    if not x.is_complex():
        return x.sign()
    size = x.abs()
    return torch.complex(x.real / size, x.imag / size).masked_fill(size == 0, 0)


@real_formula
def _real_angle(x: Term, /) -> Term:
    return where(x < 0, math.pi, where(sb.is_equal(x, x), 0, x))


@ours("angle")
def angle(x: Tensor) -> Tensor:
    return elements.atan2(x.imag, x.real) if x.is_complex() else _real_angle(x)


@ours("polar")
def polar(size: Tensor, angle: Tensor) -> Any:
    if size.dtype != angle.dtype or size.dtype not in (torch.float32, torch.float64):
        raise RuntimeError(
            f"Expected both inputs to be float32 or float64, not {size.dtype} and {angle.dtype}"
        )
    return torch.complex(size * angle.cos(), size * angle.sin())


@ours("nextafter")
def nextafter(x: Tensor, goal: Tensor) -> Any:
    dtype = torch.result_type(x, goal)
    if is_integral(dtype):
        return NotImplemented  # which is an error
    x, goal = x.to(dtype), goal.to(dtype)
    start = x.copysign(goal).where(x == 0, x)
    bits = start.view(_WORDS[dtype.itemsize])
    moved = (bits + 1).where((x < goal) != start.signbit(), bits - 1).view(dtype)
    return goal.where(x == goal, moved).masked_fill_(x.isnan() | goal.isnan(), math.nan)


@ours("frexp.Tensor")
def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    real_type("frexp", x.dtype)
    wide = x.double()
    is_tiny = wide.abs() < 1e-300
    bits = (wide * (1 << 62)).where(is_tiny, wide).view(torch.int64)  # which are now normal
    exponent = ((bits >> 52) & 2047) - 1022 - 62 * is_tiny
    fraction = ((bits & ~(2047 << 52)) | (1022 << 52)).view(torch.float64).to(x.dtype)
    has_none = (x == 0) | ~x.isfinite()
    return x.where(has_none, fraction), exponent.masked_fill(has_none, 0).int()
