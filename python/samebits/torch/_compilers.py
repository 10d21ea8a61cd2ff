"""Keeps generated code, which calls no operator, from running."""

import sys
import weakref
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NoReturn

import torch

from samebits.torch import _math
from samebits.torch._errors import refusal
from samebits.torch._loading import when_imported
from samebits.torch._operators import COMPILER, dispatcher
from samebits.torch._patches import patch
from samebits.torch._python_code import codes_in, functions_of

# How to read each switch of TorchScript's fusers, and how to set it.
_FUSERS = {
    "_jit_texpr_fuser_enabled": "_jit_set_texpr_fuser_enabled",
    "_jit_can_fuse_on_cpu": "_jit_override_can_fuse_on_cpu",
    "_jit_can_fuse_on_gpu": "_jit_override_can_fuse_on_gpu",
    "_jit_llga_enabled": "_jit_set_llga_enabled",
}


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise refusal(COMPILER, "code that Inductor has generated")


def _only_captures(callback: Any) -> bool:
    """Export, `torch.cond` and the like need Dynamo's graph, which they run by its operators."""
    while hasattr(callback, "_torchdynamo_orig_backend"):
        callback = callback._torchdynamo_orig_backend
    back_end = getattr(callback, "compiler_fn", callback)
    name = f"{getattr(back_end, '__module__', '')}.{getattr(back_end, '__qualname__', '')}"
    eager = ("torch._dynamo.backends.debugging." + each for each in ("eager", "make_eager"))
    return torch.compiler.is_exporting() or name.startswith(tuple(eager))


def _run_eagerly(undo: ExitStack, frames: Any) -> None:
    """Dynamo asks for the callback at each call, so earlier compilations go unused too."""
    patch(undo, frames, "_stance", frames.DynamoStance("force_eager"))
    patch(undo, frames, "_callback_from_stance", lambda c: c if _only_captures(c) else None)


def _forget_plans(undo: ExitStack, kind: Any) -> None:
    """A scripted function keeps the fused code of its earlier calls, and later the unfused."""
    call = kind.__call__
    seen: weakref.WeakSet[Any] = weakref.WeakSet()

    def unfused(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if function not in seen:
            with suppress(RuntimeError):  # a method of a C++ class has no plan
                function._debug_flush_compilation_cache()
                seen.add(function)
        return call(function, *args, **kwargs)

    def forget() -> None:
        for function in seen:
            function._debug_flush_compilation_cache()

    patch(undo, kind, "__call__", unfused)
    undo.callback(forget)


def _hold_fusers_off(undo: ExitStack) -> None:
    for getter, setter in _FUSERS.items():
        undo.callback(getattr(dispatcher, setter), getattr(dispatcher, getter)())
        getattr(dispatcher, setter)(False)
        patch(undo, dispatcher, setter, lambda _: None)
    _forget_plans(undo, torch.ScriptFunction)
    _forget_plans(undo, torch.ScriptMethod)


def bypass_compilers(undo: ExitStack) -> None:
    """Compiled and scripted functions run operator by operator. Finished code is refused."""
    _hold_fusers_off(undo)
    when_imported(undo, "torch._dynamo.eval_frame", partial(_run_eagerly, undo))
    when_imported(
        undo,
        "torch._inductor.output_code",
        lambda module: patch(undo, module.CompiledFxGraph, "__call__", _refuse),
    )
    aoti = vars(dispatcher._aoti)
    runners = [aoti[name] for name in aoti if name.startswith("AOTIModelContainerRunner")]
    for runner in (aoti["AOTIModelPackageLoader"], *runners):
        patch(undo, runner, "run", _refuse)
    patch(undo, aoti["AOTIModelPackageLoader"], "boxed_run", _refuse)


def hide_from_dynamo() -> None:
    """It would compile our kernels, when an uncompiled part of a compiled function calls them.

    It still follows PyTorch's code into `_math`.
    """
    frames = dispatcher._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{__package__}.") and module is not _math:
            for function in functions_of(module):
                for code in codes_in(function.__code__):
                    frames.set_code_exec_strategy(code, skip)
