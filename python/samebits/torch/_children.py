"""What the processes that `fork` and `multiprocessing` start need from their parent."""

import functools
import importlib
import multiprocessing.spawn
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch

from samebits.torch._attach import library
from samebits.torch._patches import patch


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., object], *args: object) -> None:
        self.reduced = function, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reduced


def run_first_in_spawned(undo: ExitStack, function: Callable[..., object], *args: object) -> None:
    """Has children of `spawn` and `forkserver` make a call before they import the main module."""
    plain = multiprocessing.spawn.get_preparation_data

    def with_call(name: str) -> dict[str, Any]:
        data = plain(name)
        # The child sets its path only after unpickling, which is too late to find this package.
        set_path = _Call(setattr, _Call(importlib.import_module, "sys"), "path", data["sys_path"])
        return {**data, "samebits": (set_path, _Call(function, *args))}

    patch(undo, multiprocessing.spawn, "get_preparation_data", with_call)


@functools.cache
def make_threads_survive_fork() -> None:
    """With GNU's OpenMP, a child waits forever for the threads of its parent's pool.

    Our kernels use that pool for work that PyTorch would do on one thread, so this could stop a
    program that runs without us.
    """
    if hasattr(library, "__kmpc_fork_call") or not hasattr(library, "GOMP_parallel"):
        return
    if hasattr(library, "omp_pause_resource_all"):  # it ends the threads until they are next needed
        os.register_at_fork(before=functools.partial(library.omp_pause_resource_all, 1))
    else:
        os.register_at_fork(after_in_child=functools.partial(torch.set_num_threads, 1))
