"""Logarithms of sums and odds, and the special functions. The long formulas work in double."""

import math
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from samebits.torch._formulas import (
    Term,
    Value,
    double_formula,
    formula,
    polynomial,
    real_formula,
    sb,
    where,
)
from samebits.torch._registry import ours

_LOG_2 = 0.6931471805599453
_LOG_PI = 1.1447298858494002
_ROOT_PI = 1.772453850905516
_ROOT_HALF = math.sqrt(0.5)

# B(2), B(4) and so on. The series that use them start this far beyond their argument.
_BERNOULLI = [
    Fraction(x) for x in ["1/6", "-1/30", "1/42", "-1/30", "5/66", "-691/2730", "7/6", "-3617/510"]
]
_SHIFT = 10


def _log_of_sum(a: Term, b: Term, in_bits: bool) -> Term:
    gap = where(sb.is_equal(a, b), 0, -abs(a - b))  # also for infinities
    rest = sb.log1p(sb.exp2(gap)) / _LOG_2 if in_bits else sb.log1p(sb.exp(gap))
    return sb.maximum_of(a, b) + rest


ours("logaddexp")(formula(lambda a, b, /: _log_of_sum(a, b, in_bits=False)))
ours("logaddexp2")(formula(lambda a, b, /: _log_of_sum(a, b, in_bits=True)))


def _times_log(x: Term, y: Term, log: Term) -> Term:
    return where(sb.is_equal(x, 0), where(sb.is_equal(y, y), 0, y), x * log)


ours("xlogy.Tensor")(real_formula(lambda x, y, /: _times_log(x, y, sb.log(y))))
ours("special_xlog1py")(real_formula(lambda x, y, /: _times_log(x, y, sb.log1p(y))))


@ours("special_entr")
@real_formula
def entr(x: Term, /) -> Term:
    return where(x < 0, -math.inf, _times_log(-x, x, sb.log(x)))


@real_formula
def _logit(x: Term, /, low: Term, high: Term) -> Term:
    x = where(x < low, low, sb.minimum_of(x, high))
    return sb.log(x / (1 - x))


@ours("logit")
def logit(x: Tensor, eps: float | None = None) -> Tensor:
    return _logit(x, -math.inf, math.inf) if eps is None or eps < 0 else _logit(x, eps, 1 - eps)


@formula
def _logit_gradient(dy: Term, x: Term, /, low: Term, high: Term, outside: Term) -> Term:
    return where(x < low, outside, where(x > high, outside, dy / (x * (1 - x))))


@ours("logit_backward")
def logit_backward(dy: Tensor, x: Tensor, eps: float | None = None) -> Tensor:
    if eps is None or eps < 0:
        return _logit_gradient(dy, x, 0, 1, math.nan)
    return _logit_gradient(dy, x, eps, 1 - eps, 0)


@ours("sinc")
@double_formula
def sinc(x: Term, /) -> Term:
    return where(abs(x) < 1e-10, 1, sb.sinpi(x) / math.pi / x)


@ours("special_spherical_bessel_j0")
@double_formula
def spherical_bessel(x: Term, /) -> Term:
    return where(sb.is_equal(x, 0), 1, where(abs(x) >= math.inf, 0, sb.sin(x) / x))


def _inverse_erf(y: Term, rest: Term, rounds: int) -> Term:
    """Halley's method from Winitzki's estimate, for y >= 0. `rest` is 1 - y, with all its digits.

    Two rounds are for a y that is a float, which is too far from 1 to need `erfc`.
    """
    depth = abs(sb.log(rest * (2 - rest)))
    half = 2 / (math.pi * 0.147) - depth * 0.5
    x = sb.sqrt(depth / 0.147 / (sb.sqrt(half * half + depth / 0.147) + half))
    for _ in range(rounds):
        excess = sb.erf(x) - y
        if rounds > 2:
            excess = where(y < 0.5, excess, rest - sb.erfc(x))
        step = excess * (_ROOT_PI / 2) / sb.exp(-(x * x))
        x = x - step / sb.multiply_add(x, step, 1)
    return where(sb.is_equal(rest, 0), math.inf, x)


def _signed_inverse_erf(y: Term, rounds: int) -> Term:
    size = abs(y)
    x = _inverse_erf(size, 1 - size, rounds)
    return where(sb.is_equal(y, 0), y, where(y < 0, -x, x))


_erfinv_of_floats = double_formula(lambda y, /: _signed_inverse_erf(y, rounds=2))
_erfinv_of_doubles = double_formula(lambda y, /: _signed_inverse_erf(y, rounds=3))


@ours("erfinv")
def erfinv(y: Tensor, out: Tensor | None = None) -> Tensor:
    return (_erfinv_of_doubles if y.dtype == torch.float64 else _erfinv_of_floats)(y, out=out)


@ours("special_ndtri")
@double_formula
def ndtri(p: Term, /) -> Term:
    x = _inverse_erf(abs(2 * p - 1), 2 * sb.minimum_of(p, 1 - p), rounds=4) / _ROOT_HALF
    return where(p < 0.5, -x, x)


def _erfcx(x: Term) -> Term:
    near = sb.clamp(x, -27, 25)
    square = near * near
    growth = sb.exp(square) * (sb.multiply_add(near, near, -square) + 1)
    series = [float(math.prod(range(-1, -2 * k, -2))) for k in range(8)]
    far = polynomial(0.5 / x / x, series) / _ROOT_PI / x
    return where(x > 25, far, growth * sb.erfc(near))


ours("special_erfcx")(double_formula(lambda x, /: _erfcx(x)))


@ours("special_log_ndtr")
@double_formula
def log_ndtr(x: Term, /) -> Term:
    t = x * _ROOT_HALF
    return where(x < -1, sb.log(_erfcx(-t) * 0.5) - x * 0.5 * x, sb.log1p(sb.erfc(t) * -0.5))


def _in_series(z: Term, divisors: list[int]) -> Term:
    """The sum of B(2k + 2) / divisors[k] / z^2k."""
    terms = [float(b / d) for b, d in zip(_BERNOULLI, divisors, strict=True)]
    return polynomial(1 / (z * z), terms)


@ours("lgamma")
@double_formula
def lgamma(x: Term, /) -> Term:
    """Stirling's series, with the recurrence for small arguments and reflection for negative."""
    size = where(x < 0, 1 - x, x)
    product = size
    for k in range(1, _SHIFT):
        product *= size + k
    z = where(size < _SHIFT, size + _SHIFT, size)
    series = _in_series(z, [k * (k - 1) for k in range(2, 17, 2)]) / z
    value = (z - 0.5) * (sb.log(z) - 1) + ((_LOG_2 + _LOG_PI - 1) / 2 + series)
    value -= where(size < _SHIFT, sb.log(product), 0)
    value = where(sb.is_equal(size, 1), 0, where(sb.is_equal(size, 2), 0, value))
    reflected = _LOG_PI - sb.log(abs(sb.sinpi(x))) - value
    return where(abs(x) >= math.inf, math.inf, where(x < 0, reflected, value))


@ours("mvlgamma")
def mvlgamma(x: Tensor, p: int) -> Any:
    if p < 1 or x.dtype == torch.bool:
        return NotImplemented  # which is an error
    wide = x.double()
    total = sum(((wide - k / 2).lgamma() for k in range(1, p)), wide.lgamma())
    return (total + p * (p - 1) * _LOG_PI / 4).to(torch.result_type(x, 1.0))


@ours("digamma")
@double_formula
def digamma(x: Term, /) -> Term:
    size = where(x < 0, 1 - x, x)
    z = size + _SHIFT
    value = sb.log(z) - (0.5 + _in_series(z, list(range(2, 17, 2))) / z) / z
    for k in reversed(range(1, _SHIFT)):
        value -= 1 / (size + k)
    value -= 1 / size
    sine = sb.sinpi(x)
    reflected = where(sb.is_equal(sine, 0), math.nan, value - math.pi * sb.cospi(x) / sine)
    return where(x < 0, reflected, value)


@double_formula
def _trigamma(x: Term, /) -> Term:
    size = where(x < 0, 1 - x, x)
    z = size + _SHIFT
    value = (1 + (0.5 + _in_series(z, [1] * 8) / z) / z) / z
    for k in reversed(range(_SHIFT)):
        near = size + k
        value += 1 / (near * near)
    pole = math.pi / sb.sinpi(x)
    return where(x < 0, pole * pole - value, value)


def _hurwitz(s: Term, q: Term) -> Term:
    """The sum of (q + k)^-s for q > 0, by Euler and Maclaurin."""
    exponent, z = -s, q + _SHIFT
    rising = s / z
    tail = z / (s - 1) + 0.5
    for j, bernoulli in enumerate(_BERNOULLI, 1):
        tail = sb.multiply_add(rising, float(bernoulli / math.factorial(2 * j)), tail)
        rising = rising * ((s + (2 * j - 1)) / z) * ((s + 2 * j) / z)
    last = sb.pow(z, exponent)
    total: Term = where(sb.is_equal(last, 0), 0, last * tail)
    for k in reversed(range(_SHIFT)):
        total += sb.pow(q + k, exponent)
    return total


def _zeta(s: Term, q: Term) -> Term:
    """For negative q, the negative terms are the difference of two series."""
    part = q - sb.floor(q)
    value = _hurwitz(s, where(q < 0, part, q))
    mirrored = (_hurwitz(s, 1 - part) - _hurwitz(s, 1 - q)) * sb.cospi(s)
    reflected = where(sb.is_equal(s, sb.floor(s)), value + mirrored, math.nan)
    value = where(q <= 0, where(sb.is_equal(q, sb.floor(q)), math.inf, reflected), value)
    return where(s < 1, math.nan, where(sb.is_equal(s, 1), math.inf, value))


ours("special_zeta")(double_formula(lambda s, q, /: _zeta(s, q)))
_scaled_zeta = double_formula(lambda s, q, /, factor: _zeta(s, q) * factor)


@ours("polygamma")
def polygamma(n: int, x: Tensor) -> Any:
    if n < 2:
        return NotImplemented if n < 0 else _trigamma(x) if n else digamma(x)
    factorial = float(math.factorial(n)) if n <= 170 else math.inf
    return _scaled_zeta(n + 1, x, factorial if n % 2 else -factorial)


def _modified_bessel(order: int, x: Term, is_scaled: bool) -> Term:
    """I(order) by its power series, and from 20 on by its asymptotic one."""
    size = abs(x)
    powers = [1 / (math.factorial(k) * math.factorial(k + order)) for k in range(38)]
    near = polynomial(x * x * 0.25, powers)
    inverse_powers = [
        math.prod(j * j - 4 * order for j in range(1, 2 * k, 2)) / (math.factorial(k) << 3 * k)
        for k in range(26)
    ]
    far = polynomial(1 / size, inverse_powers) * (_ROOT_HALF / _ROOT_PI) / sb.sqrt(size)
    if is_scaled:
        near *= sb.exp(-size)
    else:
        root = sb.exp(size * 0.5)  # the whole may overflow before the result does
        far = far * root * root
    sign: Value = where(x < 0, -1, 1) if order else 1
    return where(size > 20, far * sign, near * x * 0.5 if order else near)


ours("i0", "special_modified_bessel_i0")(double_formula(lambda x, /: _modified_bessel(0, x, False)))
ours("special_i0e")(double_formula(lambda x, /: _modified_bessel(0, x, True)))
ours("special_i1", "special_modified_bessel_i1")(
    double_formula(lambda x, /: _modified_bessel(1, x, False))
)
ours("special_i1e")(double_formula(lambda x, /: _modified_bessel(1, x, True)))
