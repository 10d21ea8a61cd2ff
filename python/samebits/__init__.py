"""Sums, products and random numbers with the same bits on every machine."""

from importlib.metadata import version

from samebits._arrays import digest, dot, matmul, sum
from samebits._random import Rng

__all__ = ["Rng", "digest", "dot", "matmul", "sum"]
__version__ = version("samebits")
