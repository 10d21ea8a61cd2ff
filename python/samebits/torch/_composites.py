"""Replaces, above autograd, operators that PyTorch builds from others in more than one way."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad

from samebits._core import Unsupported
from samebits.torch._errors import refusal
from samebits.torch._registry import Adapter, family_of

_A = TypeVar("_A", bound=Adapter)
_PROXY = torch._C._TorchDispatchModeKey.PROXY
_VMAP = "FuncTorchVmapMode"

composites: dict[str, Adapter] = {}


def composite(*overloads: str) -> Callable[[_A], _A]:
    """As `ours`, for an adapter that autograd sees through. NotImplemented calls PyTorch's."""

    def register(adapter: _A) -> _A:
        composites.update(dict.fromkeys(overloads, adapter))
        return adapter

    return register


def _kernel(overload: str, adapter: Adapter) -> Adapter:
    original: Any = torch.library.get_kernel(f"aten::{overload}", "Meta")
    keys = torch.DispatchKeySet(torch.DispatchKey.CPU)  # a composite ignores them

    def kernel(*args: Any, **kwargs: Any) -> Any:
        try:
            result = adapter(*args, **kwargs)
        except Unsupported as cause:
            raise refusal(f"aten::{family_of(overload)}", str(cause)) from None
        return original.call_boxed(keys, *args, **kwargs) if result is NotImplemented else result

    return kernel


def install_composites(library: Any, device: str) -> None:
    """`device` is a dispatch key, such as "CPU"."""
    for overload, adapter in composites.items():
        kernel = _kernel(overload, adapter)
        keys = [device, f"Autograd{device}"]
        if device == "CPU":  # vmap, which would call PyTorch's own, has its keys for all devices
            keys.append("FuncTorchBatched")
            if torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{overload}", _VMAP):
                keys.append(_VMAP)
        for key in keys:
            library.impl(overload, kernel, key)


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
