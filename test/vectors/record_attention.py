"""Prints torch_attention.txt: PyTorch's attention in double, on test/attention's seeded values."""

import numpy as np
import torch
from recorded import with_exponents

CASES = [
    (2, 4, 2, 5, 9, 8, 6, 0, 0, 0, 0, 0),
    (1, 9, 3, 300, 300, 64, 64, 1, 0, 0, 0, 0),
    (1, 3, 1, 2, 1100, 32, 40, 1, 1098, 0, 0, 1),
    (2, 2, 2, 40, 600, 16, 16, 1, 500, 290, 5, 1),
    (1, 2, 1, 30, 20, 300, 3, 0, -14, 6, 3, 0),
]


def values(shape, seed):
    """`attention_test::values<double>` with 24 digits."""
    return with_exponents(shape, seed, 1020, 1023, 24).requires_grad_()


def summary(x):
    terms = x.detach().flatten() * values([x.numel()], 9).detach()
    sums = np.array([terms[first::6].sum().item() for first in range(6)])
    return " ".join(["6", *(f"{word:x}" for word in sums.view(np.uint64))])


print(f"# PyTorch {torch.__version__}, by record_attention.py: scaled_dot_product_attention, f64.")
print("# batches heads key_heads queries keys width value_width causal offset window period biased")
print("# and an ARRAY for out and for the gradients of q, k, v and, if there is one, the bias.")
print("# Each has the sums of every sixth element times a seeded weight. Unless the period is 0,")
print("# the mask hides the keys where query + key is a multiple of it.")
for case in CASES:
    batches, heads, key_heads, queries, keys, width, value_width = case[:7]
    causal, offset, window, period, biased = case[7:]
    q = values([batches, heads, queries, width], 3)
    k = values([batches, key_heads, keys, width], 4)
    v = values([batches, key_heads, keys, value_width], 5)
    bias = values([batches, heads, queries, keys], 6)
    i, j = torch.arange(queries)[:, None], torch.arange(keys)
    shown = torch.ones(queries, keys, dtype=torch.bool)
    if causal:
        shown &= j <= i + offset
    if window:
        shown &= (j - i - offset).abs() < window
    if period:
        shown &= (i + j) % period != 0
    mask = bias.masked_fill(~shown, -torch.inf) if biased else shown
    out = torch.nn.functional.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True)
    inputs = [q, k, v, bias] if biased else [q, k, v]
    gradients = torch.autograd.grad(out, inputs, values(list(out.shape), 7))
    print(*case, *map(summary, [out, *gradients]))
