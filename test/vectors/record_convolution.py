"""Prints torch_convolution.txt: PyTorch's results in double, on the tests' seeded values."""

import numpy as np
import torch
from recorded import order_sensitive

# samples, groups, channels, filters; for each axis input, taps, stride, before, after, dilation
CASES = [
    (2, 1, 2, 3, [(9, 3, 2, 1, 1, 1)]),
    (1, 2, 2, 1, [(6, 3, 1, 1, 1, 1), (7, 2, 3, 2, 2, 2)]),
    (2, 3, 1, 2, [(5, 2, 1, 0, 1, 1), (4, 3, 2, 0, 1, 1)]),
    (1, 1, 2, 2, [(3, 2, 1, 0, 0, 2), (4, 1, 2, 1, 1, 1), (6, 3, 2, 1, 1, 2)]),
    (1, 1, 1, 1, [(1, 1, 1, 0, 0, 1)]),
]


def values(shape, seed):
    return order_sensitive(shape, seed).requires_grad_()


def array(x):
    words = x.detach().numpy().flatten().view(np.uint64)
    return " ".join([str(len(words)), *(f"{word:x}" for word in words)])


print(f"# PyTorch {torch.__version__}, by record_convolution.py: convolution and autograd, f64.")
print("# samples groups channels filters rank; for each axis input taps stride before after")
print(
    "# dilation; and an ARRAY for out, for the gradient of x plus a bias, and for that of weight."
)
for samples, groups, channels, filters, axes in CASES:
    inputs, taps, stride, before, after, dilation = zip(*axes, strict=True)
    x = values([samples, groups * channels, *inputs], 1)
    weight = values([groups * filters, channels, *taps], 2)
    ends = [end for pair in zip(before[::-1], after[::-1], strict=True) for end in pair]
    convolve = getattr(torch, f"conv{len(axes)}d")
    padded = torch.nn.functional.pad(x, ends)
    out = convolve(padded, weight, values([groups * filters], 4), stride, 0, dilation, groups)
    dx, dweight = torch.autograd.grad(out, [x, weight], values(list(out.shape), 3))
    biased = dx + values([groups * channels] + len(axes) * [1], 5)
    sizes = [samples, groups, channels, filters, len(axes), *np.ravel(axes)]
    print(*sizes, *map(array, [out, biased, dweight]))
