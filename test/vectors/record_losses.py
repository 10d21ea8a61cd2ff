"""Prints torch_losses.txt: PyTorch's losses in double, on seeded values."""

import random
import sys

import torch
from recorded import fractions, summary

F = torch.nn.functional


def loss_of(kind, reduction, rows, classes, has_labels, weighs, tenths):
    reduction = ["none", "sum", "mean"][reduction]
    x = fractions([rows, classes], 1, *([] if kind == 2 else [16, -8])).requires_grad_()
    targets = fractions([rows, classes], 2)
    if kind >= 2:
        weight, pos_weight = (fractions([rows, 1], seed, 2) if weighs else None for seed in (3, 4))
        if kind == 2:
            return x, F.binary_cross_entropy(x, targets, weight, reduction=reduction)
        return x, F.binary_cross_entropy_with_logits(
            x, targets, weight, reduction=reduction, pos_weight=pos_weight
        )
    if has_labels:
        targets = torch.tensor([-100 if i % 4 == 3 else i * 7 % classes for i in range(rows)])
    weight = fractions([classes], 3, 2) if weighs else None
    if kind == 1:
        return x, F.nll_loss(x, targets, weight, reduction=reduction)
    return x, F.cross_entropy(x, targets, weight, reduction=reduction, label_smoothing=tenths / 10)


print(f"# PyTorch {torch.__version__}, by record_losses.py: losses, f64.")
print("# kind reduction rows classes has_labels has_weights tenths_of_smoothing, and recorded.py's")
print("# ARRAY for out and for the gradient. The kinds are cross_entropy, nll_loss,")
print("# binary_cross_entropy and that with logits.")
random.seed(1)
for number in range(int(sys.argv[1]) if sys.argv[1:] else 84):
    kind = max(number % 7 - 3, 0)
    classes = random.choice([2, 10, 300]) if kind < 2 else 1
    has_labels = int(kind == 1 or (kind == 0 and number % 7 != 0))
    tenths = random.choice([0, 0, 1, 10]) if kind == 0 else 0
    case = [kind, number % 3, random.randint(20, 40), classes, has_labels, number % 2, tenths]
    x, out = loss_of(*case)
    (gradient,) = torch.autograd.grad(out, x, fractions([out.numel()], 5).reshape(out.shape))
    print(*case, summary(out), summary(gradient))
