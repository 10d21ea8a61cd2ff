"""The losses of classes, of binary answers and of differences."""

import math

import torch
from torch import Tensor

from samebits._core import elements, layers
from samebits.torch._layers import MEAN, NONE, SUM, Option, check_real, reduced
from samebits.torch._registry import ours
from samebits.torch._tensors import NARROW, in_float, is_integral, widened, working_type


def _labels(x: Tensor, target: Tensor) -> Tensor:
    if target.dtype != torch.int64:
        if target.dtype != torch.uint8:
            raise RuntimeError(f"expected labels of int64 or uint8, but got {target.dtype}")
        target = target.long()
    return target[0] if x.dim() == 1 and target.shape == (1,) else target


@ours("nll_loss_forward", "nll_loss2d_forward")
def nll_loss(
    x: Tensor, target: Tensor, weight: Option, reduction: int, ignored: int
) -> tuple[Tensor, Tensor]:
    check_real(x, "nll_loss")
    labels = _labels(x, target)
    total = x.new_zeros(())
    if weight is None:
        out = x.new_empty(labels.shape if reduction == NONE else ())
        layers.nll_loss(x, labels, out, None, reduction, ignored)
    elif weight.dtype != x.dtype:
        raise RuntimeError(f"expected a weight of {x.dtype}, but got {weight.dtype}")
    else:  # the product is taken here, since in the library a weight of 0 hides an infinite loss
        losses, weights = x.new_empty((2, *labels.shape))
        layers.nll_loss(x, labels, losses, None, NONE, ignored)
        layers.nll_loss(x.new_full((), -1).expand_as(x), labels, weights, weight, NONE, ignored)
        out = widened(losses) * weights
        if reduction != NONE:
            out = out.sum() / widened(weights).sum() if reduction == MEAN else out.sum()
        out = out.to(x.dtype)
    if reduction != NONE or x.dim() == 1:
        layers.nll_loss(x.new_full((), -1).expand_as(x), labels, total, weight, SUM, ignored)
    return out, total


@ours("nll_loss_backward", "nll_loss2d_backward")
def nll_loss_backward(
    dy: Tensor,
    x: Tensor,
    target: Tensor,
    weight: Option,
    reduction: int,
    ignored: int,
    _total: Tensor,
) -> Tensor:
    dx = torch.empty_like(x, memory_format=torch.contiguous_format)
    layers.nll_loss_gradient(_labels(x, target), dy, dx, weight, reduction, ignored)
    return dx


def _weight_for(x: Tensor, weight: Option) -> Option:
    return weight if weight is None else weight.to(working_type(x.dtype))


@ours("binary_cross_entropy")
def binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Option = None, reduction: int = MEAN
) -> Tensor:
    check_real(x, "binary_cross_entropy")
    out = torch.empty_like(x) if reduction == NONE else x.new_empty(())
    layers.binary_loss(
        x, target.reshape(x.shape), out, _weight_for(x, weight), None, reduction, False
    )
    return out


@ours("binary_cross_entropy_backward")
def binary_cross_entropy_backward(
    dy: Tensor, x: Tensor, target: Tensor, weight: Option = None, reduction: int = MEAN
) -> Tensor:
    dx = torch.empty_like(x)
    layers.binary_loss_gradient(
        x, target.reshape(x.shape), dy, dx, _weight_for(x, weight), reduction
    )
    return dx


@ours("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    x: Tensor,
    target: Tensor,
    weight: Option = None,
    pos_weight: Option = None,
    reduction: int = MEAN,
) -> Tensor:
    """The result has the type of the target, as in PyTorch."""
    check_real(x, "binary_cross_entropy_with_logits")
    check_real(target, "a target of binary_cross_entropy_with_logits")
    dtype = working_type(torch.promote_types(x.dtype, target.dtype))
    # PyTorch's formula meets an infinity with its opposite or with 0 here, and the library's not.
    x = x.to(dtype).masked_fill(x.isneginf() | (x.isposinf() & (target == 1)), math.nan)
    losses = torch.empty_like(x)
    layers.binary_loss(x, target.to(dtype), losses, None, _weight_for(x, pos_weight), NONE, True)
    return reduced(losses if weight is None else losses.mul_(weight), reduction).to(target.dtype)


def _difference(x: Tensor, target: Tensor) -> tuple[Tensor, torch.dtype]:
    """It comes with the type of the loss."""
    dtype = x.dtype if x.dtype == target.dtype else torch.result_type(x, target)
    if is_integral(dtype):
        raise NotImplementedError(f"this loss is not implemented for {dtype}")
    if dtype in NARROW:
        x, target = x.float(), target.float()
    return elements.subtract(x, target), dtype


def _scaled(slopes: Tensor, dy: Tensor, x: Tensor, reduction: int, factor: float = 1) -> Tensor:
    """The gradient of `x`, from the slope of each loss over `factor`. It overwrites `slopes`."""
    factor /= max(x.numel(), 1) if reduction == MEAN else 1
    slopes = elements.multiply(slopes, factor, slopes)
    return elements.multiply(slopes, dy, slopes).to(x.dtype)


@ours("mse_loss")
def mse_loss(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    d, dtype = _difference(x, target)
    return reduced(elements.multiply(d, d, d), reduction).to(dtype)


@ours("mse_loss_backward")
def mse_loss_backward(dy: Tensor, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _scaled(_difference(x, target)[0], dy, x, reduction, 2)


@ours("smooth_l1_loss")
def smooth_l1_loss(x: Tensor, target: Tensor, reduction: int = MEAN, beta: float = 1) -> Tensor:
    if beta < 0:
        raise RuntimeError("smooth_l1_loss does not support negative values for beta")
    d, dtype = _difference(x, target)
    d.abs_()
    return reduced(torch.where(d < beta, d * 0.5 * d / beta, d - 0.5 * beta), reduction).to(dtype)


@ours("smooth_l1_loss_backward")
def smooth_l1_loss_backward(
    dy: Tensor, x: Tensor, target: Tensor, reduction: int, beta: float
) -> Tensor:
    d = _difference(x, target)[0]
    return _scaled(elements.clamp(d / beta, -1, 1) if beta else d.sign_(), dy, x, reduction)


@ours("huber_loss")
def huber_loss(x: Tensor, target: Tensor, reduction: int = MEAN, delta: float = 1) -> Tensor:
    if delta <= 0:
        raise RuntimeError("huber_loss does not support non-positive values for delta")
    d, dtype = _difference(x, target)
    near = elements.minimum_of(d.abs_(), delta)
    return reduced(near * (d - near * 0.5), reduction).to(dtype)


@ours("huber_loss_backward")
def huber_loss_backward(
    dy: Tensor, x: Tensor, target: Tensor, reduction: int, delta: float
) -> Tensor:
    return _scaled(elements.clamp(_difference(x, target)[0], -delta, delta), dy, x, reduction)


@ours("soft_margin_loss")
@in_float
def soft_margin_loss(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    check_real(x, "soft_margin_loss")
    z = (x * target).to(x.dtype).neg_()
    return reduced(z.abs().neg_().exp_().log1p_() + z.relu(), reduction)


@ours("soft_margin_loss_backward")
def soft_margin_loss_backward(dy: Tensor, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _scaled((widened(x) * target).neg_().sigmoid_() * target, dy, x, reduction, -1)
