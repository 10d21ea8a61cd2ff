"""Records the results of operators in a trace."""

import multiprocessing
import multiprocessing.util
import os
import sys
import threading
import weakref
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor

from samebits._core import traces
from samebits.torch._operators import devices
from samebits.torch._originals import device_kernel, register
from samebits.torch._registry import Adapter
from samebits.torch._tensors import REALS

# The others are recorded as their bytes.
_RECORDED_TYPES = (*REALS, torch.bool, torch.uint8, torch.int32, torch.int64)


def diff_traces(a: str | os.PathLike[str], b: str | os.PathLike[str]) -> str | None:
    """What `samebits diff` says of two traces, or None if they are the same."""
    return traces.diff(os.fspath(a), os.fspath(b))


def _tensors_in(value: object) -> Iterator[Tensor]:
    """Those that have elements of their own, unlike sparse, fake and batched ones."""
    if isinstance(value, Tensor):
        if not (torch._C._dispatch_isTensorSubclassLike(value) or value.is_nested):
            yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _tensors_in(each)


class _Thread(threading.local):
    is_in_operator = False


_thread = _Thread()
_forked_from: object = None


def _is_in_background() -> bool:
    """Whether this thread is neither Python's nor autograd's, like those of `torch.distributed`."""
    is_foreign = isinstance(threading.current_thread(), threading._DummyThread)
    return is_foreign and torch._C._current_graph_task_id() == -1


def _suffix() -> str:
    """Tells this process from the others of its program, in the same way on every run."""
    process: Any = multiprocessing.current_process()
    suffix = f".rank{os.environ['RANK']}" if "RANK" in os.environ else ""
    if process._identity:
        suffix += ".process" + "-".join(map(str, process._identity))
    elif getattr(process, "_inheriting", False):  # a new child imports the main module
        return f"{suffix}.process{process.name.rpartition('-')[2].replace(':', '-')}"
    return suffix + (f".pid{os.getpid()}" if process is _forked_from else "")


def _failure() -> BaseException | None:
    """The exception that is passing, or that has ended the program."""
    error = sys.exception() or (None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))
    return None if isinstance(error, SystemExit) else error


class Tracer:
    """A record's step counts the operators before it. A child makes its file at its first."""

    def __init__(self, path: str, *, is_inherited: bool = False) -> None:
        self.path = path
        self._facts: dict[str, str] = {}
        self._earlier_failure = _failure()
        self._reset(is_inherited)
        _tracers.add(self)
        # Children of `multiprocessing` run no exit handler, and start by dropping finalizers.
        multiprocessing.util.register_after_fork(self, Tracer._close_at_exit)

    def _reset(self, is_inherited: bool) -> None:
        self._is_inherited = is_inherited
        self._lock = threading.RLock()
        self._file: traces.Trace | None = None
        self._step = 0

    def _close_at_exit(self) -> None:
        multiprocessing.util.Finalize(None, self._close, exitpriority=-1)

    def _open(self) -> traces.Trace:
        if self._file is None:
            self._file = traces.Trace(self.path + _suffix(), self._facts, self._step or None)
        return self._file

    def _close(self) -> None:
        with self._lock:
            file, self._file = self._file, None
            if file is None:
                return
            if _failure() in (None, self._earlier_failure):
                file.close()
            else:
                file.leave_unfinished()

    def start(self, undo: ExitStack, allow: Collection[str]) -> None:
        """After a pause, it continues the file."""
        self._facts = {"pytorch": str(torch.__version__), "allow": " ".join(sorted(allow))}
        if not self._is_inherited:
            self._open()
        if multiprocessing.parent_process():
            self._close_at_exit()
        undo.callback(self._close)
        _clear_new_tensors(undo)

    def _record(self, name: str, results: list[Tensor]) -> None:
        with self._lock:
            for place, result in enumerate(results):
                shape = list(result.shape)
                flat = result.detach().resolve_conj().resolve_neg().contiguous().view(-1).cpu()
                if flat.dtype not in _RECORDED_TYPES:
                    shape.append(flat.itemsize)
                    flat = flat.as_strided(flat.shape, (1,)).view(torch.uint8)
                full_name = f"{name}[{place}]" if len(results) > 1 else name
                self._open().record(self._step, full_name, flat, shape)
            self._step += 1

    def observe(self, name: str, kernel: Adapter) -> Adapter:
        """Wraps the kernel of an overload, such as "aten::add.Tensor"."""
        is_collective = "c10d" in name.partition("::")[0]  # its result may still be on its way

        def recording(*args: Any, **kwargs: Any) -> Any:
            if _thread.is_in_operator or _is_in_background():
                return kernel(*args, **kwargs)
            _thread.is_in_operator = True
            try:
                result = kernel(*args, **kwargs)
                # What returns nothing, as a `_foreach` form in place does, has written its `out`
                # or its first argument.
                written = (kwargs.get("out") or args[:1]) if result is None else result
                if not is_collective and (results := list(_tensors_in(written))):
                    self._record(name, results)
                return result
            finally:
                _thread.is_in_operator = False

        return recording


def _clear_new_tensors(undo: ExitStack) -> None:
    """A cast of an `empty` tensor, or a write to a part of one, would record unset memory."""
    for name in ("aten::empty.memory_format", "aten::empty_strided"):
        register(undo, ((name, key, _clearing(name, key), False) for key in devices()))


def _clearing(name: str, key: str) -> Adapter:
    original = device_kernel(name, key)

    def kernel(*args: Any, **kwargs: Any) -> Any:
        made = original(*args, **kwargs)
        was_in_operator, _thread.is_in_operator = _thread.is_in_operator, True
        try:
            return made.zero_()
        finally:
            _thread.is_in_operator = was_in_operator

    return kernel


_tracers: weakref.WeakSet[Tracer] = weakref.WeakSet()


def _leave_files_to_parent() -> None:
    global _forked_from
    _forked_from = multiprocessing.current_process()
    for tracer in _tracers:
        if tracer._file is not None:
            tracer._file.abandon()
        tracer._reset(is_inherited=True)


os.register_at_fork(after_in_child=_leave_files_to_parent)
