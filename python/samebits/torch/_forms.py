"""Derives the `out=` and in-place forms of an operator from its adapter."""

import functools
import inspect
import warnings
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from samebits._core import elements
from samebits.torch._registry import Adapter, adapters, family_of


def schema_of(overload: str) -> torch.FunctionSchema:
    name, _, variant = overload.partition(".")
    return torch._C._get_schema(f"aten::{name}", variant)


def _inputs(overload: str) -> tuple[str, ...]:
    """What the forms of one operator have in common."""
    types = (str(each.type) for each in schema_of(overload).arguments if not each.is_out)
    return (family_of(overload), *types)


def _check_storable(result: Tensor, out: Tensor) -> None:
    if result.dtype != out.dtype and not torch.can_cast(result.dtype, out.dtype):
        raise RuntimeError(
            f"result type {result.dtype} can't be cast to the desired output type {out.dtype}"
        )
    if result.device != out.device and result.dim():
        raise RuntimeError(f"Expected out on device {result.device}, but got {out.device}")


def resized(out: Tensor, shape: torch.Size) -> Tensor:
    if out.numel():
        warnings.warn(
            f"An output with one or more elements was resized since it had shape "
            f"{list(out.shape)}, which does not match the required output shape {list(shape)}",
            stacklevel=5,
        )
    return out.resize_(shape)


def _store_resized(result: Tensor, out: Tensor) -> Tensor:
    if result is out:
        return out
    _check_storable(result, out)
    if out.shape != result.shape:
        resized(out, result.shape)
        if not result.is_contiguous():
            out.as_strided_(result.shape, torch.empty_like(result).stride())
    return out.copy_(result)


def _store_in_place(result: Tensor, x: Tensor) -> Any:
    if result is NotImplemented:
        return result
    if result.shape != x.shape:
        raise RuntimeError(
            f"output with shape {list(x.shape)} doesn't match the broadcast shape "
            f"{list(result.shape)}"
        )
    _check_storable(result, x)
    return x.copy_(result)


def _takes_out(adapter: Adapter) -> bool:
    """A function of the extension has its signature only as text."""
    if type(adapter) is type(elements.add):
        return ", out: " in (adapter.__doc__ or "")
    return "out" in inspect.signature(adapter).parameters


def _in_place(adapter: Adapter, schema: torch.FunctionSchema) -> Adapter:
    takes_out = _takes_out(adapter)

    def form(x: Tensor, *args: Any, **kwargs: Any) -> Any:
        result = adapter(x, *args, out=x, **kwargs) if takes_out else adapter(x, *args, **kwargs)
        return x if result is x else _store_in_place(result, x)

    def of_two(x: Tensor, other: Any, **kwargs: Any) -> Any:
        """The commonest form, without the cost of packing arguments."""
        result = adapter(x, other, out=x, **kwargs) if kwargs else adapter(x, other, out=x)
        return x if result is x else _store_in_place(result, x)

    required = [not each.has_default_value() for each in schema.arguments if not each.kwarg_only]
    return of_two if takes_out and required == [True, True] else form


def _into(adapter: Adapter, names: list[str]) -> Adapter:
    takes_out = _takes_out(adapter)

    def form(*args: Any, **kwargs: Any) -> Any:
        outs = tuple(kwargs.pop(name) for name in names)
        if takes_out:
            kwargs["out"] = outs if len(outs) > 1 else outs[0]
        result = adapter(*args, **kwargs)
        if result is NotImplemented:
            return result
        if len(outs) == 1:
            return _store_resized(result, outs[0])
        return tuple(
            out if each is None else _store_resized(each, out)
            for each, out in zip(result, outs, strict=True)
        )

    return form


def _form(overload: str, adapter: Adapter) -> Adapter | None:
    if outs := [each.name for each in schema_of(overload).arguments if each.is_out]:
        return _into(adapter, outs)
    return _in_place(adapter, schema_of(overload)) if _is_in_place(overload) else None


def _is_in_place(overload: str) -> bool:
    return overload.partition(".")[0] != family_of(overload)


@functools.cache
def all_forms(overloads: Iterable[str]) -> dict[str, Adapter]:
    """The kernels of those of PyTorch's `overloads` that are ours, and of other namespaces."""
    forms = {name: adapters[name] for name in overloads if name in adapters}
    by_inputs = {_inputs(name): adapters[name] for name in forms if not _is_in_place(name)}
    families = {inputs[0] for inputs in by_inputs}
    for name in overloads:
        if name not in forms and family_of(name) in families:
            adapter = by_inputs.get(_inputs(name))
            if form := adapter and _form(name, adapter):
                forms[name] = form
    return forms | {name: adapter for name, adapter in adapters.items() if "::" in name}
