"""Prints torch_axes.txt: PyTorch's reductions and scans in double, on seeded values."""

import numpy as np
import torch
from recorded import order_sensitive


def record(name, axes, result):
    words = result.double().flatten().numpy().view(np.uint64)
    print(name, len(axes), *axes, len(words), *(f"{word:x}" for word in words))


x = order_sensitive([2, 3, 4, 5], 1, 1)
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
