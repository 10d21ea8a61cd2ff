"""Prints torch_elementwise.txt: PyTorch's element-wise operators in double."""

import torch

aten = torch.ops.aten
torch.manual_seed(0)
edges = torch.tensor([0, -2.5, 0.5, torch.inf, torch.nan], dtype=torch.float64)
rows = 4 * torch.randn(3, 48, dtype=torch.float64)
rows[0, :25] = edges.repeat(5)
rows[1, :25] = edges.repeat_interleave(5)
rows[2] /= 5
a, b, c = rows


def each(operator, *inputs):
    """For an operator whose last input is one number."""
    return torch.stack([operator(*rest, last.item()) for *rest, last in zip(*inputs, strict=True)])


RESULTS = {
    "add": a + b,
    "subtract": a - b,
    "multiply": a * b,
    "divide": a / b,
    "multiply_add": torch.addcmul(c, a, b),
    "lerp": torch.lerp(a, b, c),
    "fmod": torch.fmod(a, b),
    "modulo": torch.remainder(a, b),
    "negative": -a,
    "abs": a.abs(),
    "sign": a.sign(),
    "floor": a.floor(),
    "ceil": a.ceil(),
    "trunc": a.trunc(),
    "round_even": a.round(),
    "minimum_of": torch.minimum(a, b),
    "maximum_of": torch.maximum(a, b),
    "clamp": torch.clamp(a, b, c),
    "where": torch.where(a.bool(), b, c),
    "relu": a.relu(),
    "leaky_relu": each(aten.leaky_relu, a, b),
    "leaky_relu_gradient": each(lambda *x: aten.leaky_relu_backward(*x, False), a, b, c),
    "relu_gradient": aten.threshold_backward(a, b.abs(), 0),
    "tanh_gradient": aten.tanh_backward(a, b),
    "sigmoid_gradient": aten.sigmoid_backward(a, b),
    "sqrt_gradient": a / (2 * b),
    "is_less": a < b,
    "is_less_equal": a <= b,
    "is_greater": a > b,
    "is_greater_equal": a >= b,
    "is_equal": a == b,
    "is_not_equal": a != b,
}


def array(x):
    words = x.double().flatten().view(torch.uint64).tolist()
    return " ".join([str(len(words)), *(f"{word:x}" for word in words)])


print(f"# PyTorch {torch.__version__}, by record_elementwise.py, f64.")
print("# First an ARRAY with the three inputs, and then for each call its name and an ARRAY.")
print(array(rows))
for name, result in RESULTS.items():
    print(name, array(result))
