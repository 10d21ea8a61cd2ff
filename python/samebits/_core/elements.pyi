"""Each call promotes, broadcasts and lays its result out as PyTorch does.

The result goes to `out` if that has its shape and type, and else to a new tensor. Where PyTorch's
result would be an integer, a call returns NotImplemented.
"""

from typing import Protocol, TypeAlias

from torch import Tensor

_Operand: TypeAlias = Tensor | float

class _Unary(Protocol):
    def __call__(self, a: _Operand, /, out: Tensor | None = None) -> Tensor: ...

class _Binary(Protocol):
    def __call__(self, a: _Operand, b: _Operand, /, out: Tensor | None = None) -> Tensor: ...

class _Ternary(Protocol):
    def __call__(
        self, a: _Operand, b: _Operand, c: _Operand, /, out: Tensor | None = None
    ) -> Tensor: ...

negative: _Unary
abs: _Unary
sign: _Unary
floor: _Unary
ceil: _Unary
trunc: _Unary
round_even: _Unary
relu: _Unary
add: _Binary
subtract: _Binary
multiply: _Binary
fmod: _Binary
modulo: _Binary
minimum_of: _Binary
maximum_of: _Binary
divide: _Binary
leaky_relu: _Binary
tanh_gradient: _Binary
sigmoid_gradient: _Binary
multiply_add: _Ternary
add_multiple: _Ternary  # a + b * c, where c has no say in the type
clamp: _Ternary
lerp: _Ternary
leaky_relu_gradient: _Ternary
exp: _Unary
exp2: _Unary
expm1: _Unary
log: _Unary
log2: _Unary
log10: _Unary
log1p: _Unary
sin: _Unary
cos: _Unary
tan: _Unary
sinpi: _Unary
cospi: _Unary
asin: _Unary
acos: _Unary
atan: _Unary
sinh: _Unary
cosh: _Unary
tanh: _Unary
asinh: _Unary
acosh: _Unary
atanh: _Unary
sigmoid: _Unary
erf: _Unary
erfc: _Unary
sqrt: _Unary
rsqrt: _Unary
pow: _Binary
hypot: _Binary
atan2: _Binary
gelu: _Unary
gelu_tanh: _Unary
silu: _Unary
gelu_gradient: _Binary
gelu_tanh_gradient: _Binary
silu_gradient: _Binary

formula_calls: list[str]

def evaluate(
    code: bytes, operands: tuple[_Operand, ...], /, out: Tensor | None = None
) -> Tensor: ...
