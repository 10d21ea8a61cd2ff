"""Prints torch_resampling.txt: PyTorch's results in double, on test/resampling's seeded values."""

import itertools

import numpy as np
import torch
from recorded import with_exponents
from torch.nn import functional

LINEAR = {3: "linear", 4: "bilinear", 5: "trilinear"}
SHAPES = [
    ([2, 3, 11], [2, 3, 26]),
    ([1, 2, 14, 5], [1, 2, 4, 46]),
    ([2, 1, 1, 1], [2, 1, 3, 2]),
    ([1, 2, 3, 7, 4], [1, 2, 5, 1, 9]),
]


def values(shape, seed, lowest=1021, highest=1025):
    return with_exponents(shape, seed, lowest, highest).requires_grad_()


def record(operation, kinds, numbers, inputs, out):
    parts = [out, *torch.autograd.grad(out, inputs, values(list(out.shape), 2))]
    terms = torch.cat([part.detach().flatten() for part in parts])
    terms *= values([terms.numel()], 9).detach()
    sums = [part.sum().item() for part in terms.split([part.numel() for part in parts])]
    words = (f"{word:x}" for word in np.array([*sums, 0.0][:3]).view(np.uint64))
    print(operation, out.dim(), *inputs[0].shape, *out.shape, *kinds, *numbers, *words)


print(
    f"# PyTorch {torch.__version__}, by record_resampling.py: interpolate, pad, grid_sample, f64."
)
print("# operation rank x... out... mode align_corners antialias_or_padding, for each spatial axis")
print("# 100 times the scale or the padding before, and the sums of out and of the gradients of x")
print("# and the grid, with each element times a seeded weight.")
for (shape, result), mode, corners in itertools.product(SHAPES, range(4), [0, 1]):
    x, rank = values(shape, 1), len(shape)
    name = ["nearest", "nearest-exact", LINEAR[rank], "bicubic"][mode]
    none, scales = [0] * (rank - 2), [173, 260, 60][: rank - 2]
    if (mode == 3 and rank != 4) or (mode < 2 and corners):
        continue
    for antialias in range(2 if mode >= 2 and rank == 4 else 1):
        options = {"mode": name, "antialias": bool(antialias)}
        options["align_corners"] = bool(corners) if mode >= 2 else None
        out = functional.interpolate(x, result[2:], **options)
        record(0, [mode, corners, antialias], none, [x], out)
        if min(shape[2:]) > 1:
            out = functional.interpolate(x, None, [scale / 100 for scale in scales], **options)
            record(0, [mode, corners, antialias], scales, [x], out)
    for padding in range(3 if mode != 1 and rank != 3 else 0):
        grid = values([shape[0], *result[2:], rank - 2], 3, 1020, 1023)
        name = ["nearest", "", "bilinear", "bicubic"][mode]
        outside = ["zeros", "border", "reflection"][padding]
        out = functional.grid_sample(x, grid, name, outside, bool(corners))
        record(2, [mode, corners, padding], none, [x, grid], out)
for shape, amounts in [([2, 3, 11], [-3, 7]), ([1, 2, 3, 7, 4], [3, 2, 4, -2, 0, 2])]:
    for mode, name in enumerate(["constant", "reflect", "replicate", "circular"]):
        x = values(shape, 1)
        out = functional.pad(x, amounts, name, 2.5 if mode == 0 else None)
        record(1, [mode, 0, 0], amounts[::2][::-1], [x], out)
