"""Prints torch_linalg.txt: PyTorch's factorizations in double, on test/linalg's seeded values."""

import numpy as np
import torch
from recorded import order_sensitive

CASES = [
    *(("qr", 2, m, n, complete, 0) for m, n in [(1, 1), (70, 37), (33, 70)] for complete in (0, 1)),
    ("qr", 5, 4, 3, 1, 0),
    ("qr", 1, 300, 5, 0, 0),
    ("qr", 1, 6, 5, 0, 1),
    *(("cholesky", b, n, n, upper, 0) for b, n in [(5, 3), (2, 101)] for upper in (0, 1)),
    *(("solve", 2, 70, 9, upper, unit) for upper in (0, 1) for unit in (0, 1)),
]


def summary(x):
    terms = x.flatten() * order_sensitive([x.numel()], 9)
    sums = np.array([terms[first::6].sum().item() for first in range(6)])
    return " ".join(["6", *(f"{word:x}" for word in sums.view(np.uint64))])


print(f"# PyTorch {torch.__version__}, by record_linalg.py: torch.linalg, f64.")
print(
    "# call batches rows columns, two flags, and an ARRAY for each result, with the sums of every"
)
print("# sixth element times a seeded weight. The flags are complete and triangular for qr, and")
print("# otherwise upper and unit diagonal.")
for case in CASES:
    call, batches, m, n, first, second = case
    x = order_sensitive([batches, m, n], 1)
    a = order_sensitive([batches, m, m], 2)
    a = torch.where(torch.eye(m, dtype=torch.bool), a.abs() + 8, a / m)
    if call == "qr":
        results = torch.linalg.qr(x.triu() if second else x, "complete" if first else "reduced")
    elif call == "cholesky":
        results = [torch.linalg.cholesky(a, upper=bool(first))]
    else:
        options = {"upper": bool(first), "unitriangular": bool(second)}
        results = [torch.linalg.solve_triangular(a, x, **options)]
    print(*case, *map(summary, results))
