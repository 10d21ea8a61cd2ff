"""The adapters and lists agree with PyTorch's schemas, and the manual with them."""

import inspect
from pathlib import Path

import operator_table
import pytest
import torch

from samebits._core import elements
from samebits.torch._composites import composites
from samebits.torch._operators import Status, all_operators, handle_of, status_of
from samebits.torch._registry import adapters, composed_families, exact_families, family_of

needs_all_operators = pytest.mark.skipif(torch.__version__ < "2.13", reason="an older PyTorch")
ONLY_IN_OLDER = {"align_as", "align_tensors", "align_to", "refine_names", "rename"}
# A schema gives these defaults as numbers.
CODES = {torch.contiguous_format: 0, torch.strided: 0, torch.int64: 4}


def aten_operators():
    return [each for each in all_operators() if each.is_aten]


def is_same_default(ours, theirs):
    if theirs == []:
        return ours in (None, (), [])
    if isinstance(theirs, list):  # one entry stands for all axes, as in a schema
        return isinstance(ours, list | tuple) and theirs in (list(ours), list(ours) * len(theirs))
    return CODES.get(ours, ours) == theirs


def mismatches(overload, adapter):
    """PyTorch leaves out an argument that equals its default, so the adapter's must be the same."""
    if type(adapter) is type(elements.add):  # it has no default but that of `out`
        adapter = lambda *inputs, out=None: None  # noqa: E731
    signature = inspect.signature(adapter)
    schema = handle_of(f"aten::{overload}").schema()
    arguments = [each for each in schema.arguments if not each.is_out]
    outs = {each.name for each in schema.arguments if each.is_out}
    try:
        bound = signature.bind_partial(
            *(each for each in arguments if not each.kwarg_only),
            **{each.name: each for each in arguments if each.kwarg_only},
        ).arguments
    except TypeError as error:
        yield f"{overload}: {error}"
        return
    for name, parameter in signature.parameters.items():
        argument = bound.get(name)
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if argument is None:
            if parameter.default is parameter.empty and name not in outs:
                yield f"{overload}: nothing gives {name}"
        elif argument.has_default_value() and not is_same_default(
            parameter.default, argument.default_value
        ):
            yield f"{overload}: {name} is {argument.default_value} by default"


def test_adapters_take_the_arguments_and_defaults_of_their_schemas():
    present = {each.overload for each in aten_operators()}
    assert not [
        mismatch
        for overload, adapter in [*adapters.items(), *composites.items()]
        if overload in present
        for mismatch in mismatches(overload, adapter)
    ]


def test_a_wrong_parameter_is_noticed():
    assert list(mismatches("add.Tensor", lambda a, b, *, alpha=2: None))
    assert list(mismatches("add.Tensor", lambda a, b, *, scale=1: None))
    assert list(mismatches("add.Tensor", lambda a, b, c, *, alpha=1: None))
    assert not list(mismatches("add.Tensor", lambda a, b, *, alpha=1, out=None: None))


@needs_all_operators
def test_no_name_is_misspelt():
    import torch._dynamo  # it defines the operators of several namespaces
    import torch.distributed.fsdp
    import torch.distributed.tensor  # noqa: F401

    pytest.importorskip("torchvision")

    operators = all_operators()
    families = {family_of(each.overload) for each in operators}
    namespaces = {each.name.partition("::")[0] + "::*" for each in operators}
    assert not {*adapters, *composites} - {each.overload for each in operators}
    assert not (exact_families | composed_families) - families - namespaces - ONLY_IN_OLDER


@needs_all_operators
def test_no_adapter_is_passed_over():
    """One that autograd must see through needs `composite`, not `ours`."""
    assert not [
        each.name
        for each in aten_operators()
        if each.overload in adapters and status_of(each, adapters) is not Status.OURS
    ]


def test_the_manuals_table_is_current():
    page = (Path(__file__).parents[3] / "docs/operators.md").read_text()
    assert page.startswith(operator_table.reviewed()), "run operator_table.py"
    if operator_table.refused_title() in page:
        assert page.endswith(operator_table.refused()), "run operator_table.py"
