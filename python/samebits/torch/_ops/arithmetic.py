"""Arithmetic and the elementary functions of each element."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from samebits._core import elements
from samebits.torch._formulas import Term, double_formula, formula, sb, where
from samebits.torch._registry import ours
from samebits.torch._tensors import REALS

_SAME_NAME = """
    abs sign floor ceil trunc relu exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan
    sinh cosh tanh asinh acosh atanh sigmoid erf erfc sqrt rsqrt atan2
"""
for _name in _SAME_NAME.split():
    ours(_name)(getattr(elements, _name))
ours("neg")(elements.negative)
ours("round")(elements.round_even)
ours("mul.Tensor")(elements.multiply)
ours("div.Tensor")(elements.divide)
ours("fmod.Tensor")(elements.fmod)
ours("remainder.Tensor", "remainder.Scalar_Tensor")(elements.modulo)
ours("pow.Tensor_Tensor", "pow.Scalar")(elements.pow)
ours("maximum", "clamp_min", "clamp_min.Tensor")(elements.maximum_of)
ours("minimum", "clamp_max", "clamp_max.Tensor")(elements.minimum_of)


@ours("add.Tensor")
def add(a: Any, b: Any, out: Tensor | None = None, *, alpha: float = 1) -> Tensor:
    if alpha == 1 and alpha.__class__ is int:
        return elements.add(a, b, out)
    if isinstance(alpha, bool) and torch.result_type(a, b) != torch.bool:
        raise RuntimeError("Boolean alpha only supported for Boolean results.")
    return elements.add_multiple(a, b, alpha, out)


@ours("sub.Tensor")
def sub(a: Any, b: Any, out: Tensor | None = None, *, alpha: float = 1) -> Any:
    if alpha == 1 and alpha.__class__ is int:
        return elements.subtract(a, b, out)
    if any(isinstance(x, Tensor) and x.dtype == torch.bool for x in (a, b)):
        return NotImplemented
    return add(a, b, out, alpha=alpha if isinstance(alpha, bool) else -alpha)


@ours("rsub.Tensor")
def rsub(a: Any, b: Any, *, alpha: float = 1) -> Any:
    return sub(b, a, alpha=alpha)


@ours("_add_relu.Tensor", "_add_relu.Scalar")
def add_relu(a: Tensor, b: Tensor | float, alpha: float = 1) -> Tensor:
    return torch.add(a, b, alpha=alpha).relu_()


@ours("reciprocal")
def reciprocal(x: Tensor, out: Tensor | None = None) -> Tensor:
    return elements.divide(1, x, out)


@ours("hypot")
def hypot(a: Tensor, b: Tensor, out: Tensor | None = None) -> Any:
    is_real = torch.result_type(a, b).is_floating_point
    return elements.hypot(a, b, out) if is_real else NotImplemented


@formula
def _add_product(a: Term, b: Term, c: Term, /, factor: Term) -> Term:
    return sb.multiply_add(b * c, factor, a)


@formula
def _add_quotient(a: Term, b: Term, c: Term, /, factor: Term) -> Term:
    return sb.multiply_add(b / c, factor, a)


@ours("addcmul")
def addcmul(
    a: Tensor, b: Tensor, c: Tensor, out: Tensor | None = None, *, value: float = 1
) -> Tensor:
    return _add_product(a, b, c, value, out=out)


@ours("addcdiv")
def addcdiv(a: Tensor, b: Any, c: Any, out: Tensor | None = None, *, value: float = 1) -> Any:
    if getattr(c, "dtype", None) not in REALS and not _is_inexact(b, c):
        return NotImplemented  # which is an error
    return _add_quotient(a, b, c, value, out=out)


@ours("lerp.Scalar", "lerp.Tensor")
def lerp(a: Tensor, b: Tensor, weight: Tensor | float, out: Tensor | None = None) -> Tensor:
    if a.dtype != b.dtype:
        raise RuntimeError(f"expected dtype {a.dtype} for `end` but got dtype {b.dtype}")
    if isinstance(weight, Tensor) and weight.dtype != a.dtype and weight.dim():
        raise RuntimeError(f"expected dtype {a.dtype} for `weight` but got dtype {weight.dtype}")
    return elements.lerp(a, b, weight, out)


@ours("clamp", "clamp.Tensor")
def clamp(x: Tensor, low: Any = None, high: Any = None, *, out: Tensor | None = None) -> Tensor:
    if low is None and high is None:
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    if low is None:
        return elements.minimum_of(x, high, out)
    return elements.maximum_of(x, low, out) if high is None else elements.clamp(x, low, high, out)


@formula
def _cube(x: Term, /) -> Term:
    return x * x * x


@formula
def _inverse_square(x: Term, /) -> Term:
    return 1 / (x * x)


# PyTorch sets the same exponents apart, so their edges are these functions' too.
_POWERS: dict[complex, Callable[..., Tensor]] = {
    1: lambda x, out: elements.multiply(x, 1, out),
    2: lambda x, out: elements.multiply(x, x, out),
    3: _cube,
    0.5: elements.sqrt,
    -0.5: elements.rsqrt,
    -1: reciprocal,
    -2: _inverse_square,
}


@ours("pow.Tensor_Scalar")
def power(x: Tensor, exponent: float, out: Tensor | None = None) -> Tensor:
    if exponent in _POWERS and not isinstance(exponent, complex) and _is_inexact(x, x):
        return _POWERS[exponent](x, out=out)
    return elements.pow(x, exponent, out)


def _is_inexact(a: Any, b: Any) -> bool:
    dtype = torch.result_type(a, b)
    return dtype.is_floating_point or dtype.is_complex


@ours("floor_divide")
@formula
def floor_divide(a: Term, b: Term, /) -> Term:
    """Python's `//`: the multiple of `b` comes from the exact remainder."""
    rest = sb.fmod(a, b)
    ratio = a / b
    multiple = (a - rest) / b - where(where(b < 0, -rest, rest) < 0, 1, 0)
    whole = sb.floor(multiple)
    whole = where(multiple - whole > 0.5, whole + 1, whole)
    return where(sb.is_equal(b, 0), ratio, where(sb.is_equal(multiple, 0), ratio * 0, whole))


@ours("div.Tensor_mode")
def div(a: Any, b: Any, out: Tensor | None = None, *, rounding_mode: str | None) -> Any:
    if rounding_mode is None:
        return elements.divide(a, b, out)
    if rounding_mode == "floor":
        return floor_divide(a, b, out=out)
    if rounding_mode == "trunc" and _is_inexact(a, b):
        return elements.trunc(elements.divide(a, b), out)
    return NotImplemented


@ours("frac")
@formula
def frac(x: Term, /) -> Term:
    return x - sb.trunc(x)


@formula
def _round_to_fraction(x: Term, /, scale: Term) -> Term:
    return sb.round_even(x * scale) / scale


@formula
def _round_to_multiple(x: Term, /, scale: Term) -> Term:
    return sb.round_even(x / scale) * scale


@ours("round.decimals")
def round_decimals(x: Tensor, out: Tensor | None = None, *, decimals: int) -> Tensor:
    scale = float(10 ** abs(decimals)) if abs(decimals) <= 308 else torch.inf
    return (_round_to_multiple if decimals < 0 else _round_to_fraction)(x, scale, out=out)


def _unless_nan(extreme: Term, a: Term, b: Term) -> Term:
    return where(sb.is_equal(a, a), where(sb.is_equal(b, b), extreme, a), b)


@ours("fmax")
@formula
def fmax(a: Term, b: Term, /) -> Term:
    return _unless_nan(sb.maximum_of(a, b), a, b)


@ours("fmin")
@formula
def fmin(a: Term, b: Term, /) -> Term:
    return _unless_nan(sb.minimum_of(a, b), a, b)


@double_formula
def _scaled(x: Term, exponent: Term, /) -> Term:
    """In three steps, as the whole power may be out of range. Only the last one can round."""
    exponent = sb.clamp(exponent, -2200, 2200)
    last = sb.clamp(exponent, -1022, 1022)
    middle = sb.clamp(exponent - last, -1022, 1022)
    return x * sb.exp2(exponent - last - middle) * sb.exp2(middle) * sb.exp2(last)


@ours("ldexp.Tensor")
def ldexp(x: Tensor, exponent: Tensor) -> Tensor:
    if x.dtype in REALS and not _is_inexact(exponent, exponent):
        return _scaled(x.double(), exponent.double()).to(x.dtype)
    return x * torch.pow(2.0, exponent)
