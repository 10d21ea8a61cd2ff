"""The seeded values of test/support/data.hpp and test/support/recorded.hpp."""

import numpy as np
import torch


def dice(count, seed):
    """The first words of `test::dice`."""
    x = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


def with_exponents(shape, seed, lowest, highest, digits=53):
    """`test::with_exponents<double>`, cut to so many binary digits."""
    x = dice(2 * int(np.prod(shape)), seed)
    kept = np.uint64(2**63 + 2**52 - 2 ** (53 - digits))
    bits = x[1::2] & kept | (lowest + x[::2] % (highest - lowest + 1)) << 52
    return torch.tensor(bits.view(np.float64).reshape(shape))


def order_sensitive(shape, seed, spread=2):
    """`test::order_sensitive<double>`."""
    return with_exponents(shape, seed, 1023 - spread, 1023 + spread)


def fractions(shape, seed, scale=1, shift=0):
    x = dice(int(np.prod(shape)), seed)
    return torch.tensor((x >> 48).reshape(shape) / 65536 * scale + shift, dtype=torch.float64)


def summary(x):
    """The sums of every third element times a seeded weight."""
    terms = x.detach().flatten() * fractions([x.numel()], 9, 2, -1)
    sums = np.array([terms[first::3].sum().item() for first in range(3)])
    return " ".join(["3", *(f"{word:x}" for word in sums.view(np.uint64))])
