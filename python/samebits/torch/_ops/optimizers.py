"""The fused optimisers, and the scaling of losses."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from samebits._core import elements, layers
from samebits.torch._formulas import Term, formula, sb
from samebits.torch._registry import ours
from samebits.torch._tensors import widened

_LEAST_EPSILON = torch.finfo(torch.float32).tiny


def _power(base: float, exponent: int) -> float:
    """By squaring, as the C library's `pow` differs between machines."""
    result = 1.0
    for digit in bin(exponent)[2:]:
        result *= result * base if digit == "1" else result
    return result


def _values(steps: list[Tensor]) -> list[float]:
    return torch.stack([each.view(()) for each in steps]).tolist() if steps else []


def _gradients(
    weights: list[Tensor],
    grads: list[Tensor],
    decay: float,
    *,
    maximize: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
) -> Iterator[tuple[int, Tensor]]:
    """Each place and the gradient to descend. There are none if the step is to be skipped."""
    if len(weights) != len(grads):
        raise RuntimeError(f"there are {len(weights)} parameters, but {len(grads)} gradients")
    if found_inf is not None and found_inf.item() == 1:
        return
    for i, given in enumerate(grads):
        if grad_scale is not None:
            given.div_(grad_scale.view(()))
        gradient = -given if maximize else given
        yield i, widened(gradient).add(weights[i], alpha=decay) if decay else gradient


@formula
def _mean_square(mean: Term, gradient: Term, /, kept: Term, taken: Term) -> Term:
    return sb.multiply_add(gradient * taken, gradient, mean * kept)


@formula
def _descended(
    weight: Term, direction: Term, square: Term, /, kept: Term, rate: Term, scale: Term, eps: Term
) -> Term:
    return sb.multiply_add(direction / (sb.sqrt(square) / scale + eps), rate, weight * kept)


def _update(x: Tensor, kernel: Any, *args: Tensor | float) -> None:
    if (result := kernel(x, *args, out=x)) is not x:
        x.copy_(result)


def _in_one_pass(count: int, options: tuple[float, ...], gradient: Tensor, *state: Tensor) -> None:
    """The library's step, on copies of what has 16 bits or does not lie as the weights do."""
    tensors = [gradient, *state]
    if not state[0].is_contiguous():
        order = sorted(range(gradient.dim()), key=state[0].stride, reverse=True)
        tensors = [each.permute(order) for each in tensors]
    dense = [widened(each).contiguous() for each in tensors]
    layers.adam_step(count, options, *dense)
    for each, new in zip(tensors[1:], dense[1:], strict=True):
        if new is not each:
            each.copy_(new)


def _adam(is_decoupled: bool) -> Any:
    def step(
        weights: list[Tensor],
        grads: list[Tensor],
        means: list[Tensor],
        squares: list[Tensor],
        peaks: list[Tensor],
        steps: list[Tensor],
        *,
        lr: Tensor | float,
        beta1: float,
        beta2: float,
        weight_decay: float,
        eps: float,
        amsgrad: bool,
        **options: Any,
    ) -> None:
        rate, counts = float(lr), _values(steps)
        kept, decay = (1 - rate * weight_decay, 0.0) if is_decoupled else (1.0, weight_decay)
        fields = rate, beta1, beta2, eps, weight_decay - decay
        has_kernel = not amsgrad and eps >= _LEAST_EPSILON and rate >= 0
        for i, gradient in _gradients(weights, grads, decay, **options):
            if has_kernel:
                _in_one_pass(int(counts[i]), fields, gradient, weights[i], means[i], squares[i])
                continue
            _update(means[i], elements.lerp, gradient, 1 - beta1)
            _update(squares[i], _mean_square, gradient, beta2, 1 - beta2)
            if amsgrad:
                _update(peaks[i], elements.maximum_of, squares[i])
            size = rate / (1 - _power(beta1, int(counts[i])))
            scale = math.sqrt(1 - _power(beta2, int(counts[i])))
            square = peaks[i] if amsgrad else squares[i]
            _update(weights[i], _descended, means[i], square, kept, -size, scale, eps)

    return step


ours("_fused_adam_", "_fused_adam_.tensor_lr")(_adam(is_decoupled=False))
ours("_fused_adamw_", "_fused_adamw_.tensor_lr")(_adam(is_decoupled=True))


@ours("_fused_adagrad_", "_fused_adagrad_.tensor_lr")
def adagrad(
    weights: list[Tensor],
    grads: list[Tensor],
    squares: list[Tensor],
    steps: list[Tensor],
    *,
    lr: Tensor | float,
    lr_decay: float,
    weight_decay: float,
    eps: float,
    **options: Any,
) -> None:
    rate, counts = float(lr), _values(steps)
    for i, gradient in _gradients(weights, grads, weight_decay, **options):
        squares[i].addcmul_(gradient, gradient)
        size = rate / (1 + (counts[i] - 1) * lr_decay)
        _update(weights[i], _descended, gradient, squares[i], 1, -size, 1, eps)


@ours("_fused_sgd_", "_fused_sgd_.tensor_lr")
def sgd(
    weights: list[Tensor],
    grads: list[Tensor],
    velocities: list[Tensor],
    *,
    weight_decay: float,
    momentum: float,
    lr: Tensor | float,
    dampening: float,
    nesterov: bool,
    is_first_step: bool,
    **options: Any,
) -> None:
    rate = float(lr)
    for i, gradient in _gradients(weights, grads, weight_decay, **options):
        direction = gradient
        if momentum:
            if is_first_step:
                velocities[i].copy_(gradient)
            else:
                velocities[i].mul_(momentum).add_(gradient, alpha=1 - dampening)
            direction = gradient.add(velocities[i], alpha=momentum) if nesterov else velocities[i]
        weights[i].add_(direction, alpha=-rate)


def _check_single(name: str, x: Tensor, dtype: torch.dtype = torch.float32) -> None:
    if x.numel() != 1 or x.dtype != dtype:
        raise RuntimeError(f"{name} must be a 1-element tensor of {dtype}")


@ours("_amp_foreach_non_finite_check_and_unscale_")
def unscale(grads: list[Tensor], found_inf: Tensor, inv_scale: Tensor) -> None:
    _check_single("found_inf", found_inf)
    _check_single("inv_scale", inv_scale)
    for each in grads:
        found_inf.masked_fill_((each * 0).any(), 1)  # only a finite number's product is a zero
        each.mul_(inv_scale.view(()))


@ours("_amp_update_scale_")
def update_scale(
    scale: Tensor, successes: Tensor, found_inf: Tensor, growth: float, backoff: float, wait: int
) -> Tensor:
    _check_single("current_scale", scale)
    _check_single("growth_tracker", successes, torch.int32)
    _check_single("found_inf", found_inf)
    old, failed, count = scale.view(()), found_inf.view(()) != 0, successes.view(()) + 1
    grown, shrunk = ((old.double() * factor).float() for factor in (growth, backoff))
    is_due = count == wait
    scale.copy_(shrunk.where(failed, grown.where(is_due & grown.isfinite(), old)))
    successes.copy_(count.masked_fill(failed | is_due, 0))
    return scale
