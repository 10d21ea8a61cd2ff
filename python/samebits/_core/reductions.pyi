"""A reduction takes PyTorch's `dim` and `keepdim`, and returns a new tensor."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from torch import Tensor

_Reduction: TypeAlias = Callable[[Tensor, Sequence[int] | None, bool], Tensor]
_Variance: TypeAlias = Callable[[Tensor, Sequence[int] | None, bool, int], Tensor]
_Scan: TypeAlias = Callable[[Tensor, int, Tensor], None]

sum: _Reduction
product: _Reduction
mean: _Reduction
min: _Reduction
max: _Reduction
logsumexp: _Reduction
norm_one: _Reduction
norm_two: _Reduction
norm_infinity: _Reduction
variance: _Variance
variance_in_double: _Variance
running_sum: _Scan
running_product: _Scan
running_min: _Scan
running_max: _Scan

def locate(x: Tensor, axis: int, out: Tensor, greatest: bool, /) -> None: ...
