"""Prints torch_axes.txt: PyTorch's reductions and scans in double, on seeded values."""

import numpy as np
import torch


def values(shape):
    """`test::order_sensitive<double>` with seed 1 and spread 1."""
    steps = np.arange(1, 2 * np.prod(shape) + 1, dtype=np.uint64)
    x = np.uint64(1) + steps * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    x ^= x >> 31
    bits = x[1::2] & np.uint64(0x800FFFFFFFFFFFFF) | (1022 + x[::2] % 3) << 52
    return torch.tensor(bits.view(np.float64).reshape(shape))


def record(name, axes, result):
    words = result.double().flatten().numpy().view(np.uint64)
    print(name, len(axes), *axes, len(words), *(f"{word:x}" for word in words))


x = values([2, 3, 4, 5])
print(f"# PyTorch {torch.__version__}, by record_axes.py: of a 2 x 3 x 4 x 5 tensor, f64.")
print("# name, the number of axes, the axes, and an ARRAY for the result")
for axes in [(0, 2, 3), (-1, 1), (0, 1, 2, 3)]:
    for name in ["sum", "mean", "var", "logsumexp", "amin", "amax"]:
        record(name, axes, getattr(torch, name)(x, axes))
    for order in [1, 2, torch.inf]:
        record(f"norm{order}", axes, torch.linalg.vector_norm(x, order, axes))
record("prod", [-2], x.prod(-2))
record("argmax", [3], x.argmax(3))
record("cumsum", [-1], x.cumsum(-1))
record("cummin", [1], x.cummin(1).values)
