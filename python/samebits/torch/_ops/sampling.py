"""Draws whose parameters are tensors, and the gradients of gamma and Dirichlet draws."""

import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor

from samebits._core import Unsupported, draws, numbered_child
from samebits.torch._axes import check_out
from samebits.torch._ops._generator import Stream, next_stream
from samebits.torch._ops.random import drawn
from samebits.torch._registry import ours
from samebits.torch._tensors import broadcast, real_type


def _check_weights(weights: Tensor, count: int, replacement: bool) -> None:
    if weights.dim() not in (1, 2):
        raise RuntimeError("prob_dist must be 1 or 2 dim")
    if count <= 0:
        raise RuntimeError("cannot sample n_sample <= 0 samples")
    if weights.size(-1) == 0 or (not replacement and count > weights.size(-1)):
        raise RuntimeError(
            "cannot sample n_sample > prob_dist.size(-1) samples without replacement"
        )
    if weights.size(-1) > 1 << 24:
        raise RuntimeError("number of categories cannot exceed 2^24")


@ours("multinomial")
def multinomial(
    weights: Tensor,
    count: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    check_out(out, torch.int64)
    dtype = real_type("multinomial", weights.dtype)
    _check_weights(weights, count, replacement)
    weights = weights.to(dtype if count == 1 else torch.float64)
    greatest = weights.amax(-1, keepdim=True)
    shares = weights / greatest
    # A bad weight, or a row of zeros, leaves a share that is negative or NaN.
    if weights.numel() and not (shares.min().item() >= 0 and greatest.min().item() > 0):
        raise RuntimeError(
            "invalid multinomial distribution (sum of probabilities <= 0)"
            if (weights.isfinite() & (weights >= 0)).all()
            else "probability tensor contains either `inf`, `nan` or element < 0"
        )
    if count == 1 or not replacement:  # a race, in which each category has an exponential time
        speeds = shares.div_(drawn(draws.exponential, shares, shares.dtype, generator, 1))
        return speeds.argmax(-1, keepdim=True) if count == 1 else speeds.topk(count).indices
    # Sums of integers never fall, and a weight of 0 adds nothing to them.
    ends = shares.mul_(1 << 62 - weights.size(-1).bit_length()).ceil_().long().cumsum(-1)
    total = ends[..., -1:].expand(*ends.shape[:-1], count)
    places = drawn(draws.uniform, total, torch.float64, generator, 0, 1).mul_(total).long()
    return torch.searchsorted(ends.contiguous(), places.clamp_max_(total - 1), right=True)


@ours("poisson")
def poisson(rates: Tensor, generator: Generator | None = None) -> Tensor:
    real_type("poisson", rates.dtype)
    means = rates.double().reshape(-1).contiguous()
    if not (means >= 0).all():
        raise RuntimeError("invalid Poisson rate, expected rate to be non-negative")
    if (means > 1 << 49).any():
        raise Unsupported("a rate above 2^49")
    counts = torch.empty_like(means, dtype=torch.int64)
    draws.poisson(counts, next_stream(generator, rates.device), means)
    return counts.view(rates.shape).to(rates.dtype)


def _gamma(shapes: Tensor, stream: Stream) -> Tensor:
    """A shape of 0 or infinity gives itself, and a negative one NaN."""
    is_usual = (shapes > 0) & (shapes < math.inf)
    out = shapes.new_empty(shapes.shape)
    draws.gamma(out.view(-1), stream, shapes.masked_fill(~is_usual, 1).contiguous().view(-1))
    return torch.where(is_usual, out, shapes.masked_fill(shapes < 0, math.nan))


@ours("_standard_gamma")
def standard_gamma(shapes: Tensor, generator: Generator | None = None) -> Tensor:
    x = _gamma(shapes.to(real_type("gamma", shapes.dtype)), next_stream(generator, shapes.device))
    return x.to(shapes.dtype).clamp_min_(torch.finfo(shapes.dtype).tiny)


@ours("_sample_dirichlet")
def sample_dirichlet(alpha: Tensor, generator: Generator | None = None) -> Tensor:
    x = alpha.new_empty(alpha.shape, dtype=real_type("dirichlet", alpha.dtype))
    positive = alpha.to(x.dtype).masked_fill(alpha == 0, torch.finfo(x.dtype).tiny)
    draws.dirichlet(x if x.dim() else x[None], next_stream(generator, x.device), positive)
    limits = torch.finfo(alpha.dtype)
    return x.to(alpha.dtype).clamp_min_(limits.tiny).clamp_max_(1 - limits.eps / 2)


@ours("binomial")
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """Counts the uniform values below `prob`. Each step draws their median, and settles half."""
    real_type("binomial", count.dtype)
    if prob.dtype != count.dtype:
        raise RuntimeError(f"binomial expects one dtype, but found {count.dtype} and {prob.dtype}")
    stream = next_stream(generator, count.device)
    left, p = broadcast(count.double().floor().clamp_min_(0), prob.double())
    is_unknown = p.isnan() | ~left.isfinite()
    successes = torch.where(p >= 1, left, 0).masked_fill_(is_unknown, math.nan)
    left = left.masked_fill(is_unknown | (p <= 0) | (p >= 1), 0)
    step = 0
    while (is_open := left > 0).any():
        rank = (left / 2).ceil_()
        below = _gamma(rank, numbered_child(stream, 2 * step))
        above = _gamma(left - rank + 1, numbered_child(stream, 2 * step + 1))
        median = below / (below + above)
        succeeds = is_open & (median < p)
        successes += rank * succeeds
        left = torch.where(succeeds, left - rank, rank - 1).clamp_min_(0)
        p = torch.where(succeeds, (p - median) / (1 - median), p / median)
        step += 1
    return successes.to(count.dtype)


# A draw x keeps its quantile as a parameter changes. So its derivative is an integral over one of
# its tails, of the density relative to that at x, times the score: the derivative of the density's
# logarithm. Over log x, or logit x, both densities are log-concave.


def _over_tail(
    slope: Tensor, curvature: Tensor, term: Callable[[Tensor], tuple[Tensor, Tensor]]
) -> Tensor:
    """That integral, by the trapezoid rule in u, at distances from x of exp(u - exp(-u)).

    `slope` and `curvature` describe the density's logarithm at x. `term` gives the change in that
    logarithm, and the score, at some distances.
    """
    u = torch.arange(-28, 164, dtype=torch.float64, device=slope.device) / 8
    decay = (-u).exp_()
    unit = 1 / (slope.abs() + curvature.sqrt()).clamp_min_(1)
    distances = torch.where(slope > 0, -unit, unit) * (u - decay).exp_()
    change, score = term(distances)
    return (change.exp_() * score * distances * ((decay + 1) / 8)).sum(-1)


def _in_pieces(name: str, formula: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    """Applies a formula to short float64 columns, which bounds the memory of its nodes."""
    real_type(name, inputs[0].dtype)
    whole = broadcast(*inputs)
    columns = (torch.split(each.double().reshape(-1, 1), 1024) for each in whole)
    pieces = [formula(*piece) for piece in zip(*columns, strict=True)]
    return torch.cat(pieces).view(whole[0].shape).to(inputs[0].dtype)


@ours("_standard_gamma_grad")
def standard_gamma_grad(shapes: Tensor, samples: Tensor) -> Tensor:
    def formula(alpha: Tensor, x: Tensor) -> Tensor:
        score = x.log() - alpha.digamma()
        integral = _over_tail(alpha - x, x, lambda s: (alpha * s - x * s.expm1(), score + s))
        return (integral * x[:, 0]).masked_fill_(x[:, 0] == 0, 0)

    return _in_pieces("_standard_gamma_grad", formula, shapes, samples)


@ours("_dirichlet_grad")
def dirichlet_grad(samples: Tensor, concentrations: Tensor, totals: Tensor) -> Tensor:
    """The derivative of a beta draw x by its first parameter, over 1 - x."""

    def formula(x: Tensor, alpha: Tensor, total: Tensor) -> Tensor:
        log_x, log_rest = x.log(), (-x).log1p_()

        def term(s: Tensor) -> tuple[Tensor, Tensor]:
            logit = log_x - log_rest + s
            shared = (-logit.abs()).exp_().log1p_()
            log_t = logit.clamp_max(0) - shared
            log_other = -logit.clamp_min(0) - shared
            change = alpha * (log_t - log_x) + (total - alpha) * (log_other - log_rest)
            return change, log_t + (total.digamma() - alpha.digamma())

        integral = _over_tail(alpha - total * x, total * x * (1 - x), term)
        return (integral * x[:, 0]).masked_fill_(x[:, 0] == 0, 0)

    return _in_pieces("_dirichlet_grad", formula, samples, concentrations, totals)
