"""Turns our kernels on and off."""

import warnings
from collections.abc import Collection
from contextlib import AbstractContextManager, ExitStack

import torch

from samebits.torch import _ops  # noqa: F401 (it fills the registry)
from samebits.torch._attach import attach
from samebits.torch._kernels import install

attach()
_undo: ExitStack | None = None


def enable(*, allow: Collection[str] = ()) -> AbstractContextManager[object]:
    """Runs PyTorch's operators on our kernels from now on, or until the end of a `with` block."""
    global _undo
    disable()
    with ExitStack() as undo, warnings.catch_warnings(action="ignore"):
        undo.callback(install(allow)._destroy)
        undo.callback(torch._C._set_mkldnn_enabled, torch._C._get_mkldnn_enabled())
        torch._C._set_mkldnn_enabled(False)
        undo.callback(
            torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled()
        )
        torch.backends.mha.set_fastpath_enabled(False)
        _undo = undo.pop_all()
    block = ExitStack()
    block.callback(disable)
    return block


def disable() -> None:
    global _undo
    if _undo is not None:
        _undo.close()
        _undo = None


def is_enabled() -> bool:
    return _undo is not None
