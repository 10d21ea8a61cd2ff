"""Runs a Python program under `samebits.torch.enable()`."""

import argparse
import builtins
import importlib.machinery
import io
import os
import pkgutil
import runpy
import sys
from types import ModuleType

from samebits.torch import enable


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m samebits.torch",
        usage="%(prog)s [--allow NAME] [--trace FILE] (SCRIPT | -m MODULE) [ARGS]",
        description="Runs a program with PyTorch's operators on the kernels of samebits.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--allow", action="append", metavar="NAME", help="leave this operator to PyTorch")
    add("--trace", metavar="FILE", help="record the digest of each operator's results")
    add("-m", action="store_true", dest="is_module", help="the program is a module")
    add("argv", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.argv:
        parser.error("name a script or a module")
    program = options.argv[0]
    if not options.is_module and not os.path.exists(program):
        parser.error(f"there is no file {program!r}")
    if program in ("torch.distributed.run", "torch.distributed.launch") or (
        os.path.basename(program) == "torchrun"
    ):
        parser.error("its workers would not be covered; use torchrun [OPTIONS] -m samebits.torch")
    try:
        enable(allow=options.allow, trace=options.trace)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return options


def _run(program: str, is_module: bool) -> None:
    """As the interpreter does. `runpy.run_path` would take `__main__` back at the script's end,
    while its threads and exit handlers may still need it."""
    main = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    path = os.path.abspath(program)
    first = slice(0 if sys.flags.safe_path else 1)  # where `-m` has put the working directory
    if is_module:
        run_as_main(program)
    elif pkgutil.get_importer(path) is not None:  # a folder or a zip file
        sys.path[first] = [path]
        run_as_main("__main__", alter_argv=False)
    else:
        sys.path[first] = [os.path.dirname(os.path.realpath(path))] * first.stop
        loader = importlib.machinery.SourceFileLoader("__main__", path)
        vars(main).update(__file__=path, __cached__=None, __loader__=loader)
        with io.open_code(path) as file:
            code = compile(file.read(), path, "exec")
        exec(code, vars(main))


if __name__ == "__main__":
    _options = _parse()
    sys.argv = _options.argv
    _run(sys.argv[0], _options.is_module)
