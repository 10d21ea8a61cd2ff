"""Prints torch_layers.txt: PyTorch's results for the tests in test/activations."""

import functools

import torch
from torch.nn import functional


def array(values):
    width = values.element_size()
    words = values.detach().flatten().view(torch.int32 if width == 4 else torch.int64).tolist()
    return " ".join([str(len(words)), *(f"{word % 256**width:x}" for word in words)])


def with_gradient(function, x, dy):
    x = x.double().requires_grad_()
    y = function(x)
    return y, torch.autograd.grad(y, x, dy.double())[0]


def entropy(x):
    # At a logit of -inf itself, PyTorch's gradient can be NaN.
    return torch.distributions.Categorical(logits=x.clamp(min=-1e4)).entropy()


def rotary(x, interleaved):
    angles = torch.tensor([[3], [100_000]]) / 1e4 ** (torch.arange(4).double() / 4)
    pairs = x.reshape(2, 4, 2) if interleaved else x.reshape(2, 2, 4).mT
    turned = torch.view_as_real(torch.view_as_complex(pairs.contiguous()) * (1j * angles).exp())
    return (turned if interleaved else turned.mT).reshape(2, 8)


torch.manual_seed(0)
print(f"# PyTorch {torch.__version__}, by record_layers.py. A line starts with an ARRAY of f32.")

print("# x; in f64 silu, gelu and gelu with tanh; then their gradients, with dy = 1")
x = torch.linspace(-5, 4, 10) + torch.rand(10) / 8
curves = functional.silu, functional.gelu, functools.partial(functional.gelu, approximate="tanh")
values, slopes = zip(*(with_gradient(f, x, torch.ones(10)) for f in curves), strict=True)
print(*map(array, [x, *values, *slopes]))

print("# 2 rows of logits; in f64 their entropies and then the gradient, with dy = 1, -2")
x = 2 * torch.randn(2, 6)
x[1, 2] = -torch.inf
y, dx = with_gradient(entropy, x, torch.tensor([1, -2]))
print(array(x), array(torch.cat([y, dx.flatten()])))

print("# x of 2 by 8; in f64 rotary and its gradient, with dy = x, in halves and then interleaved")
x = torch.rand(2, 8) - 0.5
both = (with_gradient(functools.partial(rotary, interleaved=i), x, x) for i in (False, True))
print(array(x), *(array(result) for pair in both for result in pair))

print("# 32 cosines and 32 sines at position 100,000 for the base 100,000, all computed in f32")
angles = 100_000 * (1 / 1e5 ** (torch.arange(0, 64, 2).float() / 64))
print(array(torch.cat([angles.cos(), angles.sin()])))
