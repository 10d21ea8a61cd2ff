"""Writes the manual's table of operators.

python operator_table.py > docs/operators.md
"""

import textwrap

import torch

import samebits.torch  # noqa: F401 (it fills the registry)
from samebits.torch._composites import composites
from samebits.torch._forms import all_forms
from samebits.torch._operators import ANY_COMPOSITE, Status, all_operators, status_of
from samebits.torch._registry import adapters, composed_families, exact_families, family_of

INTRODUCTION = """\
# PyTorch's operators

What `samebits.torch.enable()` does with each operator. `test/python/pytorch/operator_table.py`
generates this page. A name stands for all overloads and the in-place form, and is in `aten` unless
it shows another namespace.
"""


def section(title, text, names):
    listed = ", ".join(f"`{name}`" for name in sorted(names))
    paragraphs = (textwrap.fill(each, 100, break_long_words=False) for each in (text, listed))
    return f"\n## {title} ({len(names)})\n\n" + "\n\n".join(paragraphs) + "\n"


def our_families():
    return {family_of(overload) for overload in [*adapters, *composites]}


def reviewed():
    """The part that is the same for every version of PyTorch."""
    ours = our_families() - exact_families
    return (
        INTRODUCTION
        + section(
            "Ours",
            "The library computes every floating-point result. Some arguments, such as complex "
            "numbers, are refused.",
            ours,
        )
        + section(
            "Exact",
            "PyTorch's kernel runs, since it only moves, compares or counts.",
            exact_families,
        )
        + section(
            "Composed",
            "PyTorch's kernel only calls other operators. It runs if those do.",
            composed_families - ours - exact_families,
        )
    )


def refused_title():
    return "Refused in PyTorch " + ".".join(torch.__version__.split(".")[:2])


def refused():
    operators = [each for each in all_operators() if each.is_aten]
    forms = all_forms(tuple(each.overload for each in operators))
    listed = our_families() | composed_families
    names = {
        each.overload if family_of(each.overload) in listed else family_of(each.overload)
        for each in operators
        if each.has(ANY_COMPOSITE | {"CPU"}) and status_of(each, forms) is Status.REFUSED
    }
    return section(
        refused_title(),
        "Whatever is not named above is refused: other namespaces, operators that a later PyTorch "
        "adds, and sparse, quantized, nested and oneDNN tensors. Of the operators of `aten` that "
        "run on a CPU, that leaves these. Of a family named above, they are single overloads.",
        {name for name in names if not name.startswith("_test")},
    )


if __name__ == "__main__":
    print(reviewed() + refused(), end="")
