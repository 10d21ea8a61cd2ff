"""Keeps the C library out of PyTorch's Python code, such as `beta1**step` in Adam.

Nothing can intercept `**` on two floats. So the functions that have one, or call `math`, are
compiled again from their source with calls of `_math`, and given that code. They stay the same
objects and compute with plain floats, so subclasses, pickles and state dicts see no change.
"""

import ast
import functools
import gc
import inspect
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType

from samebits.torch import _math
from samebits.torch._loading import when_imported
from samebits.torch._patches import patch

PACKAGES = ("torch.distributions", "torch.nn", "torch.optim")
_MATH = "_samebits_math"

# Finds every line that may need a change, which saves parsing and compiling the others.
_SUSPECT = re.compile(r"\*\*(?:\s|(?<=[\w)\].]\*\*))|math\.(\w+)")


def _ours(name: str, at: ast.expr) -> ast.expr:
    node: ast.expr
    if hasattr(_math, name):
        node = ast.Attribute(ast.Name(_MATH, ast.Load()), name, ast.Load())
    else:
        node = ast.Call(_ours("refuse", at), [ast.Constant(name)], [])
    return ast.fix_missing_locations(ast.copy_location(node, at))


class _Rewriter(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Pow):
            return node
        return ast.copy_location(ast.Call(_ours("power", node), [node.left, node.right], []), node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(ast.Name("math"), name) if name not in _math.EXACT:
                return _ours(name, node)
        return self.generic_visit(node)


def _pruned(body: list[ast.stmt], lines: list[int]) -> list[ast.stmt]:
    """Keeps the statements that have one of these lines, and those that may import a feature."""
    kept = [
        node
        for node in body
        if isinstance(node, ast.ImportFrom)
        or any(node.lineno <= line <= (node.end_lineno or line) for line in lines)
    ]
    for node in kept:
        if isinstance(node, ast.ClassDef):
            node.body = _pruned(node.body, lines) or node.body
    return kept


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def functions_of(module: ModuleType) -> Iterator[FunctionType]:
    """Those that it defines, also in classes and behind decorators."""
    seen = set()
    waiting = list(vars(module).values())
    while waiting:
        each = waiting.pop()
        kind = type(each)
        if id(each) in seen:
            continue
        seen.add(id(each))
        if kind is FunctionType:
            if each.__globals__ is vars(module):
                yield each
            waiting += [*vars(each).values(), *(each.__closure__ or ())]
        elif kind is CellType and each != CellType():
            waiting.append(each.cell_contents)
        elif issubclass(kind, type) and each.__module__ == module.__name__:
            waiting += vars(each).values()
        elif hasattr(kind, "__get__"):
            waiting += (getattr(each, name, None) for name in ("fget", "fset", "__wrapped__"))


@functools.cache
def _new_codes(module: ModuleType) -> list[tuple[FunctionType, CodeType]]:
    path = inspect.getsourcefile(module)
    if path is None:
        raise RuntimeError(f"samebits.torch needs the source of {module.__name__}")
    source = Path(path).read_text("utf-8")
    found = (each for each in _SUSPECT.finditer(source) if each[1] not in _math.EXACT)
    lines = [source.count("\n", 0, each.start()) + 1 for each in found]
    if not lines:
        return []
    tree = ast.Module(_pruned(ast.parse(source).body, lines), [])
    compiled = compile(_Rewriter().visit(tree), path, "exec", dont_inherit=True)
    changed = {
        (code.co_qualname, code.co_firstlineno): code
        for code in codes_in(compiled)
        if any(_MATH in inner.co_names for inner in codes_in(code))
    }
    if changed:  # the name stays, for closures that were made meanwhile
        setattr(module, _MATH, _math)
    return [
        (function, code)
        for function in functions_of(module)
        if (code := changed.get((function.__code__.co_qualname, function.__code__.co_firstlineno)))
    ]


def replace_c_library(undo: ExitStack) -> None:
    def replace_in(module: ModuleType) -> None:
        for function, code in _new_codes(module):
            patch(undo, function, "__code__", code)

    with ExitStack() as collecting:
        if gc.isenabled():  # syntax trees would set off passes over all of PyTorch's objects
            gc.disable()
            collecting.callback(gc.enable)
        for package in PACKAGES:
            when_imported(undo, package, replace_in)
