"""Element-wise calls that the extension hands back: on complex numbers, or on over 8 axes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from samebits._core import Unsupported, elements
from samebits.torch._tensors import common_shape

_Parts: TypeAlias = tuple[Tensor, Tensor]


def _product(x: _Parts, y: _Parts) -> _Parts:
    (a, b), (c, d) = x, y
    return a * c - b * d, a * d + b * c


def _quotient(x: _Parts, y: _Parts) -> _Parts:
    """Smith's method, which squares nothing."""
    is_flat = y[0].abs() >= y[1].abs()
    a, b = x[0].where(is_flat, x[1]), x[1].where(is_flat, -x[0])
    c, d = y[0].where(is_flat, y[1]), y[1].where(is_flat, -y[0])
    ratio = (d / c).masked_fill(c == 0, 0)
    scale = c + d * ratio
    return (a + b * ratio) / scale, (b - a * ratio) / scale


def _exp(x: _Parts) -> _Parts:
    size = x[0].exp()
    return size * x[1].cos(), (size * x[1].sin()).where(x[1] != 0, x[1])


def _sum(x: _Parts, y: _Parts) -> _Parts:
    return x[0] + y[0], x[1] + y[1]


_ON_PARTS: dict[str | bytes, Callable[..., _Parts | Tensor]] = {
    "add": _sum,
    "add_multiple": lambda x, y, factor: _sum(x, _product(y, factor)),
    "subtract": lambda x, y: (x[0] - y[0], x[1] - y[1]),
    "negative": lambda x: (-x[0], -x[1]),
    "multiply": _product,
    "divide": _quotient,
    "abs": lambda x: torch.hypot(*x),
    "exp": _exp,
}


def _on_complex(call: str | bytes, operands: list[Any]) -> Tensor:
    if call not in _ON_PARTS:
        raise Unsupported("complex numbers")
    dtype = torch.result_type(operands[0], operands[:2][-1])
    if dtype not in (torch.complex64, torch.complex128):
        raise Unsupported(str(dtype) if dtype.is_complex else "a complex factor")
    tensors = [x for x in operands if isinstance(x, Tensor)]
    device = next((x.device for x in tensors if not x.is_cpu), "cpu")
    whole = (torch.as_tensor(x, dtype=dtype, device=device) for x in operands)
    result = _ON_PARTS[call](*((x.real, x.imag) for x in whole))
    return result if isinstance(result, Tensor) else torch.complex(*result)


def _has_axes(x: object) -> bool:
    return isinstance(x, Tensor) and x.dim() > 0


def compute(call: str | bytes, operands: list[Any]) -> Tensor:
    """`call` is a name in `elements`, or a formula's code."""
    if any(x.is_complex() if isinstance(x, Tensor) else isinstance(x, complex) for x in operands):
        return _on_complex(call, operands)
    shape = common_shape(*(x.shape for x in operands if _has_axes(x)))
    flat = tuple(x.expand(shape).reshape(-1) if _has_axes(x) else x for x in operands)
    result: Tensor = (
        getattr(elements, call)(*flat) if isinstance(call, str) else elements.evaluate(call, flat)
    )
    return result if result is NotImplemented else result.new_empty(shape).copy_(result.view(shape))
