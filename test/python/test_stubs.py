"""The stubs describe the extension. mypy's stubtest cannot read nanobind's signatures."""

import ast
import re
from pathlib import Path
from types import ModuleType

import pytest

from samebits import _core

STUBS = Path(_core.__file__).with_name("_core")
MODULES = {"__init__": _core} | {
    name: each for name, each in vars(_core).items() if isinstance(each, ModuleType)
}


def declared(stub):
    """The public names, each with the definitions of its overloads if it can be called."""
    found, protocols = {}, {}
    for node in ast.parse(stub.read_text()).body:
        if isinstance(node, ast.FunctionDef):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.ClassDef):
            found[node.name] = []
            protocols[node.name] = [f for f in node.body if getattr(f, "name", "") == "__call__"]
            for call in protocols[node.name]:
                del (call.args.posonlyargs or call.args.args)[0]
        elif isinstance(node, ast.AnnAssign):
            found[node.target.id] = protocols.get(ast.unparse(node.annotation), [])
    return {name: calls for name, calls in found.items() if not name.startswith("_")}


def overloads_of(function):
    for signature, *_ in function.__nb_signature__:
        yield ast.parse(re.sub(r"\\=?\d+|[\w.]*ndarray\[.*?\]", "...", signature) + ": ...").body[0]


def counts_of(definition):
    """The least and the most arguments."""
    most = len(definition.args.posonlyargs) + len(definition.args.args)
    return most - len(definition.args.defaults), most


def keywords_of(definition):
    return {each.arg for each in definition.args.args + definition.args.kwonlyargs}


def test_each_module_has_a_stub():
    assert {stub.stem for stub in STUBS.glob("*.pyi")} == set(MODULES)


@pytest.mark.parametrize("name", MODULES)
def test_stub_has_the_names_and_parameters(name):
    module, stub = MODULES[name], declared(STUBS / f"{name}.pyi")
    assert set(stub) == {
        each
        for each, value in vars(module).items()
        if not each.startswith("_") and not isinstance(value, ModuleType)
    }
    for function, definitions in stub.items():
        for stated in definitions:
            assert any(
                counts_of(stated) == counts_of(real) and keywords_of(stated) <= keywords_of(real)
                for real in overloads_of(getattr(module, function))
            ), function
