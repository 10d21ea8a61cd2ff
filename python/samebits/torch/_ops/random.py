"""Draws whose parameters are numbers, and the normal and Bernoulli ones that take tensors.

Element i of a tensor, in row-major order, is element i of the call's stream. 16-bit floats are
drawn as float32 and rounded.
"""

import ctypes
import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor

from samebits._core import draws, elements
from samebits.torch._ops._generator import next_stream
from samebits.torch._registry import ours
from samebits.torch._tensors import NARROW, broadcast, is_integral, real_type


def drawn(
    draw: Callable[..., None],
    like: Tensor,
    dtype: torch.dtype,
    generator: Generator | None,
    *parameters: float,
) -> Tensor:
    """A new tensor of draws, with the shape and device of `like`."""
    x = torch.empty_like(like, dtype=dtype, memory_format=torch.contiguous_format)
    return _fill(draw, x, dtype, generator, *parameters)


def _fill(
    draw: Callable[..., None],
    x: Tensor,
    dtype: torch.dtype,
    generator: Generator | None,
    *parameters: float,
) -> Tensor:
    if x.dtype != dtype or not x.is_contiguous():
        return x.copy_(drawn(draw, x, dtype, generator, *parameters))
    draw(x if x.dim() <= 8 else x.view(-1), next_stream(generator, x.device), *parameters)
    return x


def as_float32(number: float) -> float:
    return ctypes.c_float(number).value


def _spacing(number: float, dtype: torch.dtype) -> float:
    """The distance between the values of `dtype` around `number`."""
    limits = torch.finfo(dtype)
    return math.ldexp(limits.eps, math.frexp(max(abs(number), limits.tiny))[1] - 1)


def _rounded(number: float, dtype: torch.dtype, to_whole: Callable[[float], int]) -> float:
    spacing = _spacing(number, dtype)
    return to_whole(number / spacing) * spacing


@ours("uniform_")
def uniform_(
    x: Tensor, low: float = 0, high: float = 1, *, generator: Generator | None = None
) -> Tensor:
    if x.is_complex():
        uniform_(torch.view_as_real(x), low, high, generator=generator)
        return x
    dtype = real_type("uniform_", x.dtype)
    most = torch.finfo(x.dtype).max
    for name, bound in ("from", low), ("to", high):
        if not -most <= bound <= most:
            raise RuntimeError(f"{name} is out of bounds for {x.dtype}")
    if low > high:
        raise RuntimeError(
            f"uniform_ expects to return a [from, to) range, but found from={low:g} > to={high:g}"
        )
    if high - low > most:
        raise RuntimeError(f"uniform_ expects to-from to be finite in {x.dtype}")
    if low == high or (dtype == torch.float32 and as_float32(low) == as_float32(high)):
        next_stream(generator, x.device)
        return x.fill_(low)
    _fill(draws.uniform, x, dtype, generator, low, high)
    if x.dtype in NARROW:  # rounding may have reached the bound
        end = _rounded(as_float32(high), x.dtype, round)
        last = _rounded(math.nextafter(end, -math.inf), x.dtype, math.floor)
        x.clamp_max_(max(last, _rounded(as_float32(low), x.dtype, round)))
    return x


def _check_deviation(std: float) -> None:
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std:g}")


@ours("normal_")
def normal_(
    x: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None
) -> Tensor:
    _check_deviation(std)
    if x.is_complex():
        normal_(torch.view_as_real(x), mean, std / math.sqrt(2), generator=generator)
        return x
    dtype = real_type("normal_", x.dtype)
    if abs(mean) + std <= torch.finfo(dtype).max:
        return _fill(draws.normal, x, dtype, generator, mean, std)
    z = drawn(draws.normal, x, dtype, generator, 0, 1)
    return x.copy_(elements.multiply_add(z, std, mean))


@ours("normal.Tensor_float", "normal.float_Tensor", "normal.Tensor_Tensor")
def normal(
    mean: Tensor | float, std: Tensor | float = 1, *, generator: Generator | None = None
) -> Tensor:
    if not isinstance(std, Tensor):
        _check_deviation(std)
    elif std.is_complex():
        raise RuntimeError("normal expects standard deviation to be non-complex")
    elif not (std >= 0).all():
        raise RuntimeError("normal expects all elements of std >= 0.0")
    like = broadcast(*(each for each in (mean, std) if isinstance(each, Tensor)))[0]
    z = drawn(draws.normal, like, real_type("normal", like.dtype), generator, 0, 1)
    return elements.multiply_add(z, std, mean).to(like.dtype)


@ours("log_normal_")
def log_normal_(
    x: Tensor, mean: float = 1, std: float = 2, *, generator: Generator | None = None
) -> Tensor:
    if not std > 0:
        raise RuntimeError(f"log_normal_ expects std > 0.0, but found std={std:g}")
    z = x.new_empty(x.shape, dtype=real_type("log_normal_", x.dtype))
    return x.copy_(normal_(z, mean, std, generator=generator).exp_())


@ours("exponential_")
def exponential_(x: Tensor, rate: float = 1, *, generator: Generator | None = None) -> Tensor:
    if not rate > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={rate:g}")
    dtype = real_type("exponential_", x.dtype)
    limits = torch.finfo(dtype)
    if limits.tiny <= rate <= limits.max:
        return _fill(draws.exponential, x, dtype, generator, rate)
    return x.copy_(drawn(draws.exponential, x, dtype, generator, 1).double().div_(rate))


@ours("geometric_")
def geometric_(x: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p:g}")
    waits = drawn(draws.exponential, x, torch.float64, generator, 1)
    return x.copy_(waits.div_(-waits.new_full((), -p).log1p_()).ceil_())


@ours("cauchy_")
def cauchy_(
    x: Tensor, median: float = 0, sigma: float = 1, *, generator: Generator | None = None
) -> Tensor:
    if not sigma > 0:
        raise RuntimeError(f"cauchy_ expects sigma > 0.0, but found sigma={sigma:g}")
    real_type("cauchy_", x.dtype)
    # Half a step makes the angles symmetric, and keeps them off the pole.
    turns = drawn(draws.uniform, x, torch.float64, generator, -0.5, 0.5).add_(1 / (1 << 54))
    tangent = elements.sinpi(turns).div_(elements.cospi(turns))
    return x.copy_(elements.multiply_add(tangent, sigma, median))


@ours("bernoulli_.float")
def bernoulli_(x: Tensor, p: float = 0.5, *, generator: Generator | None = None) -> Tensor:
    if not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p:g}")
    return _fill(draws.bernoulli, x, torch.bool, generator, p)


@ours("bernoulli_.Tensor")
def bernoulli_each_(x: Tensor, p: Tensor, *, generator: Generator | None = None) -> Tensor:
    real_type("bernoulli", p.dtype)
    each = p.to(x.device, torch.float64).expand(x.shape)
    if not ((p >= 0) & (p <= 1)).all():
        raise RuntimeError("bernoulli expects all elements of p to be in [0, 1]")
    return x.copy_(drawn(draws.uniform, x, torch.float64, generator, 0, 1) < each)


@ours("bernoulli.out")
def bernoulli_into(p: Tensor, *, generator: Generator | None = None, out: Tensor) -> Tensor:
    return bernoulli_each_(out.resize_(p.shape), p, generator=generator)


def _whole_numbers(dtype: torch.dtype) -> tuple[float, float, int]:
    """The least and greatest values, and the end of the integers that the type holds in a row."""
    if dtype == torch.bool:
        return 0, 1, 1
    if is_integral(dtype):
        limits = torch.iinfo(dtype)
        return limits.min, limits.max, min(limits.max, (1 << 63) - 1)
    reals = torch.finfo(dtype)
    return reals.min, reals.max, int(2 / reals.eps)


@ours("random_", "random_.from")
def random_(
    x: Tensor, low: int = 0, end: int | None = None, *, generator: Generator | None = None
) -> Tensor:
    least, greatest, last_in_a_row = _whole_numbers(x.dtype)
    if end is None:
        end = 1 << 63 if low == -(1 << 63) else last_in_a_row + 1
    high = end - 1
    if low > high:
        raise RuntimeError(
            f"random_ expects 'from' to be less than 'to', but got from={low} >= to={end}"
        )
    for name, bound in ("from", low), ("to - 1", high):
        if not least <= bound <= greatest:
            raise RuntimeError(f"{name} is out of bounds for {x.dtype}")
    if x.is_floating_point():  # no draw may round to outside the range
        up, down = (max(int(_spacing(bound, x.dtype)), 1) for bound in (low, high))
        low, high = low + -low % up, high - high % down
        if low > high:
            raise RuntimeError(f"random_ found no value of {x.dtype} between 'from' and 'to'")
    return _fill(draws.uniform_int, x, torch.int64, generator, low, high)


@ours("random_.to")
def random_below_(x: Tensor, end: int, *, generator: Generator | None = None) -> Tensor:
    return random_(x, 0, end, generator=generator)


@ours("randperm.generator_out")
def randperm(n: int, *, generator: Generator | None, out: Tensor) -> Tensor:
    if n < 0:
        raise RuntimeError(f"n must be non-negative, got {n}")
    if n - 1 > (last := _whole_numbers(out.dtype)[2]):
        raise RuntimeError(f"n cannot be greater than {last + 1} for {out.dtype}")
    return _fill(draws.permutation, out.resize_(n), torch.int64, generator)


@ours("rrelu_with_noise")
def rrelu_with_noise(
    x: Tensor,
    noise: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    real_type("rrelu", x.dtype)
    if noise.shape != x.shape:
        raise RuntimeError(
            f"noise tensor shape must match self tensor shape. Got self.shape = {list(x.shape)} "
            f"noise.shape = {list(noise.shape)}"
        )
    if not training:
        return elements.leaky_relu(x, (lower + upper) / 2)
    slopes = uniform_(x.new_empty(x.shape), lower, upper, generator=generator)
    return x * noise.copy_(slopes.masked_fill_(~(x <= 0), 1))
