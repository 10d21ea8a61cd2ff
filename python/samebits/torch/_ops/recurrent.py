"""Recurrent layers and their cells, the same with and without oneDNN or cuDNN.

A sequence is packed: a matrix with `sizes[t]` rows for step t, which belong to the first samples.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from samebits._core.products import product
from samebits._core.recurrent import recur, recur_back
from samebits.torch._composites import can_fuse, composite, gradients_of, is_recorded
from samebits.torch._tensors import is_integral, widened

_GATES = {"lstm": 4, "gru": 3, "tanh": 1, "relu": 1}


class _Loop(NamedTuple):
    kind: str
    sizes: list[int]
    reverse: bool


def _step(kind: str, a: Tensor, b: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    """The new states, from the input's share of the gates and the hidden state's."""
    if kind == "lstm":
        i, f, g, o = (a + b).chunk(4, 1)
        cell = f.sigmoid() * states[1] + i.sigmoid() * g.tanh()
        return [o.sigmoid() * cell.tanh(), cell]
    if kind == "gru":
        (a_r, a_z, a_n), (b_r, b_z, b_n) = a.chunk(3, 1), b.chunk(3, 1)
        n = (a_n + (a_r + b_r).sigmoid() * b_n).tanh()
        return [n + (a_z + b_z).sigmoid() * (states[0] - n)]
    return [(a + b).tanh() if kind == "tanh" else (a + b).relu()]


def _formula(loop: _Loop, *tensors: Tensor, w_hr: Tensor | None = None) -> tuple[Tensor, ...]:
    """For projections, transforms and second derivatives."""
    x, w_ih, w_hh, b_ih, b_hh, *states = tensors
    order = slice(None, None, -1 if loop.reverse else 1)
    outs = []
    for a in linear(x, w_ih, b_ih).split_with_sizes(loop.sizes)[order]:
        rows = a.size(0)
        is_whole = rows == states[0].size(0)
        active = states if is_whole else [each[:rows] for each in states]
        new = _step(loop.kind, a, linear(active[0], w_hh, b_hh), active)
        if w_hr is not None:
            new[0] = linear(new[0], w_hr)
        outs.append(new[0])
        if not is_whole:
            new = [torch.cat([now, old[rows:]]) for now, old in zip(new, states, strict=True)]
        states = new
    return torch.cat(outs[order]), *states


def _own(x: Tensor) -> Tensor:
    return x.clone(memory_format=torch.contiguous_format)


def _fused(loop: _Loop, *tensors: Tensor) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
    """The output and the last states, and what `recur_back` needs."""
    x, w_ih, w_hh, b_ih, b_hh, *first = tensors
    states = [_own(each) for each in first]
    gates = product(x, w_ih.t(), 2, 2)
    rows, (width, units) = x.size(0), w_hh.shape
    out, hiddens = x.new_empty(rows, units), x.new_empty(rows, units)
    kept = x.new_empty(rows, {"lstm": units, "gru": width}.get(loop.kind, 0))
    scratch = x.new_empty(loop.sizes[0], width)
    biases = b_ih.contiguous(), b_hh.contiguous()
    recur(*loop, w_hh, *biases, gates, states[0], states[-1], hiddens, kept, scratch, out)
    return (out, *states), (gates, _own(states[-1]), hiddens, kept)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loop: _Loop, *tensors: Tensor) -> tuple[Tensor, ...]:
        results, tape = _fused(loop, *tensors)
        ctx.loop = loop
        ctx.save_for_backward(*tensors, *tape)
        return results

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        *tensors, gates, cell, hiddens, kept = ctx.saved_tensors
        loop: _Loop = ctx.loop
        needs = ctx.needs_input_grad[1:]
        if torch.is_grad_enabled() or not can_fuse(*grads):
            return None, *gradients_of(functools.partial(_formula, loop), tensors, needs, grads)
        x, w_ih, w_hh = tensors[:3]
        is_gru = loop.kind == "gru"
        if torch._C._autograd._get_current_graph_task_keep_graph():  # it overwrites these
            gates, cell, kept = _own(gates), _own(cell), _own(kept) if is_gru else kept
        p = _own(grads[1])
        q = _own(grads[2]) if loop.kind == "lstm" else torch.zeros_like(p)
        recur_back(*loop, w_hh, gates, cell, hiddens, kept, grads[0].contiguous(), p, q)
        by_state = kept if is_gru else gates
        d_bias = gates.sum(0) if needs[3] or needs[4] else None
        return (
            None,
            product(gates, w_ih, 2, 2) if needs[0] else None,
            product(gates.t(), x, 2, 2) if needs[1] else None,
            product(by_state.t(), hiddens, 2, 2) if needs[2] else None,
            d_bias,
            kept.sum(0) if is_gru and needs[4] else d_bias,
            *((p, q) if loop.kind == "lstm" else (p + q if is_gru else p,)),
        )


def _direction(
    loop: _Loop,
    x: Tensor,
    states: Sequence[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Tensor | None = None,
    b_hh: Tensor | None = None,
    *,
    w_hr: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """The output and the last states, in the working type."""
    width, batch = w_hh.size(0), loop.sizes[0]
    units = width // _GATES[loop.kind]
    hidden = units if w_hr is None else w_hr.size(0)
    b_ih, b_hh = (w_hh.new_zeros(width) if b is None else b for b in (b_ih, b_hh))
    tensors = [x, w_ih, w_hh, b_ih, b_hh, *states]
    width = units * _GATES[loop.kind]
    shapes = [(sum(loop.sizes), x.size(-1)), (width, x.size(-1)), (width, hidden), (width,)]
    shapes += [(width,), (batch, hidden), (batch, units)][: 3 if loop.kind == "lstm" else 2]
    if [each.shape for each in tensors] != shapes:
        raise RuntimeError(
            f"expected an input, weights, biases and states of shapes {shapes}, but got "
            f"{[tuple(each.shape) for each in tensors]}"
        )
    tensors = [widened(each) for each in tensors]
    if w_hr is not None or not can_fuse(*tensors):
        return _formula(loop, *tensors, w_hr=None if w_hr is None else widened(w_hr))
    if not is_recorded(*tensors):
        return _fused(loop, *tensors)[0]
    results: tuple[Tensor, ...] = _Recurrence.apply(loop, *tensors)  # type: ignore[no-untyped-call]
    return results


def _states(x: Tensor, hx: Tensor | list[Tensor], params: Sequence[Tensor | None]) -> list[Tensor]:
    """As a list, once all the types and devices are found to agree."""
    states = [hx] if isinstance(hx, Tensor) else hx
    for each in (x, *states, *params):
        if each is not None and (
            is_integral(each.dtype)
            or each.device != x.device
            or (each.dtype != x.dtype and not torch.is_autocast_enabled(x.device.type))
        ):
            raise RuntimeError(
                f"a recurrent layer needs one floating-point dtype and one device, but got "
                f"{x.dtype} on {x.device} and {each.dtype} on {each.device}"
            )
    return states


def _layers(
    kind: str,
    x: Tensor,
    sizes: list[int],
    hx: Tensor | list[Tensor],
    params: list[Tensor],
    has_biases: bool,
    layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> tuple[Tensor, ...]:
    states, dtype, directions = _states(x, hx, params), x.dtype, 1 + bidirectional
    if not sizes or sizes[-1] < 0 or sizes != sorted(sizes, reverse=True):
        raise RuntimeError("a sequence needs at least one step, and batch sizes that never grow")
    count, plain = layers * directions, 4 if has_biases else 2
    is_projected = kind == "lstm" and len(params) == count * (plain + 1)
    if len(params) != count * (plain + is_projected) or any(len(h) != count for h in states):
        raise RuntimeError(f"the parameters or states are not those of {count} recurrent layers")
    lasts = []
    for layer in range(layers):
        outs = []
        for i in range(layer * directions, (layer + 1) * directions):
            own = params[i * (plain + is_projected) :]
            out, *last = _direction(
                _Loop(kind, sizes, i % directions == 1),
                x,
                [each[i] for each in states],
                *own[:plain],
                w_hr=own[plain] if is_projected else None,
            )
            outs.append(out)
            lasts.append(last)
        x = torch.cat(outs, 1) if bidirectional else outs[0]
        if layer + 1 < layers:
            x = torch.dropout(x, dropout, train)
    return x.to(dtype), *(torch.stack(each).to(dtype) for each in zip(*lasts, strict=True))


def _packed(kind: str, x: Tensor, sizes: Tensor, *args: Any) -> tuple[Tensor, ...]:
    return _layers(kind, x, sizes.tolist(), *args)


def _padded(kind: str, x: Tensor, *args: Any) -> tuple[Tensor, ...]:
    *rest, batch_first = args
    if x.dim() != 3:
        raise RuntimeError(f"a sequence needs 3 dimensions, not {x.dim()}")
    steps, batch, _ = (x := x.transpose(0, 1) if batch_first else x).shape
    out, *lasts = _layers(kind, x.flatten(0, 1), [batch] * steps, *rest)
    out = out.view(steps, batch, out.size(1))
    return out.transpose(0, 1) if batch_first else out, *lasts


def _cell(kind: str, x: Tensor, hx: Tensor | list[Tensor], *params: Any) -> Any:
    loop = _Loop(kind, [x.size(0)], False)
    lasts = [each.to(x.dtype) for each in _direction(loop, x, _states(x, hx, params), *params)[1:]]
    return tuple(lasts) if kind == "lstm" else lasts[0]


for _kind, _gates in _GATES.items():
    _name = f"rnn_{_kind}" if _gates == 1 else _kind
    composite(f"{_name}.input")(functools.partial(_padded, _kind))
    composite(f"{_name}.data")(functools.partial(_packed, _kind))
    if _gates != 1:  # PyTorch's plain cells have one formula, with our bits
        composite(f"{_name}_cell")(functools.partial(_cell, _kind))
