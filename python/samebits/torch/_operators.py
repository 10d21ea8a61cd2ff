"""Finds the dispatcher's operators, and says what becomes of each."""

import collections
import enum
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import torch

from samebits.torch._composites import composites
from samebits.torch._errors import SPARSE
from samebits.torch._registry import composed_families, exact_families, family_of

dispatcher: Any = torch._C

COMPILER = "torch.compile"  # what `allow` calls the code that PyTorch generates
IMPLICIT = "CompositeImplicitAutograd"
COMPOSITE = frozenset([IMPLICIT, "CompositeExplicitAutograd"])
ANY_COMPOSITE = COMPOSITE | {"CompositeExplicitAutogradNonFunctional"}

_DEVICES = "CPU CUDA HIP XLA MPS IPU XPU HPU VE Lazy MTIA MAIA PrivateUse1 PrivateUse2 PrivateUse3"
_BACK_ENDS = (
    layout + device
    for layout in ("", "Sparse", "SparseCsr", "Quantized", "NestedTensor", "Mkldnn")
    for device in [*_DEVICES.split(), "Vulkan", "Metal"]
)
OTHER_BACK_ENDS = frozenset(filter(dispatcher._parse_dispatch_key, _BACK_ENDS)) - {"CPU", "CUDA"}
SPARSE_BACK_ENDS = frozenset(["SparseCPU", "SparseCUDA", "SparseCsrCPU", "SparseCsrCUDA"])
_KEYS = ("CPU", "CUDA", "Autograd", "BackendSelect", *ANY_COMPOSITE, *OTHER_BACK_ENDS)


class Status(enum.Enum):
    OURS = "ours"
    EXACT = "exact"
    COMPOSED = "composed"
    REFUSED = "refused"


class Operator(NamedTuple):
    name: str  # such as "aten::add.Tensor"
    keys: Collection[str]  # those of its kernels

    @property
    def overload(self) -> str:
        """Its name in the registry."""
        return self.name.removeprefix("aten::")

    @property
    def is_aten(self) -> bool:
        return self.name.startswith("aten::")

    @property
    def is_for_sparse(self) -> bool:
        """Whether it is of no use without sparse tensors."""
        return self.is_aten and (
            any(word in self.name for word in ("sparse", "coalesce"))
            or (self.has(SPARSE_BACK_ENDS) and not self.has(ANY_COMPOSITE | {"CPU", "CUDA"}))
        )

    def has(self, keys: frozenset[str]) -> bool:
        return not keys.isdisjoint(self.keys)


def devices() -> tuple[str, ...]:
    return ("CPU", "CUDA") if dispatcher._has_cuda else ("CPU",)


def handle_of(name: str) -> Any:
    base, _, variant = name.partition(".")
    return dispatcher._dispatch_find_schema_or_throw(base, variant)


def all_operators() -> list[Operator]:
    keys = collections.defaultdict(list)
    for key in _KEYS:
        for name in dispatcher._dispatch_get_registrations_for_dispatch_key(key):
            keys[name].append(key)
    return [Operator(name, keys[name]) for name in dispatcher._dispatch_get_all_op_names()]


def operator_named(name: str) -> Operator:
    has_kernel = dispatcher._dispatch_has_kernel_for_dispatch_key
    return Operator(name, [key for key in _KEYS if has_kernel(name, key)])


def _is_generated(operator: Operator) -> bool:
    """PyTorch generates the `out=` or functional forms that an operator lacks, as calls of it."""
    base, _, variant = operator.name.partition(".")
    found = dispatcher._get_operation_overload(base, variant) if operator.is_aten else None
    return found is not None and torch.Tag.generated in found[2]


def status_of(operator: Operator, forms: Collection[str]) -> Status:
    """`forms` are the overloads that adapters serve."""
    overload = operator.overload
    family = family_of(overload)
    namespace = operator.name.partition("::")[0] + "::*"
    is_composed = family in composed_families or namespace in composed_families
    # Autograd has no formula for such an overload, and must see the operators that it calls.
    is_seen_through = IMPLICIT in operator.keys and "Autograd" not in operator.keys
    if overload in composites or (overload in forms and not is_seen_through):
        return Status.OURS
    if family in exact_families or namespace in exact_families:
        return Status.EXACT
    is_composite = operator.has(COMPOSITE if "CPU" in operator.keys else ANY_COMPOSITE)
    if is_composite and (is_composed or _is_generated(operator)):
        return Status.COMPOSED
    return Status.REFUSED


def _spellings(name: str) -> tuple[str, str]:
    return family_of(name), name if "." in name else f"{name}.default"


def is_among(name: str, allowed: frozenset[str]) -> bool:
    return bool(allowed) and not allowed.isdisjoint(_spellings(name))


def full_names(allow: Iterable[str]) -> frozenset[str]:
    """Each name as a family or overload with its namespace, which is `aten` unless only others fit.

    A namespace without operators may be loaded later, so its names cannot be checked.
    """
    given = {name if "." in name else family_of(name) for name in allow}
    found = given & {COMPILER, SPARSE}
    names = dispatcher._dispatch_get_all_op_names() if given - found else []
    known = {spelling for name in names for spelling in _spellings(name)}
    namespaces = {name.partition("::")[0] for name in names}
    for name in given - found:
        namespace, colons, _ = name.partition("::")
        fits = known & {name, f"aten::{name}"} or known & {f"{n}::{name}" for n in namespaces}
        if not fits and (not colons or namespace in namespaces):
            raise ValueError(f"allow names {name!r}, but PyTorch has no such operator")
        found |= fits or {name}
    return frozenset(found)
