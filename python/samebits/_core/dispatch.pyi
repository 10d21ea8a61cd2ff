from collections.abc import Callable
from typing import Any, TypeAlias

_Kernel: TypeAlias = Callable[..., Any]

def attach(address_of: Callable[[str], int], /) -> None: ...
def with_numbers(function: _Kernel, /) -> _Kernel:
    """While `function` runs, PyTorch's boxed calls take a number for a tensor."""

def kernel(
    adapter: _Kernel,
    hidden_keys: int,
    original: _Kernel,
    fallback: Callable[[Exception], _Kernel],
    unsupported: type[Exception],
    /,
) -> _Kernel:
    """Calls `adapter`, then `original` for NotImplemented, or `fallback(e)` for `unsupported`.

    The adapter's own calls skip `__torch_function__`, and the dispatch keys in `hidden_keys`.
    """
