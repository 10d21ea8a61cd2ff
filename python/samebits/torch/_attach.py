"""Hands the extension what it uses of PyTorch."""

import ctypes

import torch

from samebits import _core
from samebits._core import dispatch

library = ctypes.CDLL(torch._C.__file__)


def _address_of(symbol: str) -> int:
    return ctypes.cast(library[symbol], ctypes.c_void_p).value or 0


def attach() -> None:
    dispatch.attach(_address_of)
    _core.attach(
        torch,
        torch.Tensor.__dlpack_c_exchange_api__,
        torch._C._dynamo.guards._empty_strided_cpu,  # type: ignore[attr-defined]
        _address_of("torch_parallel_for"),
        _address_of("torch_get_num_threads"),
    )
