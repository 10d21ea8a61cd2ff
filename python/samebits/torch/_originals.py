"""Calls the kernels of PyTorch's that ours stand in front of."""

import ctypes
import functools
from typing import Any

import torch

from samebits._core import dispatch
from samebits.torch._operators import dispatcher, handle_of
from samebits.torch._registry import Adapter

_NO_KEYS = torch.DispatchKeySet(torch.DispatchKey.Undefined)


def _address(member: str) -> int:
    symbol = f"_ZN5torch3jit29ToIValueAllowNumbersAsTensors{member}"
    return ctypes.cast(ctypes.CDLL(torch._C.__file__)[symbol], ctypes.c_void_p).value or 0


dispatch.attach(_address("C1Eb"), _address("D1Ev"))


def composite_kernel(name: str) -> Adapter:
    """It serves calls without a key, and runs without the GIL."""
    return dispatch.with_numbers(functools.partial(handle_of(name).redispatch_boxed, _NO_KEYS))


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
