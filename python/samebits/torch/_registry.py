"""What the modules of `_ops` say about PyTorch's operators.

An overload is named as in `add.Tensor`, and its family is `add`, which also has `add_`. Outside
`aten`, a name starts with its namespace, and `prims::*` stands for all of that namespace.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Adapter: TypeAlias = Callable[..., Any]
_A = TypeVar("_A", bound=Adapter)

adapters: dict[str, Adapter] = {}
exact_families: set[str] = set()
composed_families: set[str] = set()


def ours(*overloads: str) -> Callable[[_A], _A]:
    """Makes a function the kernel of these overloads, and of their `out=` and in-place forms.

    It takes the schema's arguments, with its defaults, and the keyword-only ones by their names.
    A tensor may arrive as a Python number. If it has a parameter `out`, that gets the tensor, or
    tuple of tensors, for which the result is meant; it may write there, or return a new result.

    Autocast and `__torch_function__` do not apply to the operators that it calls.

    It returns NotImplemented where the arguments make PyTorch's own kernel exact, as integers do,
    and raises `Unsupported` for those that it refuses.
    """

    def register(adapter: _A) -> _A:
        for name in overloads:
            if adapters.setdefault(name, adapter) is not adapter:
                raise ValueError(f"{name} has two adapters")
        return adapter

    return register


def exact(families: str) -> None:
    """Leaves to PyTorch these families, whose results no order of operations can change."""
    exact_families.update(families.split())


def composed(families: str) -> None:
    """Trusts the composite kernels of these families, which only call other operators.

    A kernel that such a family has for one device is not trusted by this.
    """
    composed_families.update(families.split())


def family_of(overload: str) -> str:
    name = overload.partition(".")[0]
    return name if name.endswith("__") else name.removesuffix("_")
