"""The losses of classes, of binary answers and of differences."""

import math

import torch
from torch import Tensor

from samebits._core import ArgumentError, layers
from samebits.torch._formulas import Formula, Term, formula, sb, where
from samebits.torch._layers import MEAN, NONE, SUM, Option, reduced
from samebits.torch._registry import ours
from samebits.torch._tensors import (
    BadIndex,
    real_type,
    widened,
    working_type,
)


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
    real_type("nll_loss", x.dtype)
    labels = _labels(x, target)
    try:
        return _loss_of_labels(x, labels, weight, reduction, ignored)
    except ArgumentError:
        classes = x.shape[1] if x.dim() > 1 else x.numel()
        bad = labels[((labels < 0) | (labels >= classes)) & (labels != ignored)]
        if bad.numel():
            raise BadIndex(f"Target {int(bad[0])} is out of bounds.") from None
        raise


def _loss_of_labels(
    x: Tensor, labels: Tensor, weight: Option, reduction: int, ignored: int
) -> tuple[Tensor, Tensor]:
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
    real_type("binary_cross_entropy", x.dtype)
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
    real_type("binary_cross_entropy_with_logits", x.dtype)
    real_type("a target of binary_cross_entropy_with_logits", target.dtype)
    dtype = working_type(torch.promote_types(x.dtype, target.dtype))
    # PyTorch's formula meets an infinity with its opposite or with 0 here, and the library's not.
    x = x.to(dtype).masked_fill(x.isneginf() | (x.isposinf() & (target == 1)), math.nan)
    losses = torch.empty_like(x)
    layers.binary_loss(x, target.to(dtype), losses, None, _weight_for(x, pos_weight), NONE, True)
    return reduced(losses if weight is None else losses.mul_(weight), reduction).to(target.dtype)


def _loss(of_each: Formula, x: Tensor, target: Tensor, reduction: int, *numbers: float) -> Tensor:
    dtype = x.dtype if x.dtype == target.dtype else torch.result_type(x, target)
    if real_type("this loss", dtype) == dtype:
        return reduced(of_each(x, target, *numbers), reduction)
    return reduced(of_each(x.float(), target.float(), *numbers), reduction).to(dtype)


def _gradient(
    of_each: Formula,
    dy: Tensor,
    x: Tensor,
    target: Tensor,
    reduction: int,
    *numbers: float,
    factor: float = 1,
) -> Tensor:
    """Before `numbers`, `of_each` gets `factor` times each loss's share of the reduction."""
    share = factor / (x.numel() or 1) if reduction == MEAN else factor
    dx = of_each(x, target, dy, share, *numbers)
    return dx if dx.dtype == x.dtype else dx.to(x.dtype)


@formula
def _squared(x: Term, target: Term, /) -> Term:
    d = x - target
    return d * d


@formula
def _squared_gradient(x: Term, target: Term, dy: Term, /, share: Term) -> Term:
    return (x - target) * share * dy


@ours("mse_loss")
def mse_loss(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    return _loss(_squared, x, target, reduction)


@ours("mse_loss_backward")
def mse_loss_backward(dy: Tensor, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _gradient(_squared_gradient, dy, x, target, reduction, factor=2)


@formula
def _smooth(x: Term, target: Term, /, beta: Term, half_of_beta: Term) -> Term:
    d = abs(x - target)
    return where(d < beta, d * 0.5 * d / beta, d - half_of_beta)


@formula
def _smooth_gradient(x: Term, target: Term, dy: Term, /, share: Term, beta: Term) -> Term:
    d = x - target
    return where(sb.is_equal(d, 0), d, sb.clamp(d / beta, -1, 1)) * share * dy


@ours("smooth_l1_loss")
def smooth_l1_loss(x: Tensor, target: Tensor, reduction: int = MEAN, beta: float = 1) -> Tensor:
    if beta < 0:
        raise RuntimeError("smooth_l1_loss does not support negative values for beta")
    return _loss(_smooth, x, target, reduction, beta, beta / 2)


@ours("smooth_l1_loss_backward")
def smooth_l1_loss_backward(
    dy: Tensor, x: Tensor, target: Tensor, reduction: int, beta: float
) -> Tensor:
    return _gradient(_smooth_gradient, dy, x, target, reduction, beta)


@formula
def _huber(x: Term, target: Term, /, delta: Term) -> Term:
    d = abs(x - target)
    near: Term = sb.minimum_of(d, delta)
    return near * (d - near * 0.5)


@formula
def _huber_gradient(x: Term, target: Term, dy: Term, /, share: Term, low: Term, high: Term) -> Term:
    return dy * (sb.clamp(x - target, low, high) * share)


@ours("huber_loss")
def huber_loss(x: Tensor, target: Tensor, reduction: int = MEAN, delta: float = 1) -> Tensor:
    if delta <= 0:
        raise RuntimeError("huber_loss does not support non-positive values for delta")
    return _loss(_huber, x, target, reduction, delta)


@ours("huber_loss_backward")
def huber_loss_backward(
    dy: Tensor, x: Tensor, target: Tensor, reduction: int, delta: float
) -> Tensor:
    return _gradient(_huber_gradient, dy, x, target, reduction, -delta, delta)


@formula
def _soft_margin(x: Term, target: Term, /) -> Term:
    z = x * target
    return sb.log1p(sb.exp(-abs(z))) - sb.minimum_of(z, 0)


@formula
def _soft_margin_gradient(x: Term, target: Term, dy: Term, /, share: Term) -> Term:
    opposite = -target
    return dy * (sb.sigmoid(x * opposite) * opposite * share)


@ours("soft_margin_loss")
def soft_margin_loss(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    real_type("soft_margin_loss", x.dtype)
    return _loss(_soft_margin, x, target, reduction).to(x.dtype)


@ours("soft_margin_loss_backward")
def soft_margin_loss_backward(dy: Tensor, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _gradient(_soft_margin_gradient, dy, x, target, reduction)
