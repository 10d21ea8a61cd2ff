"""Formulas of each element, which the extension works out without temporary tensors.

A formula is written on `Term`s and run once, to list the library's calls that it makes. Each call
rounds once, in float or double. The result has the type, shape and strides that PyTorch would give.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from torch import Tensor

from samebits._core import elements

_FIRST_NUMBER = 128
_ON_FLAGS = ("is_less", "is_less_equal", "is_equal", "where")

Value: TypeAlias = "Term | float"


def _operator(call: str, *, is_reflected: bool = False) -> Callable[["Term", Value], "Term"]:
    return lambda a, b: Term(call, b, a) if is_reflected else Term(call, a, b)


class Term:
    """The result of a call, or an argument. That of a comparison serves only in `where`."""

    def __init__(self, call: str, *operands: Value) -> None:
        self.call = call
        self.operands = operands

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("multiply")
    __sub__ = _operator("subtract")
    __rsub__ = _operator("subtract", is_reflected=True)
    __truediv__ = _operator("divide")
    __rtruediv__ = _operator("divide", is_reflected=True)
    __lt__ = _operator("is_less")
    __gt__ = _operator("is_less", is_reflected=True)
    __le__ = _operator("is_less_equal")
    __ge__ = _operator("is_less_equal", is_reflected=True)

    def __neg__(self) -> "Term":
        return self * -1

    def __abs__(self) -> "Term":
        return Term("abs", self)


class _Calls:
    """`sb.exp(x)` stands for the library's `exp`. Only arithmetic and `where` take numbers."""

    def __getattr__(self, call: str) -> Callable[..., Term]:
        return lambda *operands: Term(call, *operands)


sb = _Calls()
where = sb.where


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    """By Horner's rule. The constant comes first."""
    total: Term = sb.multiply_add(x, coefficients[-1], coefficients[-2])
    for each in coefficients[-3::-1]:
        total = sb.multiply_add(total, x, each)
    return total


def _in_order(term: Value, found: dict[Term, None]) -> dict[Term, None]:
    if isinstance(term, Term) and term.call and term not in found:
        for each in term.operands:
            _in_order(each, found)
        found[term] = None
    return found


def _compiled(
    result: Term, inputs: list[Term], numbers: list[Term]
) -> tuple[list[int], int, tuple[float, ...]]:
    """The steps, how many arrays they use, and the constants that follow `numbers`."""
    slots = {each: i for i, each in enumerate(inputs)}
    slots |= {each: _FIRST_NUMBER + i for i, each in enumerate(numbers)}
    constants: dict[str, int] = {}  # by their text, which tells the zeros apart

    def slot_of(x: Value) -> int:
        if isinstance(x, Term):
            return slots[x]
        return constants.setdefault(float(x).hex(), _FIRST_NUMBER + len(numbers) + len(constants))

    order = _in_order(result, {})
    last_user: dict[Value, Term] = {x: term for term in order for x in term.operands if x in order}
    steps: list[int] = []
    free: list[int] = []
    arrays = len(inputs)
    for term in order:
        spent = sorted({slot_of(x) for x in term.operands if last_user.get(x) is term})
        if term.call not in _ON_FLAGS:  # flags and numbers cannot share a call's memory
            free, spent = free + spent, []
        if not free:
            free, arrays = [arrays], arrays + 1
        slots[term] = free.pop()
        free += spent
        operands = [*map(slot_of, term.operands), 0, 0][:3]
        steps += [elements.formula_calls.index(term.call), slots[term], *operands]
    return steps, arrays, tuple(map(float.fromhex, constants))


class Formula(Protocol):
    def __call__(self, *args: Tensor | float, out: Tensor | None = None) -> Tensor: ...


def _formula(body: Callable[..., Term], takes_integers: bool, in_double: bool) -> Formula:
    parameters = inspect.signature(body).parameters.values()
    inputs = [Term("") for each in parameters if each.kind is each.POSITIONAL_ONLY]
    numbers = [Term("") for _ in range(len(parameters) - len(inputs))]
    steps, arrays, constants = _compiled(body(*inputs, *numbers), inputs, numbers)
    code = bytes([len(inputs), arrays, takes_integers, in_double, *steps])
    defaults: list[Any] = [each.default for each in parameters]
    rest = {
        given: (*defaults[given:], *constants)
        for given in range(len(defaults) - len(body.__defaults__ or ()), len(defaults) + 1)
    }
    evaluate = elements.evaluate

    def kernel(*args: Tensor | float, out: Tensor | None = None) -> Tensor:
        return evaluate(code, args + rest[len(args)], out)

    return kernel


def formula(body: Callable[..., Term]) -> Formula:
    """Makes a function of terms one of tensors, which leaves integers to PyTorch.

    Its positional-only parameters are the inputs, up to three. The others are numbers.
    """
    return _formula(body, takes_integers=False, in_double=False)


def real_formula(body: Callable[..., Term]) -> Formula:
    """A `formula` for which integers become the default type."""
    return _formula(body, takes_integers=True, in_double=False)


def double_formula(body: Callable[..., Term]) -> Formula:
    """A `real_formula` that works in double, whatever the type."""
    return _formula(body, takes_integers=True, in_double=True)
