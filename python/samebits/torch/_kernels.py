"""Puts our kernels, and refusals, in the place of PyTorch's."""

from collections.abc import Collection
from typing import Any, NoReturn

import torch
from torch import Tensor

from samebits import _core
from samebits.torch._composites import install_composites
from samebits.torch._errors import refusal
from samebits.torch._forms import all_forms, schema_of
from samebits.torch._registry import Adapter, exact_families, family_of


def _original(overload: str, key: str) -> Adapter:
    """PyTorch's own kernel, which takes no number in the place of a tensor."""
    kernel: Any = torch.library.get_kernel(f"aten::{overload}", key)
    keys = torch.DispatchKeySet(getattr(torch.DispatchKey, key))
    arguments = schema_of(overload).arguments
    places = [i for i, each in enumerate(arguments) if isinstance(each.type, torch.TensorType)]

    def call(*args: Any, **kwargs: Any) -> Any:
        given = list(args)
        for i in places:
            if i < len(args) and not isinstance(args[i], Tensor | None):
                other = next((args[j] for j in places if j != i and j < len(args)), args[i])
                given[i] = _as_tensor(args[i], torch.result_type(other, args[i]))
        return kernel.call_boxed(keys, *given, **kwargs)

    return call


def _as_tensor(number: complex, dtype: torch.dtype) -> Tensor:
    if isinstance(number, int) and number.bit_length() < 64:  # it wraps, where it does not fit
        return torch.scalar_tensor(number, dtype=torch.int64, device="cpu").to(dtype)
    return torch.scalar_tensor(number, dtype=dtype, device="cpu")


def _ours(overload: str, form: Adapter, key: str, is_allowed: bool) -> Adapter:
    original = _original(overload, key)

    def kernel(*args: Any, **kwargs: Any) -> Any:
        try:
            result = form(*args, **kwargs)
        except _core.Unsupported as cause:
            if not is_allowed:
                raise refusal(f"aten::{family_of(overload)}", str(cause)) from None
            result = NotImplemented
        return original(*args, **kwargs) if result is NotImplemented else result

    return kernel


def _refused(overload: str) -> Adapter:
    def kernel(*_args: object, **_kwargs: object) -> NoReturn:
        raise refusal(f"aten::{family_of(overload)}")

    return kernel


def install(allow: Collection[str]) -> torch.library.Library:
    names = torch._C._dispatch_get_all_op_names()
    overloads = tuple(name[6:] for name in names if name.startswith("aten::"))
    forms = all_forms(overloads)
    library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
    for overload in overloads:
        is_allowed = f"aten::{family_of(overload)}" in allow
        if overload in forms:
            kernel = _ours(overload, forms[overload], "CPU", is_allowed)
        elif is_allowed or family_of(overload) in exact_families:
            continue
        elif torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{overload}", "CPU"):
            kernel = _refused(overload)
        else:
            continue
        library.impl(overload, kernel, "CPU")  # type: ignore[no-untyped-call]
    install_composites(library, "CPU")
    return library
