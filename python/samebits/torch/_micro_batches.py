"""Training steps whose bits do not depend on the number of processes."""

import operator
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeAlias

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.parallel import DistributedDataParallel

from samebits.torch._collectives import Tree, share_of, sum_across
from samebits.torch._patches import patch
from samebits.torch._tensors import widened, working_type

# For each parameter a gradient, and then for each statistic its change. None is no term.
_Terms: TypeAlias = list[Tensor | None]
# A parameter or statistic, and the type in which its terms are added.
_Form: TypeAlias = tuple[Tensor, torch.dtype]

# One exchange ends with the tensor that fills this, which bounds its temporary memory.
_BUCKET_ELEMENTS = 1 << 22

_open_loops: list[ExitStack] = []


def _add(left: _Terms, right: _Terms) -> _Terms:
    pairs = zip(left, right, strict=True)
    return [b if a is None else a if b is None else a.add_(b) for a, b in pairs]


class _Step:
    """A model's gradients and buffers, to which each micro-batch comes as the first did."""

    def __init__(self, model: nn.Module) -> None:
        if any(isinstance(module, nn.SyncBatchNorm) for module in model.modules()):
            raise ValueError("SyncBatchNorm depends on the number of processes; use BatchNorm")
        self._model = model
        self._parameters = [each for each in model.parameters() if each.requires_grad]
        if not self._parameters:
            raise ValueError("the model has no parameter to train")
        self._gradients = [each.grad for each in self._parameters]
        self._buffers = {name: each.clone() for name, each in model.named_buffers()}
        norms = (module for module in model.modules() if isinstance(module, _NormBase))
        self._statistics = {each: each.clone() for norm in norms for each in norm.buffers()}
        self.forms: list[_Form] = [(each, working_type(each.dtype)) for each in self._parameters]
        self.forms += [(each, torch.float64) for each in self._statistics]

    def clear(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        for statistic, old in self._statistics.items():
            statistic.data.copy_(old)

    def restore(self) -> None:
        self.clear()
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = gradient

    def terms(self) -> _Terms:
        for name, buffer in self._model.named_buffers():
            old = self._buffers.get(name)
            if buffer not in self._statistics and (old is None or not _is_same(buffer, old)):
                raise RuntimeError(
                    f"a micro-batch changed the buffer {name}; only the running statistics of "
                    "batch and instance norm can be combined"
                )
        gradients = [each.grad for each in self._parameters]
        if any(each is not None and each.is_sparse for each in gradients):
            raise RuntimeError("micro_batches takes no sparse gradient")
        return [None if each is None else widened(each.detach()) for each in gradients] + [
            None if torch.equal(new, old) else new.double() - old.double()
            for new, old in self._statistics.items()
        ]

    @torch.no_grad()
    def apply(self, totals: _Terms, count: int) -> None:
        for (x, _), total in zip(self.forms, totals, strict=True):
            if total is None:
                continue
            mean = total.div_(count)
            if x in self._statistics:
                x.copy_(x + (mean if x.is_floating_point() else mean.ceil()))
            elif x.grad is not None:
                x.grad.add_(mean.to(x.dtype))
            else:  # in the layout of the parameter, as autograd gives it
                x.grad = torch.empty_like(x).copy_(mean)


def _is_same(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and not ((a != b) & ~(a.isnan() & b.isnan())).any()


def _exchange(
    sums: list[_Terms],
    forms: Sequence[_Form],
    count: int,
    group: "dist.ProcessGroup",
) -> _Terms:
    """The totals over all ranks, from this one's subtrees, which it uses up."""
    present = [any(terms[i] is not None for terms in sums) for i in range(len(forms))]
    anywhere = forms[0][0].new_tensor(present, dtype=torch.uint8)
    dist.all_reduce(anywhere, dist.ReduceOp.MAX, group)
    buckets: list[list[int]] = []
    kind, filled = None, 0
    for i in anywhere.nonzero().view(-1).tolist():
        x, dtype = forms[i]
        if kind != (x.device, dtype) or filled >= _BUCKET_ELEMENTS:
            buckets.append([])
            kind, filled = (x.device, dtype), 0
        buckets[-1].append(i)
        filled += x.numel()

    totals: _Terms = [None] * len(forms)
    for bucket in buckets:
        x, dtype = forms[bucket[0]]
        lengths = [forms[i][0].numel() for i in bucket]
        rows = x.new_full((len(sums), sum(lengths)), -0.0, dtype=dtype)  # adding -0 changes nothing
        for row, terms in zip(rows, sums, strict=True):
            for i, place in zip(bucket, row.split_with_sizes(lengths), strict=True):
                if (term := terms[i]) is not None:
                    place.view(term.shape).copy_(term)
                    terms[i] = None
        flat = sum_across(rows, count, group)
        for i, total in zip(bucket, flat.split_with_sizes(lengths), strict=True):
            totals[i] = total.view(forms[i][0].shape)
    return totals


def _meet(group: "dist.ProcessGroup", device: torch.device, count: int, seed: int = 0) -> int:
    """Checks that all ranks have this count, which is 0 at a loop's end. Gives rank 0's seed."""
    greatest = torch.tensor([seed if group.rank() == 0 else 0, count, -count], device=device)
    dist.all_reduce(greatest, dist.ReduceOp.MAX, group)
    seed, most, minus_least = greatest.tolist()
    if most and not minus_least:
        raise RuntimeError("some ranks have left a loop over micro-batches before its end")
    if most != -minus_least:
        raise ValueError("the ranks have different counts of micro-batches")
    return seed


def _group_of(model: nn.Module, group: "dist.ProcessGroup | None") -> "dist.ProcessGroup | None":
    """None if this process is alone."""
    if not (dist.is_available() and dist.is_initialized()):
        return None
    wrappers = (each for each in model.modules() if isinstance(each, DistributedDataParallel))
    group = group or next((each.process_group for each in wrappers), dist.group.WORLD)
    return group if group is not None and group.size() > 1 else None


def _bypass_wrappers(undo: ExitStack, model: nn.Module) -> None:
    """Keeps a DistributedDataParallel in or around the model from exchanging anything.

    Its `no_sync` would still broadcast buffers, and fails with a static graph.
    """
    plain: Any = DistributedDataParallel.forward
    parameters = set(model.parameters())

    def forward(wrapper: Any, /, *args: Any, **kwargs: Any) -> Any:
        if parameters.isdisjoint(wrapper.parameters()):
            return plain(wrapper, *args, **kwargs)
        if wrapper.device_ids:
            (args,), (kwargs,) = wrapper.to_kwargs(args, kwargs, wrapper.device_ids[0])
        return wrapper.module(*args, **kwargs)

    patch(undo, DistributedDataParallel, "forward", forward)


def micro_batches(
    model: nn.Module, count: int, group: "dist.ProcessGroup | None" = None
) -> Iterator[int]:
    """Yields this rank's share of `range(count)`. The loop runs forward and backward for each.

    Each micro-batch has a random stream of its own. When the loop has ended, on every rank the
    parameters' `grad` has grown by the mean of the micro-batches' gradients, summed by the tree,
    and running statistics have moved by the mean of their changes. A loop that is left early
    changes neither, and warns.

    `model` starts the same on all ranks, and may be a DistributedDataParallel. `group` is by
    default the model's, or else all processes. Without `torch.distributed`, one process does all.
    """
    if operator.index(count) < 1:
        raise ValueError(f"the count of micro-batches must be positive, not {count}")
    while _open_loops:  # one that was left early, and whose iterator is still alive
        _open_loops.pop().close()
    step, group = _Step(model), _group_of(model, group)
    share = range(count) if group is None else share_of(group.rank(), group.size(), count)
    device, seed = step.forms[0][0].device, int(torch.randint(2**62, (), device="cpu"))
    if group is not None:
        seed = _meet(group, device, count, seed)
    with ExitStack() as undo:
        _open_loops.append(undo)
        _bypass_wrappers(undo, model)
        devices = {x.device.index for x, _ in step.forms if x.is_cuda}
        generators = [torch.default_generator, *(torch.cuda.default_generators[i] for i in devices)]
        for generator in generators:
            undo.callback(generator.set_state, generator.get_state())
        undo.callback(step.restore)

        tree = Tree(_add, share.start)
        for index in share:
            step.clear()
            for generator in generators:
                generator.manual_seed(seed + index)
            try:
                yield index
            except GeneratorExit:
                warnings.warn(
                    "micro_batches was left early; its gradients are lost",
                    stacklevel=2,
                )
                raise
            if undo not in _open_loops:
                raise RuntimeError("loops over micro-batches cannot nest; use one nn.ModuleList")
            tree.push(step.terms())
    if group is None:
        step.apply(tree.take_total(), count)
    else:
        _meet(group, device, 0)
        step.apply(_exchange(tree.sums, step.forms, count, group), count)
