"""Hands the extension what it uses of PyTorch."""

import ctypes

import torch

from samebits import _core


def attach() -> None:
    if torch.__version__ < "2.10":
        raise ImportError(f"samebits.torch needs PyTorch 2.10 or later, not {torch.__version__}")
    library = ctypes.CDLL(torch._C.__file__)

    def address(name: str) -> int:
        return ctypes.cast(library[name], ctypes.c_void_p).value or 0

    _core.attach(
        torch,
        torch.Tensor.__dlpack_c_exchange_api__,
        torch._C._dynamo.guards._empty_strided_cpu,  # type: ignore[attr-defined]
        address("torch_parallel_for"),
        address("torch_get_num_threads"),
    )
