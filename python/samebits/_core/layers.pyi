"""The operations of networks. Each call overwrites its `out`, or its gradients."""

from collections.abc import Sequence
from typing import TypeAlias

from torch import Tensor

_Sizes: TypeAlias = Sequence[int]
_Option: TypeAlias = Tensor | None
# The fields of `convolution_options` and `pool_options`. Pooling without them is adaptive.
_Filter: TypeAlias = tuple[_Sizes, _Sizes, _Sizes, int, _Sizes]
_Pool: TypeAlias = tuple[_Sizes, _Sizes, _Sizes, _Sizes, bool, bool, int]

def convolved_shape(
    x: Tensor, weight: Tensor, options: _Filter, output_padding: _Sizes | None, /
) -> tuple[int, ...]: ...
def convolve(
    x: Tensor, weight: Tensor, bias: _Option, out: Tensor, options: _Filter, transposed: bool, /
) -> None: ...
def convolution_input_gradient(
    dy: Tensor, weight: Tensor, dx: Tensor, options: _Filter, /
) -> None: ...
def convolution_weight_gradient(
    x: Tensor, dy: Tensor, out: Tensor, options: _Filter, /
) -> None: ...
def pooled_shape(x: Tensor, options: _Pool, /) -> tuple[int, ...]: ...
def max_pool(x: Tensor, out: Tensor, positions: Tensor, options: _Pool | None, /) -> None: ...
def max_pool_gradient(
    positions: Tensor, dy: Tensor, dx: Tensor, options: _Pool | None, /
) -> None: ...
def average_pool(x: Tensor, out: Tensor, options: _Pool | None, /) -> None: ...
def average_pool_gradient(dy: Tensor, dx: Tensor, options: _Pool | None, /) -> None: ...
def softmax(x: Tensor, out: Tensor, takes_log: bool, /) -> None: ...
def softmax_gradient(y: Tensor, dy: Tensor, dx: Tensor, takes_log: bool, /) -> None: ...
def normalize(
    x: Tensor,
    out: Tensor,
    groups: int | None,
    weight: _Option,
    bias: _Option,
    epsilon: float,
    mean: _Option,
    inverse: Tensor,
    /,
) -> None: ...
def normalize_gradient(
    x: Tensor,
    dy: Tensor,
    groups: int | None,
    weight: _Option,
    mean: _Option,
    inverse: Tensor,
    dx: _Option,
    dweight: _Option,
    dbias: _Option,
    /,
) -> None: ...
def batch_norm(
    x: Tensor,
    out: Tensor,
    weight: _Option,
    bias: _Option,
    running_mean: _Option,
    running_variance: _Option,
    training: bool,
    momentum: float,
    epsilon: float,
    mean: _Option,
    inverse: _Option,
    /,
) -> None: ...
def batch_norm_gradient(
    x: Tensor,
    dy: Tensor,
    weight: _Option,
    training: bool,
    epsilon: float,
    mean: _Option,
    spread: _Option,
    dx: _Option,
    dweight: _Option,
    dbias: _Option,
    /,
) -> None: ...
def nll_loss(
    logs: Tensor, labels: Tensor, out: Tensor, weight: _Option, reduction: int, ignored: int, /
) -> None: ...
def nll_loss_gradient(
    labels: Tensor, dy: Tensor, dx: Tensor, weight: _Option, reduction: int, ignored: int, /
) -> None: ...
def binary_loss(
    x: Tensor,
    targets: Tensor,
    out: Tensor,
    weight: _Option,
    pos_weight: _Option,
    reduction: int,
    takes_logits: bool,
    /,
) -> None: ...
def binary_loss_gradient(
    x: Tensor, targets: Tensor, dy: Tensor, dx: Tensor, weight: _Option, reduction: int, /
) -> None: ...
def resample(
    x: Tensor,
    out: Tensor,
    mode: int,
    align_corners: bool,
    antialias: bool,
    scales: Sequence[float],
    is_gradient: bool,
    /,
) -> None: ...
def grid_sample(
    x: Tensor, grid: Tensor, out: Tensor, mode: int, padding: int, align_corners: bool, /
) -> None: ...
def grid_sample_gradient(
    x: Tensor,
    grid: Tensor,
    dy: Tensor,
    dx: _Option,
    dgrid: Tensor,
    mode: int,
    padding: int,
    align_corners: bool,
    /,
) -> None: ...
def pad_gradient(dy: Tensor, dx: Tensor, before: _Sizes, after: _Sizes, mode: int, /) -> None: ...
def adam_step(
    step: int,
    options: Sequence[float],
    gradient: Tensor,
    weights: Tensor,
    mean: Tensor,
    square: Tensor,
    /,
) -> None: ...
