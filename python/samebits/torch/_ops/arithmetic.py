"""Arithmetic on each element."""

from torch import Tensor

from samebits._core import elements
from samebits.torch._registry import ours


@ours("add.Tensor")
def add(a: Tensor, b: Tensor | float, *, alpha: float = 1, out: Tensor | None = None) -> Tensor:
    return elements.add(a, b, out) if alpha == 1 else elements.multiply_add(b, alpha, a, out)


@ours("sub.Tensor")
def sub(a: Tensor, b: Tensor | float, *, alpha: float = 1, out: Tensor | None = None) -> Tensor:
    return elements.subtract(a, b, out) if alpha == 1 else elements.multiply_add(b, -alpha, a, out)


@ours("rsub.Tensor")
def rsub(a: Tensor, b: Tensor | float, *, alpha: float = 1) -> Tensor:
    return sub(b, a, alpha=alpha)  # type: ignore[arg-type]


@ours("mul.Tensor")
def mul(a: Tensor, b: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    return elements.multiply(a, b, out)


@ours("div.Tensor")
def div(a: Tensor, b: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    return elements.divide(a, b, out)


def _unary(overload: str, name: str) -> None:
    kernel = getattr(elements, name)

    @ours(overload)
    def adapter(x: Tensor, *, out: Tensor | None = None) -> Tensor:
        result: Tensor = kernel(x, out)
        return result


_SAME_NAME = """
    abs sign floor ceil trunc relu exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan
    sinh cosh tanh asinh acosh atanh sigmoid erf erfc sqrt rsqrt
"""
for _name in _SAME_NAME.split():
    _unary(_name, _name)
_unary("neg", "negative")
_unary("round", "round_even")


@ours("reciprocal")
def reciprocal(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    return elements.divide(1, x, out)


@ours("pow.Tensor_Tensor", "pow.Tensor_Scalar", "pow.Scalar")
def power(a: Tensor | float, b: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    return elements.pow(a, b, out)


@ours("maximum", "clamp_min", "clamp_min.Tensor")
def maximum(a: Tensor, b: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    return elements.maximum_of(a, b, out)


@ours("minimum", "clamp_max", "clamp_max.Tensor")
def minimum(a: Tensor, b: Tensor | float, *, out: Tensor | None = None) -> Tensor:
    return elements.minimum_of(a, b, out)
