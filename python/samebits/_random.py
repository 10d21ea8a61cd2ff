"""Random streams, with the bits of samebits::rng<philox4x32>."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from samebits import _core

Size: TypeAlias = int | Sequence[int]


def _within(name: str, value: int, low: int, end: int) -> int:
    if not low <= operator.index(value) < end:
        raise ValueError(f"samebits.Rng: {name} is {value}, but must be from {low} to {end - 1}")
    return operator.index(value)


class Rng:
    """Names a stream, and never advances: the same call gives the same values again.

    Give each use a stream of its own, with `child`. A draw fills an array of shape `size`, in
    row-major order, with the stream's elements from `offset` on.
    """

    def __init__(self, seed: int = 0) -> None:
        self._identity = tuple(_core.root(operator.index(seed) % 2**64))

    def child(self, label: str | int) -> Self:
        """Another stream, which only this one and the name or number decide."""
        child = object.__new__(type(self))
        child._identity = tuple(
            _core.named_child(self._identity, label)
            if isinstance(label, str)
            else _core.numbered_child(self._identity, _within("label", label, -(2**63), 2**64))
        )
        return child

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rng) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return "<samebits.Rng {:08x}{:08x}{:08x}{:08x}>".format(*self._identity)

    def bits(self, size: Size, *, dtype: DTypeLike = np.uint32, offset: int = 0) -> NDArray[Any]:
        """Raw integers."""
        return self._draw(_core.bits, size, dtype, offset)

    def uniform(
        self,
        size: Size,
        low: float = 0,
        high: float = 1,
        *,
        dtype: DTypeLike = float,
        offset: int = 0,
    ) -> NDArray[Any]:
        """Reals from `low` to below `high`."""
        return self._draw(_core.uniform, size, dtype, offset, low, high)

    def normal(
        self,
        size: Size,
        mean: float = 0,
        stddev: float = 1,
        *,
        dtype: DTypeLike = float,
        offset: int = 0,
    ) -> NDArray[Any]:
        return self._draw(_core.normal, size, dtype, offset, mean, stddev)

    def truncated_normal(
        self,
        size: Size,
        mean: float,
        stddev: float,
        low: float,
        high: float,
        *,
        dtype: DTypeLike = float,
        offset: int = 0,
    ) -> NDArray[Any]:
        """That normal distribution's values from `low` to `high`."""
        return self._draw(_core.truncated_normal, size, dtype, offset, mean, stddev, low, high)

    def exponential(
        self, size: Size, rate: float = 1, *, dtype: DTypeLike = float, offset: int = 0
    ) -> NDArray[Any]:
        """Reals with the mean 1 / `rate`."""
        return self._draw(_core.exponential, size, dtype, offset, rate)

    def gamma(
        self,
        size: Size,
        shape: float,
        scale: float = 1,
        *,
        dtype: DTypeLike = float,
        offset: int = 0,
    ) -> NDArray[Any]:
        return self._draw(_core.gamma, size, dtype, offset, shape, scale)

    def uniform_int(self, size: Size, low: int, high: int, *, offset: int = 0) -> NDArray[np.int64]:
        """Integers from `low` to `high`, both included."""
        low, high = _within("low", low, -(2**63), 2**63), _within("high", high, -(2**63), 2**63)
        return self._draw(_core.uniform_int, size, np.int64, offset, low, high)

    def poisson(self, size: Size, mean: float, *, offset: int = 0) -> NDArray[np.int64]:
        return self._draw(_core.poisson, size, np.int64, offset, mean)

    def bernoulli(self, size: Size, p: float, *, offset: int = 0) -> NDArray[np.bool]:
        """True with the probability `p`."""
        return self._draw(_core.bernoulli, size, np.bool, offset, p)

    def permutation(self, count: int) -> NDArray[np.int64]:
        """The integers below `count`, in random order."""
        out = np.empty(operator.index(count), np.int64)
        _core.permutation(self._identity, out)
        return out

    def _draw(
        self,
        fill: Callable[..., None],
        size: Size,
        dtype: DTypeLike,
        offset: int,
        *parameters: float,
    ) -> NDArray[Any]:
        out = np.empty(size, dtype)
        fill(self._identity, out.reshape(-1), _within("offset", offset, 0, 2**64), *parameters)
        return out
