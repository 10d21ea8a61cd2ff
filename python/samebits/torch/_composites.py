"""Replaces, above autograd, operators that PyTorch builds from others in more than one way."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad

from samebits.torch._registry import Adapter

_A = TypeVar("_A", bound=Adapter)
_PROXY = torch._C._TorchDispatchModeKey.PROXY

composites: dict[str, Adapter] = {}


def composite(*overloads: str) -> Callable[[_A], _A]:
    """As `ours`, for an adapter that autograd sees through. NotImplemented calls PyTorch's."""

    def register(adapter: _A) -> _A:
        composites.update(dict.fromkeys(overloads, adapter))
        return adapter

    return register


def can_fuse(*tensors: Tensor | None) -> bool:
    """Whether a kernel may read their memory, with no transform that needs to see its steps."""
    if (
        torch._C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or torch._C._get_dispatch_mode(_PROXY) is not None
    ):
        return False
    return not any(
        x is not None and (torch._C._dispatch_isTensorSubclassLike(x) or x.is_neg())
        for x in tensors
    )


def is_recorded(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(x is not None and x.requires_grad for x in tensors)


def gradients_of(
    formula: Adapter,
    inputs: Sequence[Tensor | None],
    needs: Sequence[bool],
    grads: Sequence[Tensor],
) -> list[Tensor | None]:
    """A backward pass through other operators, which can be differentiated in its turn."""
    with torch.enable_grad():
        # Through a view, each input gets only its own share, also if it comes twice.
        own = [None if x is None else x.view_as(x) for x in inputs]
        results = formula(*own)
    wanted = [x for x, is_needed in zip(own, needs, strict=True) if is_needed and x is not None]
    found = iter(
        torch.autograd.grad(
            results, wanted, grads, create_graph=torch.is_grad_enabled(), allow_unused=True
        )
    )
    return [next(found) if is_needed else None for is_needed in needs]
