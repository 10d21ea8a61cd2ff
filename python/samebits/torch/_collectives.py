"""Sums across the processes of `torch.distributed`, by the library's tree."""

import itertools
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from typing import Any, Generic, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from samebits.torch._errors import refusal
from samebits.torch._operators import devices, is_among
from samebits.torch._originals import register
from samebits.torch._tensors import REALS, widened

_T = TypeVar("_T")
_ALL_REDUCE = "c10d::allreduce"


class Tree(Generic[_T]):
    """Takes consecutive terms, and keeps the sums of the largest whole subtrees among them."""

    def __init__(self, add: Callable[[_T, _T], _T], first: int = 0) -> None:
        self._add = add
        self._end = first
        self.sizes: list[int] = []
        self.sums: list[_T] = []

    def push(self, value: _T, size: int = 1) -> None:
        """`value` is the sum of the subtree of the next `size` terms."""
        self._end += size
        while self.sizes and self.sizes[-1] == size and self._end % (2 * size) == 0:
            size += self.sizes.pop()
            value = self._add(self.sums.pop(), value)
        self.sizes.append(size)
        self.sums.append(value)

    def take_total(self) -> _T:
        total = self.sums.pop()
        while self.sums:
            total = self._add(self.sums.pop(), total)
        return total


def share_of(rank: int, ranks: int, count: int) -> range:
    return range(count * rank // ranks, count * (rank + 1) // ranks)


def _subtree_sizes(share: range) -> list[int]:
    tree: Tree[int] = Tree(max, share.start)
    for term in share:
        tree.push(term)
    return tree.sizes


def sum_across(sums: Tensor, count: int, group: "dist.ProcessGroup") -> Tensor:
    """The tree of `count` vectors, on every rank. The rows of `sums` are this rank's subtrees.

    Each rank adds up one slice of the columns, so a row travels once, as in a ring.
    """
    ranks, (rows, length) = group.size(), sums.shape
    sizes = [_subtree_sizes(share_of(rank, ranks, count)) for rank in range(ranks)]
    width = -(-length // ranks)
    sent = sums.new_zeros(ranks, rows, width)
    for rank, columns in enumerate(torch.split(sums, width, 1)):
        sent[rank, :, : columns.shape[1]] = columns
    received = sums.new_empty(sum(map(len, sizes)), width)
    dist.all_to_all_single(
        received, sent.flatten(0, 1), [len(each) for each in sizes], [rows] * ranks, group
    )
    del sent
    tree = Tree(Tensor.add_)
    for row, size in zip(received, itertools.chain(*sizes), strict=True):
        tree.push(widened(row), size)
    total = sums.new_empty(ranks, width)
    dist.all_gather(list(total), tree.take_total().to(sums.dtype), group)
    return total.view(-1)[:length]


def _all_reduce(
    tensors: list[Tensor],
    boxed_group: Any,
    op: Any,
    _sparse_indices: Tensor | None,
    async_op: bool = True,
    timeout: int = -1,
) -> tuple[list[Tensor], object]:
    x, kind = tensors[0], dist.ReduceOp.RedOpType(op.op())
    group = dist.ProcessGroup.unbox(boxed_group)
    is_choice = kind in (dist.ReduceOp.MIN, dist.ReduceOp.MAX)
    if is_choice or not (x.is_floating_point() or x.is_complex()) or x.numel() == 0:
        # PyTorch's kernel would keep the GIL, for which gloo's threads wait with a lock held.
        options: Any = dist.AllreduceOptions()
        options.reduceOp, options.asyncOp = kind, async_op
        options.timeout = timedelta(milliseconds=timeout)
        back_end: Any = group._get_backend(x.device)
        work = back_end.allreduce(tensors, options)
        return tensors, work.boxed() if work else _finished(tensors)  # NCCL's may be None
    if kind not in (dist.ReduceOp.SUM, dist.ReduceOp.AVG):
        raise refusal(_ALL_REDUCE, kind.name)
    if len(tensors) > 1 or x.dtype not in REALS:
        raise refusal(_ALL_REDUCE, f"{len(tensors)} tensors of {x.dtype}")
    total = sum_across(x.detach().reshape(1, -1), group.size(), group).view(x.shape)
    x.detach().copy_(total.div_(group.size()) if kind == dist.ReduceOp.AVG else total)
    return tensors, _finished(tensors)


def _finished(tensors: list[Tensor]) -> object:
    done: Any = torch.futures.Future(devices=[x.device for x in tensors if x.is_cuda])
    done.set_result(tensors)
    c10d: Any = torch._C._distributed_c10d
    return c10d._create_work_from_future(done).boxed()


def replace_all_reduce(undo: ExitStack, allow: frozenset[str]) -> None:
    """Makes `all_reduce`, and so DistributedDataParallel, add in the order of the ranks."""
    if dist.is_available() and not is_among(f"{_ALL_REDUCE}_", allow):
        register(undo, ((f"{_ALL_REDUCE}_", key, _all_reduce, False) for key in devices()))
