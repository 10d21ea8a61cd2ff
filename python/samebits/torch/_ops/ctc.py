"""The loss of connectionist temporal classification.

A sample's states are its labels with a blank before, between and after them. Arrays of states have
the axes time, sample and state.
"""

import math

import torch
from torch import Tensor

from samebits.torch._layers import Sizes
from samebits.torch._registry import ours
from samebits.torch._tensors import INDICES


class _Lattice:
    def __init__(
        self,
        logs: Tensor,
        targets: Tensor,
        durations: Sizes | Tensor,
        lengths: Sizes | Tensor,
        blank: int,
    ) -> None:
        if logs.dtype not in (torch.float32, torch.float64):
            raise NotImplementedError(f"ctc_loss is not implemented for {logs.dtype}")
        if logs.dim() != 3 or not logs.numel() or not 0 <= blank < logs.shape[2]:
            raise RuntimeError(
                f"log_probs is {list(logs.shape)}, but needs times, samples, and classes that "
                "include the blank"
            )
        if targets.dim() not in (1, 2) or targets.dtype not in INDICES:
            raise RuntimeError("targets must be a vector or matrix of int32 or int64")
        steps, count, _ = logs.shape
        device = logs.device
        self.durations, lengths = (
            torch.as_tensor(each, device=device).long().reshape(-1, 1)
            for each in (durations, lengths)
        )
        if len(self.durations) != count or ((self.durations < 0) | (self.durations > steps)).any():
            raise RuntimeError(f"input_lengths must be {count} values from 0 to {steps}")
        longest = int(lengths.max())
        needed = longest if targets.dim() == 2 else int(lengths.sum())
        if len(lengths) != count or (lengths < 0).any() or needed > targets.shape[-1]:
            raise RuntimeError(f"target_lengths must be {count} values that fit the targets")

        targets = targets.to(device, torch.int64)
        self.states = torch.arange(2 * longest + 1, device=device)
        self.last_state = 2 * lengths
        self.classes = targets.new_full((count, len(self.states)), blank)
        is_given = self.states[:longest] < lengths
        given = (
            targets[:, :longest].masked_select(is_given) if targets.dim() == 2 else targets[:needed]
        )
        self.classes[:, 1::2] = self.classes[:, 1::2].contiguous().masked_scatter_(is_given, given)
        self.times = torch.arange(steps, device=device).view(-1, 1, 1)
        self.is_over = self.times >= self.durations
        self.logs = logs.gather(2, self.classes.expand(steps, -1, -1))
        self.logs.masked_fill_(self.is_over | (self.states > self.last_state), -math.inf)


def _arrivals(logs: Tensor, classes: Tensor, is_start: Tensor) -> Tensor:
    """The log-probability of all paths from a start to each state, without that state's own."""
    moves = logs.new_zeros(*classes.shape, 3)  # from two states back, from one, and from the same
    moves[:, 2:, 0].masked_fill_(classes[:, 2:] == classes[:, :-2], -math.inf)
    before = logs.new_full((len(classes), classes.shape[1] + 2), -math.inf)
    sources, reached = before.unfold(1, 3, 1), before[:, 2:]
    arrivals = []
    for own, starts in zip(logs, is_start, strict=True):
        arrivals.append((sources + moves).logsumexp(2).masked_fill_(starts, 0))
        torch.add(arrivals[-1], own, out=reached)
    return torch.stack(arrivals)


@ours("_ctc_loss", "_ctc_loss.Tensor")
def ctc_loss(
    logs: Tensor,
    targets: Tensor,
    durations: Sizes | Tensor,
    lengths: Sizes | Tensor,
    blank: int = 0,
    _zero_infinity: bool = False,
) -> tuple[Tensor, Tensor]:
    of = _Lattice(logs, targets, durations, lengths, blank)
    alpha = _arrivals(of.logs, of.classes, (of.times == 0) & (of.states < 2)) + of.logs
    last = (of.durations - 1).clamp_(min=0).expand_as(of.classes)[None]
    # The two final states are taken apart, so that the longest target cannot change their sum.
    ends = torch.constant_pad_nd(alpha.gather(0, last)[0], (1, 0), -math.inf)
    losses = -ends.gather(1, torch.cat((of.last_state, of.last_state + 1), 1)).logsumexp(1)
    losses.masked_fill_(((of.durations == 0) & (of.last_state == 0))[:, 0], 0)
    return losses, alpha.transpose(0, 1).contiguous()


@ours("_ctc_loss_backward", "_ctc_loss_backward.Tensor")
def ctc_loss_backward(
    dy: Tensor,
    logs: Tensor,
    targets: Tensor,
    durations: Sizes | Tensor,
    lengths: Sizes | Tensor,
    losses: Tensor,
    alpha: Tensor,
    blank: int,
    zero_infinity: bool = False,
) -> Tensor:
    """As in PyTorch, it is the gradient of the logits whose `log_softmax` is `logs`."""
    of = _Lattice(logs, targets, durations, lengths, blank)
    is_final = (of.states == of.last_state) | (of.states == of.last_state - 1)
    is_end = (of.times == of.durations - 1) & is_final
    beta = _arrivals(of.logs.flip(0, 2), of.classes.flip(1), is_end.flip(0, 2)).flip(0, 2)
    losses = losses[:, None]
    visits = (alpha.transpose(0, 1) + beta + losses).exp_()
    shares = logs.new_zeros(logs.shape).scatter_add_(2, of.classes.expand_as(visits), visits)
    dx = (logs.exp() - shares) * dy[:, None]
    return dx.masked_fill_(losses.isinf(), 0 if zero_infinity else math.nan).masked_fill_(
        of.is_over, 0
    )
