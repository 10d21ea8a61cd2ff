"""Batch, group, layer and RMS norm. PyTorch makes instance norm of batch norm."""

from typing import Any

import torch
from torch import Tensor

from samebits._core import elements, layers
from samebits.torch._composites import composite
from samebits.torch._layers import Option, Sizes, is_channels_last, new_image
from samebits.torch._registry import ours
from samebits.torch._tensors import NARROW, REALS, real_type, widened, working_type


def _parameter_type(x: Tensor, *parameters: Option) -> torch.dtype:
    """It is also that of the statistics that an operator returns."""
    real_type("normalization", x.dtype)
    dtype = x.dtype
    for each in parameters:
        if each is not None and each.dtype != dtype:
            if x.dtype not in NARROW or each.dtype != torch.float32:
                raise RuntimeError(f"an input of {x.dtype} cannot have parameters of {each.dtype}")
            dtype = each.dtype
    return dtype


def _new_statistics(x: Tensor, shape: Sizes) -> tuple[Tensor, Tensor]:
    mean = x.new_empty(shape, dtype=working_type(x.dtype))
    return mean, torch.empty_like(mean)


def _narrowed(out: Tensor, mean: Tensor, inverse: Tensor, dtype: torch.dtype) -> tuple[Tensor, ...]:
    return (out, mean.to(dtype), inverse.to(dtype)) if dtype in NARROW else (out, mean, inverse)


@ours("native_batch_norm", "_native_batch_norm_legit")
def batch_norm(
    x: Tensor,
    weight: Option,
    bias: Option,
    running_mean: Option,
    running_var: Option,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, ...]:
    """Every change to running statistics happens here."""
    dtype = _parameter_type(x, weight, bias, running_mean, running_var)
    out = new_image(x, x.shape)
    mean, inverse = _new_statistics(x, x.shape[1:2] if training else (0,))
    saved = (mean, inverse) if training else (None, None)
    layers.batch_norm(
        x, out, weight, bias, running_mean, running_var, training, momentum, eps, *saved
    )
    return _narrowed(out, mean, inverse, dtype)


@ours("_native_batch_norm_legit.no_stats")
def batch_norm_no_stats(x: Tensor, weight: Option, bias: Option, *options: Any) -> Any:
    return batch_norm(x, weight, bias, None, None, *options)


@ours("_native_batch_norm_legit_no_training")
def batch_norm_no_training(x: Tensor, *args: Any) -> Any:
    *tensors, momentum, eps = args
    return batch_norm(x, *(*tensors, False, momentum, eps))


@ours("_batch_norm_no_update")
def batch_norm_no_update(x: Tensor, *args: Any) -> Any:
    return *batch_norm_no_training(x, *args), x.new_empty(0, dtype=torch.uint8)


@ours("_batch_norm_with_update")
def batch_norm_with_update(x: Tensor, *args: Any) -> Any:
    *tensors, momentum, eps = args
    return *batch_norm(x, *(*tensors, True, momentum, eps)), x.new_empty(0, dtype=torch.uint8)


@ours("batch_norm_update_stats")
def batch_norm_update_stats(
    x: Tensor, running_mean: Option, running_var: Option, momentum: float
) -> tuple[Tensor, Tensor]:
    mean = batch_norm(x, None, None, running_mean, running_var, True, momentum, 0)[1]
    return mean, widened(x).var((0, *range(2, x.dim())), correction=0).to(mean.dtype)


@ours("native_batch_norm_backward", "batch_norm_backward")
def batch_norm_backward(
    dy: Tensor,
    x: Tensor,
    weight: Option,
    running_mean: Option,
    running_var: Option,
    mean: Option,
    inverse: Option,
    training: bool,
    eps: float,
    wanted: list[bool],
    _reserve: Option = None,
) -> tuple[Option, Option, Option]:
    like = x if weight is None else weight
    dx = new_image(x, x.shape) if wanted[0] else None
    dweight = like.new_empty(x.shape[1]) if wanted[1] else None
    dbias = like.new_empty(x.shape[1]) if wanted[2] else None
    if not training:
        mean, inverse = running_mean, running_var
    elif mean is None or mean.dtype in NARROW:  # the library finds them again
        mean = inverse = None
    layers.batch_norm_gradient(x, dy, weight, training, eps, mean, inverse, dx, dweight, dbias)
    return dx, dweight, dbias


def _normalize(
    x: Tensor,
    out: Tensor,
    groups: int | None,
    weight: Option,
    bias: Option,
    eps: float,
    mean: Tensor,
    inverse: Tensor,
) -> None:
    """The sets are the groups of each sample's planes, or else the rows."""
    if eps >= 0 or not x.numel():
        layers.normalize(x, out, groups, weight, bias, max(eps, 0), mean, inverse)
        if not x.numel():
            mean.zero_()
        return
    sets = widened(x).reshape(mean.numel(), -1)  # the library takes no negative epsilon
    variance, centre = torch.var_mean(sets, 1, correction=0, keepdim=True)
    mean.view(-1, 1).copy_(centre)
    h = ((sets - centre) * inverse.view(-1, 1).copy_((variance + eps).rsqrt())).view(x.shape)
    along = (-1, 1) if groups else (-1,)
    h = h if weight is None else h * weight.view(along)
    out.copy_(h if bias is None else h + bias.view(along))


def _centred(x: Tensor, mean: Tensor, inverse: Tensor, out: Tensor) -> tuple[Tensor, Tensor]:
    """The differences from the mean, in `out` if that has their type, and their own mean.

    PyTorch gives these gradients no epsilon, which the library needs to refine the statistics of a
    nearly constant set. Around a mean of 0 it takes them as they are, unless they are NaN.
    """
    zero = elements.multiply(widened(inverse), 0).contiguous()
    return elements.subtract(x, elements.add(mean, zero), out), zero


@ours("native_group_norm")
def group_norm(
    x: Tensor,
    weight: Option,
    bias: Option,
    count: int,
    channels: int,
    positions: int,
    groups: int,
    eps: float,
) -> tuple[Tensor, ...]:
    dtype = _parameter_type(x, weight, bias)
    out = new_image(x, x.shape)
    mean, inverse = _new_statistics(x, (count, groups))
    planes = count, channels, positions
    _normalize(x.reshape(planes), out.view(planes), groups, weight, bias, eps, mean, inverse)
    return _narrowed(out, mean, inverse, dtype)


@ours("native_group_norm_backward")
def group_norm_backward(
    dy: Tensor,
    x: Tensor,
    mean: Tensor,
    inverse: Tensor,
    weight: Option,
    count: int,
    channels: int,
    positions: int,
    groups: int,
    wanted: list[bool],
) -> tuple[Option, Option, Option]:
    like = x if weight is None else weight
    dx = new_image(x, x.shape)
    dweight = like.new_empty(channels) if wanted[1] else None
    dbias = like.new_empty(channels) if wanted[2] else None
    planes, sets = (count, channels, positions), (count, groups, channels // groups, positions)
    each = count, groups, 1, 1
    centred, zero = _centred(
        x.reshape(sets), mean.reshape(each), inverse.reshape(each), dx.view(sets)
    )
    layers.normalize_gradient(
        centred.reshape(planes),
        dy.reshape(planes),
        groups,
        weight,
        zero,
        widened(inverse).contiguous(),
        dx.view(planes) if wanted[0] else None,
        dweight,
        dbias,
    )
    return dx if wanted[0] else None, dweight, dbias


def _statistics_shape(x: Tensor, shape: Sizes, *parameters: Option) -> Sizes:
    row = tuple(shape)
    if not row or x.shape[-len(row) :] != row:
        raise RuntimeError(
            f"normalized_shape {shape} must be the last axes of the input, which is {list(x.shape)}"
        )
    for each in parameters:
        if each is not None and each.shape != row:
            raise RuntimeError(
                f"a parameter is {list(each.shape)}, but normalized_shape is {shape}"
            )
    return x.shape[: -len(row)] + (1,) * len(row)


def _rows(shape: Sizes, *tensors: Option) -> Any:
    """The tensors with the axes of `shape` as one."""
    return (
        tensors
        if len(shape) == 1
        else [x if x is None else x.flatten(-len(shape)) for x in tensors]
    )


@ours("native_layer_norm")
def layer_norm(
    x: Tensor, shape: Sizes, weight: Option, bias: Option, eps: float
) -> tuple[Tensor, ...]:
    dtype = _parameter_type(x, weight, bias)
    mean, inverse = _new_statistics(x, _statistics_shape(x, shape, weight, bias))
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    x, rows, weight, bias = _rows(shape, x, out, weight, bias)
    _normalize(x, rows, None, weight, bias, eps, mean, inverse)
    return _narrowed(out, mean, inverse, dtype)


@ours("native_layer_norm_backward")
def layer_norm_backward(
    dy: Tensor,
    x: Tensor,
    shape: Sizes,
    mean: Option,
    inverse: Tensor,
    weight: Option,
    bias: Option,
    wanted: list[bool],
) -> tuple[Option, Option, Option]:
    """Without a mean, it is that of RMS norm."""
    dx = torch.empty_like(x, memory_format=torch.contiguous_format)
    dweight = (x if weight is None else weight).new_empty(shape) if wanted[1] else None
    dbias = (x if bias is None else bias).new_empty(shape) if wanted[2] else None
    if mean is None:
        x = widened(x)
    else:
        x, mean = _centred(x, mean, inverse, dx)
    gradients = dx if wanted[0] else None, dweight, dbias
    x, dy, weight, *rows = _rows(shape, x, dy, weight, *gradients)
    layers.normalize_gradient(x, dy, None, weight, mean, widened(inverse).contiguous(), *rows)
    return gradients


@ours("_fused_rms_norm")
def rms_norm(x: Tensor, shape: Sizes, weight: Option, eps: float | None) -> tuple[Tensor, Tensor]:
    dtype = real_type("rms_norm", x.dtype)
    inverse = x.new_empty(_statistics_shape(x, shape, weight), dtype=dtype)
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    x, rows, weight = _rows(shape, x, out, weight)
    eps = torch.finfo(dtype).eps if eps is None else eps
    layers.normalize(x, rows, None, weight, None, eps, None, inverse)
    return out, inverse


@ours("_fused_rms_norm_backward")
def rms_norm_backward(
    dy: Tensor, x: Tensor, shape: Sizes, inverse: Tensor, weight: Option, wanted: list[bool]
) -> tuple[Option, Option]:
    return layer_norm_backward(dy, x, shape, None, inverse, weight, None, [*wanted, False])[:2]


@composite("rms_norm")
def rms_norm_in_any_format(
    x: Tensor, shape: Sizes, weight: Option = None, eps: float | None = None
) -> Any:
    """For channels-last input, PyTorch would take a formula with other bits."""
    if eps is not None and eps < 0 and x.dtype in REALS:  # which the library does not take
        _statistics_shape(x, shape, weight)
        wide = widened(x)
        h = wide * (wide.square().mean([*range(-len(shape), 0)], True) + eps).rsqrt()
        return (h if weight is None else h * weight).to(x.dtype)
    if (
        x.dtype not in REALS
        or not is_channels_last(x)
        or (weight is not None and weight.dtype != x.dtype)
    ):
        return NotImplemented
    order = torch.channels_last if x.dim() == 4 else torch.channels_last_3d
    return torch._fused_rms_norm(x, [*shape], weight, eps)[0].contiguous(memory_format=order)
