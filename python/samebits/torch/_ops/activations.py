"""Activations, and their gradients."""

from typing import Any

import torch
from torch import Tensor

from samebits._core import elements
from samebits.torch._formulas import Term, formula, sb, where
from samebits.torch._registry import ours
from samebits.torch._tensors import NARROW, real_type

ours("silu")(elements.silu)
ours("silu_backward")(elements.silu_gradient)
ours("tanh_backward")(elements.tanh_gradient)
ours("sigmoid_backward")(elements.sigmoid_gradient)


def _is_approximate(approximate: str) -> bool:
    if approximate not in ("none", "tanh"):
        raise RuntimeError("approximate argument must be either none or tanh.")
    return approximate == "tanh"


@ours("gelu")
def gelu(x: Tensor, out: Tensor | None = None, *, approximate: str = "none") -> Tensor:
    return (elements.gelu_tanh if _is_approximate(approximate) else elements.gelu)(x, out)


@ours("gelu_backward")
def gelu_backward(
    dy: Tensor, x: Tensor, out: Tensor | None = None, *, approximate: str = "none"
) -> Tensor:
    if _is_approximate(approximate):
        return elements.gelu_tanh_gradient(dy, x, out)
    return elements.gelu_gradient(dy, x, out)


@ours("threshold")
@formula
def threshold(x: Term, /, limit: Term, value: Term) -> Term:
    return where(x <= limit, value, x)


# Here and in PyTorch, x comes first, and so decides the strides.
@formula
def _where_positive(x: Term, dy: Term, /) -> Term:
    return sb.relu_gradient(dy, sb.relu(x))


@formula
def _where_above(x: Term, dy: Term, /, limit: Term) -> Term:
    return where(x <= limit, 0, dy)


@ours("threshold_backward")
def threshold_backward(dy: Tensor, x: Tensor, limit: float, out: Tensor | None = None) -> Tensor:
    return _where_above(x, dy, limit, out=out) if limit else _where_positive(x, dy, out=out)


@ours("leaky_relu")
def leaky_relu(x: Tensor, slope: float = 0.01, *, out: Tensor | None = None) -> Tensor:
    return elements.leaky_relu(x, slope, out)


def _check_sign_is_kept(name: str, slope: float, is_result: bool) -> None:
    if is_result and slope < 0:
        raise RuntimeError(
            f"In-place {name} backward calculation is triggered with a negative slope which is "
            "not supported. Call the out-of-place version instead."
        )


@ours("leaky_relu_backward")
def leaky_relu_backward(
    dy: Tensor, x: Tensor, slope: float, is_result: bool, out: Tensor | None = None
) -> Tensor:
    _check_sign_is_kept("leakyReLu", slope, is_result)
    return elements.leaky_relu_gradient(dy, x, slope, out)


@ours("_prelu_kernel")
def prelu(x: Tensor, weight: Tensor) -> Tensor:
    if x.dtype != weight.dtype:
        raise RuntimeError(f"prelu: found dtype {weight.dtype} but expected {x.dtype}")
    return elements.leaky_relu(x, weight)


@formula
def _prelu_weight_gradient(x: Term, dy: Term, /) -> Term:
    return where(x > 0, 0, x * dy)


@ours("_prelu_kernel_backward")
def prelu_backward(dy: Tensor, x: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    return elements.leaky_relu_gradient(dy, x, weight), _prelu_weight_gradient(x, dy)


@ours("hardtanh")
def hardtanh(x: Tensor, low: float = -1, high: float = 1, *, out: Tensor | None = None) -> Any:
    return elements.clamp(x, low, high, out) if x.is_floating_point() else NotImplemented


@formula
def _where_inside(dy: Term, x: Term, /, low: Term, high: Term) -> Term:
    return where(x <= low, 0, where(x >= high, 0, dy))


@formula
def _relu6_gradient(dy: Term, x: Term, /) -> Term:
    """The same without comparisons, which take twice as long as arithmetic."""
    return sb.relu_gradient(dy, sb.relu(sb.minimum_of(x, 6 - x)))


@ours("hardtanh_backward")
def hardtanh_backward(dy: Tensor, x: Tensor, low: float, high: float) -> Tensor:
    return _relu6_gradient(dy, x) if (low, high) == (0, 6) else _where_inside(dy, x, low, high)


@ours("hardsigmoid")
@formula
def hardsigmoid(x: Term, /) -> Term:
    return sb.clamp(x + 3, 0, 6) / 6


@ours("hardsigmoid_backward")
@formula
def hardsigmoid_backward(dy: Term, x: Term, /) -> Term:
    return where(abs(x) < 3, dy * (1 / 6), 0)


@ours("hardswish")
@formula
def hardswish(x: Term, /) -> Term:
    return x * sb.clamp(x + 3, 0, 6) / 6


@ours("hardswish_backward")
@formula
def hardswish_backward(dy: Term, x: Term, /) -> Term:
    return where(x <= -3, 0, where(x >= 3, dy, dy * sb.multiply_add(x, 1 / 3, 0.5)))


@formula
def _elu(x: Term, /, below: Term, above: Term, input_scale: Term) -> Term:
    return where(x > 0, x * above, sb.expm1(x * input_scale) * below)


@ours("elu")
def elu(
    x: Tensor,
    alpha: float = 1,
    scale: float = 1,
    input_scale: float = 1,
    *,
    out: Tensor | None = None,
) -> Tensor:
    return _elu(x, alpha * scale, scale, input_scale, out=out)


@formula
def _elu_gradient(dy: Term, x: Term, /, slope: Term, above: Term, input_scale: Term) -> Term:
    return dy * where(x > 0, above, sb.exp(x * input_scale) * slope)


@formula
def _elu_gradient_at(dy: Term, y: Term, /, below: Term, above: Term, input_scale: Term) -> Term:
    return dy * where(y > 0, above, (y + below) * input_scale)


@ours("elu_backward")
def elu_backward(
    dy: Tensor, alpha: float, scale: float, input_scale: float, is_result: bool, x: Tensor
) -> Tensor:
    _check_sign_is_kept("elu", alpha, is_result)
    if is_result:
        return _elu_gradient_at(dy, x, alpha * scale, scale, input_scale)
    return _elu_gradient(dy, x, alpha * scale * input_scale, scale, input_scale)


@ours("softplus")
@formula
def softplus(x: Term, /, beta: Any = 1, limit: Any = 20) -> Term:
    scaled = x * beta
    return where(scaled > limit, x, sb.log1p(sb.exp(scaled)) / beta)


@ours("softplus_backward")
@formula
def softplus_backward(dy: Term, x: Term, /, beta: Term, limit: Term) -> Term:
    scaled = x * beta
    return where(scaled > limit, dy, dy * sb.sigmoid(scaled))


def _mish_parts(x: Term) -> tuple[Term, Term]:
    """e^x, and the n for which tanh(softplus(x)) is n / (n + 2). From 40 on, that is 1."""
    power = sb.exp(sb.minimum_of(x, 40))
    return power, power * (power + 2)


@ours("mish")
@formula
def mish(x: Term, /) -> Term:
    _, n = _mish_parts(x)
    return x * (n / (n + 2))


@ours("mish_backward")
@formula
def mish_backward(dy: Term, x: Term, /) -> Term:
    power, n = _mish_parts(x)
    whole = n + 2
    return dy * (n / whole + sb.minimum_of(x, 40) * (4 * power * (power + 1) / whole / whole))


@formula
def _log_sigmoid(x: Term, /) -> Term:
    return sb.minimum_of(x, 0) - sb.log1p(sb.exp(-abs(x)))


@ours("log_sigmoid_forward")
def log_sigmoid(x: Tensor) -> Any:
    """The second result is scratch space for the gradient, which needs none."""
    y = _log_sigmoid(x.contiguous())
    return y if y is NotImplemented else (y, x.new_empty(0))


@formula
def _log_sigmoid_gradient(dy: Term, x: Term, /) -> Term:
    return dy * sb.sigmoid(-x)


@ours("log_sigmoid_backward")
def log_sigmoid_backward(dy: Tensor, x: Tensor, _scratch: Tensor) -> Tensor:
    return _log_sigmoid_gradient(dy, x)


def _rounded_like(x: Tensor, number: float) -> float:
    return torch.tensor(number, dtype=x.dtype, device="cpu").item() if x.dtype in NARROW else number


@formula
def _where_outside(dy: Term, x: Term, /, limit: Term) -> Term:
    return where(abs(x) <= limit, 0, dy)


@ours("hardshrink")
def hardshrink(x: Tensor, limit: float = 0.5) -> Tensor:
    return shrink_backward(x, x, limit)


@ours("hardshrink_backward", "softshrink_backward")
def shrink_backward(dy: Tensor, x: Tensor, limit: float) -> Tensor:
    return _where_outside(dy, x, _rounded_like(x, limit))


@formula
def _softshrink(x: Term, /, low: Term, high: Term) -> Term:
    return where(x > high, x - high, where(x < low, x + high, x * 0))


@ours("softshrink")
def softshrink(x: Tensor, limit: float = 0.5) -> Any:
    if not x.is_floating_point() or not 0 <= limit <= torch.finfo(x.dtype).max:
        return NotImplemented  # which is an error
    return _softshrink(x, -limit, limit)


def _halves(x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    if x.dim() == 0:
        raise RuntimeError("glu does not support 0-dimensional tensors")
    real_type("glu", x.dtype)
    half, odd = divmod(x.size(dim), 2)
    if odd:
        raise RuntimeError(
            f"Halving dimension must be even, but dimension {dim % x.dim()} is size {x.size(dim)}"
        )
    return x.narrow(dim, 0, half), x.narrow(dim, half, half)


@formula
def _gated(value: Term, gate: Term, /) -> Term:
    return value * sb.sigmoid(gate)


@formula
def _gate_gradient(dy: Term, value: Term, gate: Term, /) -> Term:
    opening = sb.sigmoid(gate)
    return (1 - opening) * opening * value * dy


@ours("glu")
def glu(x: Tensor, dim: int = -1) -> Tensor:
    return _gated(*_halves(x, dim))


@ours("glu_backward")
def glu_backward(dy: Tensor, x: Tensor, dim: int) -> Tensor:
    value, gate = _halves(x, dim)
    return torch.cat([_gated(dy, gate), _gate_gradient(dy, value, gate)], dim)
