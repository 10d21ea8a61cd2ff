"""Notices the operators, kernels and modules that arrive after `enable()`."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import torch

from samebits.torch._errors import using_private_names
from samebits.torch._patches import patch


def _follow(undo: ExitStack, owner: object, name: str, action: Callable[..., None]) -> None:
    """After each call of that function, `action` gets the result and then the arguments."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def followed(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        action(result, *args, **kwargs)
        return result

    patch(undo, owner, name, followed)


def watch_operators(
    undo: ExitStack, cover: Callable[[str, bool], None], cover_all: Callable[[], None]
) -> None:
    """`cover` gets a name and whether it has a new kernel. `cover_all` follows native code."""

    def looked_up(found: tuple[object, list[str] | None], name: str, _module: str) -> None:
        for variant in found[1] or ():
            cover(f"{name}.{variant}" if variant else name, False)

    def registered(
        _: None, library: Any, op_name: Any, fn: object, dispatch_key: str = "", **_more: object
    ) -> None:
        if (dispatch_key or library.dispatch_key) != "Meta":
            name = op_name if isinstance(op_name, str) else op_name.name()
            cover(f"{library.ns}::{name.rpartition('::')[2]}", True)

    def imported(_module: ModuleType, loader: ExtensionFileLoader, _spec: ModuleSpec) -> None:
        if hasattr(ctypes.CDLL(loader.path), "torch_get_num_threads"):  # it links to PyTorch
            cover_all()

    _follow(undo, torch._ops, "_get_packet", looked_up)
    _follow(undo, torch.library.Library, "impl", registered)
    _follow(undo, type(torch.ops), "load_library", lambda *_args, **_kwargs: cover_all())
    _follow(undo, ExtensionFileLoader, "create_module", imported)


def _is_within(name: str, package: str) -> bool:
    return f"{name}.".startswith(f"{package}.")


class _Finder:
    def __init__(self, package: str, action: Callable[[Any], None]) -> None:
        self._package = package
        self._action = action

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if _is_within(name, self._package) else None
        if spec is not None and spec.loader is not None:
            _follow(ExitStack(), spec.loader, "exec_module", self._after)
        return spec

    @using_private_names()
    def _after(self, _: None, module: ModuleType) -> None:
        if self in sys.meta_path:
            self._action(module)


def when_imported(undo: ExitStack, package: str, action: Callable[[Any], None]) -> None:
    """Calls `action` on a module of PyTorch's and those within it, now or once they are imported.

    Importing them here could take seconds.
    """
    *folders, last = package.split(".")
    if PathFinder.find_spec(last, [os.path.join(torch.__path__[0], *folders[1:])]) is None:
        raise ImportError(f"no module named {package}")
    for name, module in list(sys.modules.items()):
        if _is_within(name, package):
            action(module)
    finder = _Finder(package, action)
    sys.meta_path.insert(0, finder)
    undo.callback(sys.meta_path.remove, finder)
