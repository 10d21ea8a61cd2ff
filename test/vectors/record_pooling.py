"""Prints torch_pooling.txt: PyTorch's pooling in double, on seeded values."""

import random
import sys

import torch
from recorded import fractions, summary


def pooled(x, is_maximum, ceil_mode, counts_padding, divisor, axes):
    _, output, size, stride, padding, dilation = zip(*axes, strict=True)
    name = ("adaptive_" if size[0] == 0 else "") + ("max" if is_maximum else "avg")
    call = getattr(torch.nn.functional, f"{name}_pool{len(axes)}d")
    if size[0] == 0:
        return call(x, output, return_indices=True) if is_maximum else (call(x, output),)
    if is_maximum:
        return call(x, size, stride, padding, dilation, bool(ceil_mode), return_indices=True)
    more = [divisor] if divisor else []
    return (call(x, size, stride, padding, bool(ceil_mode), bool(counts_padding), *more),)


def random_axis(is_maximum, is_adaptive):
    if is_adaptive:
        return [random.randint(1, 12), random.randint(1, 7), 0, 1, 0, 1]
    size = random.randint(1, 5)
    dilation = random.randint(1, 3) if is_maximum else 1
    padding = random.randint(0, size // 2)
    return [
        size * dilation + random.randint(0, 8),
        0,
        size,
        random.randint(1, 4),
        padding,
        dilation,
    ]


print(f"# PyTorch {torch.__version__}, by record_pooling.py: pooling of 2 x 3 planes, f64.")
print("# is_maximum ceil_mode count_include_pad divisor_override rank, then for each axis input")
print(
    "# output size stride padding dilation, where size 0 is adaptive, and recorded.py's ARRAY for"
)
print("# out, for the gradient and for a maximum's positions.")
random.seed(1)
for number in range(int(sys.argv[1]) if sys.argv[1:] else 60):
    is_maximum, rank, is_adaptive = number % 2, 1 + number % 3, number % 5 == 0
    divisor = random.choice([0, 0, 7, -2]) if rank > 1 and not is_adaptive else 0
    options = [is_maximum, random.randint(0, 1), random.randint(0, 1), divisor]
    axes = [random_axis(is_maximum, is_adaptive) for _ in range(rank)]
    x = fractions([2, 3, *(axis[0] for axis in axes)], 1, 8)
    x = (x.floor() if is_maximum else x).requires_grad_()
    out, *positions = pooled(x, *options, axes)
    for axis, size in zip(axes, out.shape[2:], strict=True):
        axis[1] = size
    (gradient,) = torch.autograd.grad(out, x, fractions(out.shape, 2))
    numbers = [value for axis in axes for value in axis]
    print(*options, rank, *numbers, *map(summary, [out, gradient, *positions]))
