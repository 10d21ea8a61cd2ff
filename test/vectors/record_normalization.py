"""Prints torch_normalization.txt: PyTorch's norms in double, on test/normalization's values."""

import numpy as np
import torch
from recorded import order_sensitive

SHAPES = [(3, 6, 5, 4, 2), (5, 8, 1, 1, 1), (2, 4, 1, 300, 4), (1, 1, 1, 7, 1)]
KINDS = ["batch", "inference", "group", "layer", "rms", "softmax", "log_softmax"]
EPSILON = 1e-5


def values(shape, seed):
    return order_sensitive(shape, seed).requires_grad_()


def results(kind, shape, groups):
    x, dy = values(shape, 1), values(shape, 2)
    count = shape[1] if kind in KINDS[:3] else shape[3]
    weight, bias = values([count], 3), values([count], 4)
    inputs, more = [x, weight, bias], []
    if kind in KINDS[:2]:
        running = [values([count], 5).detach(), values([count], 6).detach().abs()]
        out, *saved = torch.native_batch_norm(*inputs, *running, kind == "batch", 0.1, EPSILON)
        more = saved + running if kind == "batch" else running
    elif kind == "group":
        sizes = shape[0], count, shape[2] * shape[3], groups
        out, *more = torch.native_group_norm(*inputs, *sizes, EPSILON)
    elif kind == "layer":
        out, *more = torch.native_layer_norm(x, [count], weight, bias, EPSILON)
    elif kind == "rms":
        out, inputs = torch.rms_norm(x, [count], weight, EPSILON), [x, weight]
    else:
        out, inputs = getattr(torch, kind)(x, -1), [x]
    parts = [out, *torch.autograd.grad(out, inputs, dy), *more]
    return torch.cat([part.detach().flatten() for part in parts])


print(f"# PyTorch {torch.__version__}, by record_normalization.py, f64.")
print("# kind, four sizes, groups, and an ARRAY: the sums of every eleventh number times a seeded")
print("# weight. The numbers are the result, the gradients, and the saved and running statistics.")
print(f"# The kinds are {', '.join(KINDS)}.")
for number, kind in enumerate(KINDS):
    for *shape, groups in SHAPES:
        if kind in KINDS[3:] and shape[3] == 1:
            continue
        numbers = results(kind, shape, groups)
        terms = numbers * values([len(numbers)], 9).detach()
        sums = np.array([terms[first::11].sum().item() for first in range(11)])
        print(number, *shape, groups, 11, *(f"{word:x}" for word in sums.view(np.uint64)))
