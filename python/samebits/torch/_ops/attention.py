"""Scaled dot-product attention, on one kernel whichever back end PyTorch would choose."""

import functools
import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from samebits._core.attention import attend, attend_back
from samebits.torch._composites import can_fuse, composite, gradients_of, is_recorded
from samebits.torch._tensors import REALS, common_batch, in_float, working_type


class _Options(NamedTuple):
    causal: bool
    scale: float | None
    dropout: float


@in_float
def _formula(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, options: _Options) -> Tensor:
    """For transforms and second derivatives. It holds all the scores at once."""
    if (group := q.size(1) // k.size(1)) != 1:
        k, v = k.repeat_interleave(group, 1), v.repeat_interleave(group, 1)
    scores = q @ k.mT * (1 / math.sqrt(q.size(3)) if options.scale is None else options.scale)
    if mask is not None:
        scores = torch.where(mask, scores, -math.inf) if mask.dtype == torch.bool else scores + mask
    if options.causal:
        later = torch.ones(scores.shape[2:], dtype=torch.bool, device=q.device).triu(1)
        scores = scores.masked_fill(later, -math.inf)
    weights = torch.ops.aten._safe_softmax(scores, -1)
    return torch.dropout(weights, options.dropout, True) @ v


def _fused(
    dtype: torch.dtype,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    streams: Tensor | None,
    options: _Options,
) -> Tensor:
    # Programs take views of the result, so it lies as PyTorch's does.
    if streams is None and q.size(3) == v.size(3) and q.stride(3) == 1:
        out = torch.empty_like(q, dtype=dtype)
    else:
        out = q.new_empty(*q.shape[:3], v.size(3), dtype=dtype)
    attend(q, k, v, out, mask, streams, *options)
    return out


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *args: Any) -> Tensor:
        *tensors, ctx.options = args
        dtype = args[0].dtype
        # The gradients subtract from this, so rounding it to 16 bits would spoil the small ones.
        out = _fused(working_type(dtype), *args)
        ctx.save_for_backward(*tensors, out)
        return out if out.dtype == dtype else out.to(dtype)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        q, k, v, mask, streams, out = ctx.saved_tensors
        needs = ctx.needs_input_grad[:4]
        if torch.is_grad_enabled() or not can_fuse(*grads):
            if streams is not None:
                raise RuntimeError(
                    "samebits: attention with dropout has no second or batched derivative"
                )
            formula = functools.partial(_formula, options=ctx.options)
            return *gradients_of(formula, (q, k, v, mask), needs, grads), None, None
        dq, dk, dv = torch.empty_like(q), torch.empty_like(k), torch.empty_like(v)
        d_bias = None
        if needs[3]:  # autograd sums it over the axes that the mask repeats
            d_bias = q.new_empty(*q.shape[:3], k.size(2), dtype=working_type(q.dtype))
        attend_back(q, k, v, out, grads[0], dq, dk, dv, d_bias, mask, streams, *ctx.options)
        return dq, dk, dv, d_bias, None, None


def _on_four_axes(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, options: _Options
) -> Tensor:
    if not can_fuse(q, k, v, mask):
        return _formula(q, k, v, mask, options)
    streams = q.new_empty(q.size(0), 2, dtype=torch.int64).random_() if options.dropout else None
    if not is_recorded(q, k, v, mask):
        return _fused(q.dtype, q, k, v, mask, streams, options)
    out: Tensor = _Attention.apply(q, k, v, mask, streams, options)  # type: ignore[no-untyped-call]
    return out


def _check(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, dropout: float) -> None:
    if not (q.dtype == k.dtype == v.dtype and q.dtype in REALS):
        fault = f"one real floating-point dtype, not {q.dtype}, {k.dtype} and {v.dtype}"
    elif min(q.dim(), k.dim(), v.dim()) < 2:
        fault = "a query, key and value with at least 2 dimensions"
    elif not q.device == k.device == v.device == (q if mask is None else mask).device:
        fault = "all its tensors on one device"
    elif mask is not None and mask.dtype not in (torch.bool, torch.float32, q.dtype):
        fault = f"a mask of bool, float32 or {q.dtype}, not {mask.dtype}"
    elif not 0 <= dropout <= 1:
        fault = f"a dropout probability between 0 and 1, not {dropout}"
    else:
        return
    raise RuntimeError(f"scaled_dot_product_attention needs {fault}")


def _with_heads(x: Tensor, heads: int) -> Tensor:
    if heads % x.size(-3):
        raise RuntimeError("the numbers of heads in key and value must divide that in query")
    return x.repeat_interleave(heads // x.size(-3), -3)


@composite("scaled_dot_product_attention")
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0,
    causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    _check(q, k, v, mask, dropout)
    if not (q.numel() and k.numel() and v.numel()):
        nothing = sum(x.flatten()[:0].sum() for x in (q, k, v))  # it gives each a gradient
        return q.new_zeros(*q.shape[:-1], v.size(-1)) + nothing
    options = _Options(causal, scale, dropout)
    if q.dim() == k.dim() == v.dim() == 4:
        batch, heads, _, _ = q.shape
        shared = k.size(1) if enable_gqa and heads % k.size(1) == 0 else heads
        if k.shape[:2] == v.shape[:2] == (batch, shared):
            return _on_four_axes(q, k, v, mask, options)

    if enable_gqa:
        k, v = _with_heads(k, q.size(-3)), _with_heads(v, q.size(-3))
    lead = common_batch(q, k, v)
    # Of three axes, the first is the batch.
    outer = (math.prod(lead[:-1]), lead[-1]) if len(lead) > 1 else (math.prod(lead), 1)

    def arranged(x: Tensor) -> Tensor:
        last = (1, 1, *x.shape)[-2:]
        return x.expand(*lead, *last).reshape(*outer, *last)

    mask = None if mask is None else arranged(mask)
    out = _on_four_axes(arranged(q), arranged(k), arranged(v), mask, options)
    return out.reshape(*lead, *out.shape[2:]).contiguous()
