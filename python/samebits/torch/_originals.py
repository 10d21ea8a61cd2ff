"""Puts kernels in front of PyTorch's, and calls those behind them."""

import functools
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import torch

from samebits._core import dispatch
from samebits.torch._operators import dispatcher, handle_of
from samebits.torch._registry import Adapter

_NO_KEYS = torch.DispatchKeySet(torch.DispatchKey.Undefined)


def register(undo: ExitStack, kernels: Iterable[tuple[str, str, Adapter, bool]]) -> None:
    """Each is an operator's name, a dispatch key, a kernel, and whether that takes the keys first.

    Unlike with a `torch.library.Library`, others may still register at the same keys.
    """

    @functools.cache
    def library_of(namespace: str) -> Any:
        library = dispatcher._dispatch_library("IMPL", namespace, "", __file__, 0)
        undo.callback(library.reset)
        return library

    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of each replaced kernel
        for name, key, kernel, takes_keys in kernels:
            library_of(name.partition("::")[0]).impl(name, key, kernel, takes_keys)


def redispatched(name: str, keys: Any) -> Adapter:
    """Calls the operator's kernel for the highest of `keys`."""
    return dispatch.with_numbers(functools.partial(handle_of(name).redispatch_boxed, keys))


def composite_kernel(name: str) -> Adapter:
    """It serves calls without a key, and runs without the GIL."""
    return redispatched(name, _NO_KEYS)


def device_kernel(name: str, device: str) -> Adapter:
    """The present one. It keeps the GIL, so its threads must not call an operator of ours."""
    kernel = dispatcher._dispatch_get_computed_kernel_for_dispatch_key(name, device)
    keys = torch.DispatchKeySet(getattr(torch.DispatchKey, device))
    return dispatch.with_numbers(functools.partial(kernel.call_boxed, keys))


def on_one_thread(kernel: Adapter, /, *args: Any, **kwargs: Any) -> Any:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return kernel(*args, **kwargs)
    finally:
        torch.set_num_threads(threads)
