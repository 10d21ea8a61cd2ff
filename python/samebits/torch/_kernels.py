"""Puts our kernels, and refusals, in the place of PyTorch's."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn, TypeAlias

import torch

from samebits import _core
from samebits._core import dispatch
from samebits.torch._compilers import bypass_compilers
from samebits.torch._composites import composites
from samebits.torch._errors import SPARSE, refusal
from samebits.torch._forms import all_forms
from samebits.torch._loading import watch_operators
from samebits.torch._operators import (
    ANY_COMPOSITE,
    COMPILER,
    COMPOSITE,
    IMPLICIT,
    OTHER_BACK_ENDS,
    SPARSE_BACK_ENDS,
    Operator,
    Status,
    all_operators,
    devices,
    dispatcher,
    is_among,
    operator_named,
    status_of,
)
from samebits.torch._originals import composite_kernel, device_kernel, on_one_thread, register
from samebits.torch._refusals import below, refuse, refuse_at_autograd, refuse_back_ends
from samebits.torch._registry import Adapter, family_of

Observer: TypeAlias = Callable[[str, Adapter], Adapter]
# A dispatch key, its kernel, and whether that takes the call's keys first.
_Kernels: TypeAlias = Iterator[tuple[str, Adapter, bool]]

_ALLOCATIONS = ("aten::empty", "aten::empty_strided")
_ABOVE_DEVICES = ANY_COMPOSITE | {"", "BackendSelect", "ADInplaceOrView"}
# Autocast has had its say on an operator, and must not narrow the steps of its formula.
_AUTOCAST = (
    dispatcher.DispatchKeySet(torch.DispatchKey.AutocastCPU)
    .add(torch.DispatchKey.AutocastCUDA)
    .raw_repr()
)


def _refuse_arguments(name: str, cause: Exception) -> NoReturn:
    raise refusal(family_of(name), str(cause))


def _without_cuda(*_args: object, **_kwargs: object) -> NoReturn:
    raise _core.Unsupported("CUDA tensors, since it was built without them")


def _writes_values(name: str) -> bool:
    namespace, _, rest = name.partition("::")
    base, _, variant = rest.partition(".")
    overload = getattr(getattr(getattr(torch.ops, namespace), base), variant or "default")
    is_view = overload.is_view or torch.Tag.inplace_view in overload.tags
    return not is_view and family_of(name) not in _ALLOCATIONS


def _overridden_above_devices() -> set[str]:
    """The operators of `aten` that Python code has given a kernel which could go around ours."""
    registered = (each.split("/") for each in torch.library._impls if each.startswith("aten/"))
    return {
        f"aten::{overload}"
        for _, overload, key in registered
        if key in _ABOVE_DEVICES or key.startswith("Autograd")
    }


def _is_overridden(operator: Operator, device: str) -> bool:
    return family_of(operator.name) not in _ALLOCATIONS and (
        f"aten/{operator.overload}/{device}" in torch.library._impls
        or f"\n{device} (inactive)" in dispatcher._dispatch_dump(operator.name)
    )


class _Installation:
    def __init__(self, undo: ExitStack, allowed: frozenset[str], observe: Observer | None) -> None:
        self._undo = undo
        self._allowed = allowed
        self._observe = observe
        self._devices = devices()
        self._kernels: dict[tuple[str, str], Adapter] = {}
        self._forms: dict[str, Adapter] = {}
        self._covered: set[str] = set()

    def cover_all(self) -> None:
        operators = all_operators()
        self._forms = all_forms(tuple(each.overload for each in operators if each.is_aten))
        register(self._undo, self._covers(operators))

    def cover(self, name: str, is_changed: bool) -> None:
        if (is_changed or name not in self._covered) and dispatcher._dispatch_has_kernel(name):
            register(self._undo, self._covers([operator_named(name)]))

    def _covers(self, operators: list[Operator]) -> Iterator[tuple[str, str, Adapter, bool]]:
        """They go over whatever is there. Done again, that puts the same kernels back on top."""
        self._covered.update(operator.name for operator in operators)
        overridden = _overridden_above_devices()
        for operator in operators:
            name = operator.name
            for key, kernel, takes_keys in self._kernels_of(operator, name in overridden):
                if key in self._devices:  # a second one would take the first for PyTorch's
                    kernel = self._kernels.setdefault((name, key), kernel)
                yield name, key, kernel, takes_keys

    def _kernels_of(self, operator: Operator, is_overridden: bool) -> _Kernels:
        name, status = operator.name, status_of(operator, self._forms)
        if status is Status.OURS:
            yield from self._ours(operator)
        allows_sparse = SPARSE in self._allowed
        if is_among(name, self._allowed) or (allows_sparse and operator.is_for_sparse):
            if status in (Status.REFUSED, Status.EXACT):
                yield from self._observed(operator)
            return
        if status is Status.REFUSED or is_overridden:
            is_foreign = is_overridden or not operator.is_aten
            if is_foreign or IMPLICIT in operator.keys:
                for device in self._devices:
                    yield f"Autograd{device}", partial(refuse_at_autograd, name, device), True
            if is_foreign or "BackendSelect" not in operator.keys:
                yield "BackendSelect", partial(refuse_back_ends, name), True
                return
            for device in self._devices:  # a factory finds its device at BackendSelect
                yield device, partial(refuse, name, device), False
        elif status is not Status.OURS and operator.is_aten:
            yield from self._listed(operator, status)
        for key in OTHER_BACK_ENDS.intersection(operator.keys):
            if not (allows_sparse and key in SPARSE_BACK_ENDS):
                yield key, partial(refuse, name, key), False

    def _listed(self, operator: Operator, status: Status) -> _Kernels:
        for device in self._devices:
            if device not in operator.keys:
                continue
            if status is Status.COMPOSED and operator.has(COMPOSITE):
                yield device, composite_kernel(operator.name), False
            elif status is Status.COMPOSED or _is_overridden(operator, device):
                yield device, partial(refuse, operator.name, device), False
        if status is Status.EXACT:
            yield from self._observed(operator)

    def _ours(self, operator: Operator) -> _Kernels:
        name, overload = operator.name, operator.overload
        for device in self._devices:
            has_side = device == "CPU" or _core.has_cuda
            if overload in composites:
                adapter = composites[overload] if has_side else _without_cuda
                kernel = self._kernel(name, adapter, 0, composite_kernel(name))
                for key in _keys_of_composite(operator, device):
                    yield key, kernel, False
            if overload in self._forms:
                is_own = device in operator.keys
                original = device_kernel(name, device) if is_own else composite_kernel(name)
                adapter = self._forms[overload] if has_side else _without_cuda
                holds_threads = is_own and device == "CPU"
                kernel = self._kernel(name, adapter, _AUTOCAST, original, holds_threads)
                yield device, kernel, False

    def _kernel(
        self,
        name: str,
        adapter: Adapter,
        hidden: int,
        original: Adapter,
        holds_threads: bool = False,
    ) -> Adapter:
        fallback: Callable[[Exception], Adapter] = partial(_refuse_arguments, name)
        if is_among(name, self._allowed):
            usual = partial(on_one_thread, original) if holds_threads else original
            fallback = lambda _: usual  # noqa: E731
        kernel = dispatch.kernel(adapter, hidden, original, fallback, _core.Unsupported)
        return self._observe(name, kernel) if self._observe else kernel

    def _observed(self, operator: Operator) -> _Kernels:
        """Shows the observer a kernel that stays in its place."""
        name, observe = operator.name, self._observe
        if observe is None or "BackendSelect" in operator.keys:
            return

        def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
            back_end, call = below(name, keys)
            return (observe(name, call) if back_end in self._devices else call)(*args, **kwargs)

        if not operator.is_aten or _writes_values(name):
            yield "BackendSelect", kernel, True


def _keys_of_composite(operator: Operator, device: str) -> Iterator[str]:
    yield f"Autograd{device}"
    if IMPLICIT not in operator.keys:
        return
    yield device
    if device == "CPU":  # vmap, which would call PyTorch's own, has its keys for all devices
        yield "FuncTorchBatched"
        if dispatcher._dispatch_has_kernel_for_dispatch_key(operator.name, "FuncTorchVmapMode"):
            yield "FuncTorchVmapMode"


def install(undo: ExitStack, allowed: frozenset[str], observe: Observer | None = None) -> None:
    """Makes every operator ours, listed, allowed or refused, until `undo` closes.

    `observe(name, kernel)` returns what to call in place of each kernel that writes values.
    """
    installation = _Installation(undo, allowed, observe)
    installation.cover_all()
    watch_operators(undo, installation.cover, installation.cover_all)
    if COMPILER not in allowed:
        bypass_compilers(undo)
