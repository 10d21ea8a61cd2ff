"""Turns our kernels on and off."""

import atexit
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple

import torch
import torch.backends.opt_einsum

from samebits.torch import _ops  # noqa: F401 (it fills the registry)
from samebits.torch._attach import attach
from samebits.torch._children import make_threads_survive_fork, run_first_in_spawned
from samebits.torch._collectives import replace_all_reduce
from samebits.torch._compilers import hide_from_dynamo
from samebits.torch._errors import using_private_names
from samebits.torch._kernels import install
from samebits.torch._operators import full_names
from samebits.torch._patches import patch
from samebits.torch._python_code import replace_c_library
from samebits.torch._tracing import Tracer


class _Options(NamedTuple):
    allow: frozenset[str] = frozenset()
    tracer: Tracer | None = None


attach()
hide_from_dynamo()
_lock = threading.RLock()
_current: _Options | None = None
_undo = ExitStack()


def _never(*_: object) -> bool:
    return False


def _one_capability() -> str:
    """By it torchvision chooses how to resize bytes. This answer gets the choice made on Arm."""
    return "AVX2"


def _hold_back_ends_off(undo: ExitStack) -> None:
    """oneDNN, cuDNN, the encoder's fast path and opt_einsum would choose other operators."""
    for name in ("mkldnn", "cudnn"):
        flag = vars(type(getattr(torch.backends, name)))["enabled"]
        undo.callback(flag.setter, flag.getter())
        flag.setter(False)
        patch(undo, flag, "setter", lambda _: None)
        patch(undo, torch._C, f"_set_{name}_enabled", lambda _: None)
    mha = torch.backends.mha
    undo.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
    patch(undo, mha, "get_fastpath_enabled", _never)
    patch(undo, torch.backends.opt_einsum, "is_available", _never)
    patch(undo, torch.backends.cpu, "get_cpu_capability", _one_capability)


def _keep_subnormals(undo: ExitStack) -> None:
    """Flushing holds for some threads only, so comparisons would depend on their number."""
    undo.callback(torch.set_flush_denormal, sys.float_info.min / 2 == 0)
    torch.set_flush_denormal(False)
    patch(undo, torch, "set_flush_denormal", _never)  # its answer where it is not supported


@using_private_names()
def _apply(options: _Options, undo: ExitStack) -> None:
    allow, tracer = options
    make_threads_survive_fork()
    if tracer:
        tracer.start(undo, allow)
    replace_all_reduce(undo, allow)
    install(undo, allow, tracer.observe if tracer else None)
    _keep_subnormals(undo)
    replace_c_library(undo)
    _hold_back_ends_off(undo)
    run_first_in_spawned(undo, _inherit, allow, tracer and tracer.path)


def _switch(options: _Options | None) -> None:
    """Goes back to the earlier state if it fails."""
    global _current
    with _lock:
        if options == _current:
            return
        earlier, _current = _current, None
        _undo.close()
        if options is None:
            return
        try:
            _apply(options, _undo)
        except BaseException:
            _undo.close()
            _switch(earlier)
            raise
        _current = options


def _inherit(allow: frozenset[str], trace: str | None) -> None:
    _switch(_Options(allow, Tracer(trace, is_inherited=True) if trace else None))


def enable(
    *, allow: Iterable[str] | None = None, trace: str | os.PathLike[str] | None = None
) -> AbstractContextManager[object]:
    """Runs PyTorch's operators on our kernels, in all threads and in children of `multiprocessing`.

    That lasts until `disable()`, or until the end of a `with` block, which brings back the state
    before it. An option that is left out keeps the value of an earlier call that is still in force.

    `allow` names operators, such as "aten::polar", that run on PyTorch's kernel where we have none.
    `trace` names a file for the digests of each operator's results.
    """
    with _lock:
        earlier = _current
        allowed, tracer = earlier or _Options()
        if allow is not None:
            allowed = full_names([allow] if isinstance(allow, str) else allow)
        if trace is not None and (tracer is None or tracer.path != os.path.abspath(trace)):
            tracer = Tracer(os.path.abspath(trace))
        _switch(_Options(allowed, tracer))
    block = ExitStack()
    block.callback(_switch, earlier)
    return block


@atexit.register
def disable() -> None:
    """Gives PyTorch its own kernels back, and completes the trace."""
    _switch(None)


def is_enabled() -> bool:
    return _current is not None
