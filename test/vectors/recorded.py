"""The counterpart of test/support/recorded.hpp."""

import numpy as np
import torch


def fractions(shape, seed, scale=1, shift=0):
    steps = np.arange(1, int(np.prod(shape)) + 1, dtype=np.uint64)
    x = np.uint64(seed) + steps * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    x ^= x >> 31
    return torch.tensor((x >> 48).reshape(shape) / 65536 * scale + shift, dtype=torch.float64)


def summary(x):
    """The sums of every third element times a seeded weight."""
    terms = x.detach().flatten() * fractions([x.numel()], 9, 2, -1)
    sums = np.array([terms[first::3].sum().item() for first in range(3)])
    return " ".join(["3", *(f"{word:x}" for word in sums.view(np.uint64))])
