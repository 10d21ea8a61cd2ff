"""Stands in for those of Python's functions that call the C library.

Python's own runs first, to raise its errors and give the type of the result.
"""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from samebits._core import scalars
from samebits.torch._errors import RefusedOperator

# The names in `math` whose results are the same with any C library.
EXACT = frozenset(
    [
        "ceil",
        "comb",
        "copysign",
        "e",
        "fabs",
        "factorial",
        "floor",
        "fmod",
        "frexp",
        "fsum",
        "gcd",
        "inf",
        "isclose",
        "isfinite",
        "isinf",
        "isnan",
        "isqrt",
        "lcm",
        "ldexp",
        "modf",
        "nan",
        "nextafter",
        "perm",
        "pi",
        "prod",
        "remainder",
        "sqrt",
        "tau",
        "trunc",
        "ulp",
    ]
)
_FLOATS = (float, np.floating)


def power(base: Any, exponent: Any) -> Any:
    """`base ** exponent`, for operands of any type."""
    plain = base**exponent
    if isinstance(plain, _FLOATS):
        return type(plain)(scalars.pow(float(base), float(exponent)))
    return plain


def _like_math(name: str) -> Callable[[float], float]:
    plain, ours = getattr(math, name), getattr(scalars, name)

    def function(x: float) -> float:
        plain(x)
        return float(ours(float(x)))

    return function


cos, erf, exp, sin, _log = map(_like_math, ("cos", "erf", "exp", "sin", "log"))


def log(x: float, base: float | None = None) -> float:
    return _log(x) if base is None else _log(x) / _log(base)


def lgamma(x: float) -> float:
    """Only at 1/2, where Student's distribution needs it."""
    return log(math.pi) / 2 if x == 0.5 else refuse("lgamma")


def refuse(name: str) -> NoReturn:
    raise RefusedOperator(f"samebits has no reproducible math.{name} for PyTorch's Python code")
