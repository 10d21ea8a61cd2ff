"""The hinge losses of several classes."""

from collections.abc import Iterator

import torch
from torch import Tensor

from samebits.torch._layers import MEAN, Option, reduced
from samebits.torch._registry import ours
from samebits.torch._tensors import in_float, real_type


def _scores(x: Tensor, target: Tensor) -> Tensor:
    real_type("a margin loss", x.dtype)
    if x.dim() > 2 or 0 in x.shape[-1:]:
        raise RuntimeError(f"expected a vector or matrix with classes, but got {list(x.shape)}")
    if target.dtype != torch.int64:
        raise RuntimeError(f"expected a target of int64, but got {target.dtype}")
    return torch.atleast_2d(x)  # type: ignore[no-untyped-call, no-any-return]


def _shortfalls(scores: Tensor, labels: Tensor, margin: float, left_out: Tensor) -> Tensor:
    """By how much each class comes within the margin of its row's label. NaN counts as 0."""
    z = (margin - scores.gather(1, labels)) + scores
    return z.masked_fill_(~(z > 0) | left_out, 0)


def _gradient(slopes: Tensor, dy: Tensor, x: Tensor, reduction: int) -> Tensor:
    terms = slopes.numel() if reduction == MEAN else slopes.shape[1]
    return (slopes / terms * dy.reshape(-1, 1)).view(x.shape)


def _of_one_label(
    x: Tensor, target: Tensor, p: float, margin: float, weight: Option
) -> tuple[Tensor, Tensor, Tensor | float]:
    """The shortfalls, and a column each of the labels and of their weights."""
    scores = _scores(x, target)
    rows, classes = scores.shape
    if p not in (1, 2):
        raise RuntimeError("only p == 1 and p == 2 supported")
    if target.dim() > 1 or target.numel() != rows:
        raise RuntimeError(f"expected {rows} targets, but got {list(target.shape)}")
    if weight is not None and (weight.dim() > 1 or weight.numel() != classes):
        raise RuntimeError(f"expected {classes} weights, but got {list(weight.shape)}")
    labels = target.reshape(rows, 1)
    z = _shortfalls(scores, labels, margin, torch.arange(classes, device=x.device) == labels)
    return z, labels, 1 if weight is None else weight.take(labels)


@ours("multi_margin_loss")
@in_float
def multi_margin_loss(
    x: Tensor,
    target: Tensor,
    p: float = 1,
    margin: float = 1,
    weight: Option = None,
    reduction: int = MEAN,
) -> Tensor:
    z, _, weights = _of_one_label(x, target, p, margin, weight)
    return reduced(((z if p == 1 else z * z) * weights).mean(1).view(target.shape), reduction)


@ours("multi_margin_loss_backward")
@in_float
def multi_margin_loss_backward(
    dy: Tensor,
    x: Tensor,
    target: Tensor,
    p: float,
    margin: float,
    weight: Option = None,
    reduction: int = MEAN,
) -> Tensor:
    z, labels, weights = _of_one_label(x, target, p, margin, weight)
    slopes = (z.sign() if p == 1 else z * 2) * weights
    return _gradient(slopes.scatter(1, labels, -slopes.sum(1, keepdim=True)), dy, x, reduction)


def _of_each_label(x: Tensor, target: Tensor) -> tuple[Tensor, Iterator[tuple[Tensor, Tensor]]]:
    """Marks each row's labels, and gives each column of labels with its shortfalls."""
    scores = _scores(x, target)
    classes = scores.shape[1]
    if target.shape != x.shape and not (x.dim() < 2 > target.dim() and target.numel() == classes):
        raise RuntimeError(f"the target is {list(target.shape)}, but the input is {list(x.shape)}")
    labels = target.reshape(scores.shape)
    if ((labels < -1) | (labels >= classes)).any():
        raise RuntimeError("a target is out of range")
    is_past = (labels < 0).cumsum(1) > 0
    marks = is_past.new_zeros(len(scores), classes + 1)
    is_label = marks.scatter_(1, labels.masked_fill(is_past, classes), True)[:, :classes]
    labels = labels.masked_fill(is_past, 0)
    columns = range(classes - int(is_past.all(0).sum()))
    return is_label, (
        (
            labels[:, j, None],
            _shortfalls(scores, labels[:, j, None], 1, is_label | is_past[:, j, None]),
        )
        for j in columns
    )


@ours("multilabel_margin_loss_forward")
@in_float
def multilabel_margin_loss(x: Tensor, target: Tensor, reduction: int) -> tuple[Tensor, Tensor]:
    is_label, columns = _of_each_label(x, target)
    total = x.new_zeros(is_label.shape)
    for _, z in columns:
        total += z
    losses = total.mean(1).view(x.shape[:-1])
    return reduced(losses, reduction), is_label.to(x.dtype).reshape(target.shape)


@ours("multilabel_margin_loss_backward")
@in_float
def multilabel_margin_loss_backward(
    dy: Tensor, x: Tensor, target: Tensor, reduction: int, _is_label: Tensor
) -> Tensor:
    is_label, columns = _of_each_label(x, target)
    slopes = x.new_zeros(is_label.shape)
    for labels, z in columns:
        slopes.add_(z.sign_()).scatter_add_(1, labels, -z.sum(1, keepdim=True))
    return _gradient(slopes, dy, x, reduction)
