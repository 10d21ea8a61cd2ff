"""Element-wise operators beside PyTorch's own: their edges, strides and errors."""

import itertools
import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import special

import samebits.torch

REALS = [torch.float32, torch.float64, torch.bfloat16, torch.float16]
SIZES = [0.0, 1e-30, 1e-4, 0.3, 0.5, 1, 1.5, 2, 2.5, 3, 6, 9.75, 19.5, 20.5, 26, 80.25, math.inf]
EDGES = [*SIZES, *(-x for x in SIZES), math.nan]


def drawn(*shape, dtype=torch.float32):
    return torch.from_numpy(np.random.default_rng(sum(shape)).normal(size=shape)).to(dtype)


def bits(x):
    return x.contiguous().view(-1).view(torch.uint8).tolist()


def both(function):
    """Our result, and PyTorch's."""
    with samebits.torch.enable():
        ours = function()
    return ours, function()


def assert_agrees(calls, **tolerances):
    ours, theirs = both(lambda: {name: call() for name, call in calls.items()})
    for name in calls:
        torch.testing.assert_close(
            ours[name], theirs[name], equal_nan=True, msg=f"{name}: {{}}".format, **tolerances
        )


ACTIVATIONS = [
    *(F.relu, F.relu6, F.elu, F.selu, F.celu, F.leaky_relu, F.softplus, F.logsigmoid),
    *(F.hardsigmoid, F.hardshrink, F.softshrink, F.hardswish, F.mish),
]
UNARY = [
    *(torch.frac, torch.angle, torch.sgn, torch.logit, torch.erfinv, torch.lgamma, torch.digamma),
    *(special.entr, special.ndtri, special.log_ndtr, special.erfcx, special.i0e, special.i1e),
    *(special.spherical_bessel_j0, torch.frexp),
]
BINARY = [
    *(torch.floor_divide, torch.remainder, torch.fmod, torch.fmax, torch.fmin, torch.nextafter),
    *(torch.logaddexp, torch.logaddexp2, torch.xlogy, special.xlog1py),
]


@pytest.mark.parametrize("dtype", REALS[:2])
def test_edges_agree(dtype):
    x = torch.tensor(EDGES, dtype=dtype)
    finite = x[x.isfinite()]
    calls = {f: lambda f=f: f(x) for f in UNARY + ACTIVATIONS}
    calls |= {f: lambda f=f: f(x, x[:, None]) for f in BINARY}
    calls |= {f: lambda f=f: f(finite) for f in (torch.i0, special.i1, torch.sinc)}
    calls |= {p: lambda p=p: x**p for p in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 1.5)}
    calls["ldexp"] = lambda: torch.ldexp(x.expand(3, -1), torch.tensor([[-3], [0], [20]]))
    calls[torch.angle] = lambda: (x + 0).angle()  # PyTorch's versions disagree about -0
    del calls[torch.fmod], calls[torch.remainder]  # PyTorch's vectors overflow in the quotient
    assert_agrees(calls)


def test_gradients_agree_at_the_corners():
    x = torch.tensor([each for each in EDGES if math.isfinite(each)], requires_grad=True)
    assert_agrees({f: lambda f=f: torch.autograd.grad(f(x).sum(), x) for f in ACTIVATIONS})


def test_relu_stops_an_infinite_gradient(enabled):
    x = torch.tensor([-1.0, 0, 4], requires_grad=True)
    F.relu(x).sqrt().sum().backward()
    F.threshold(x, 0, 0).sqrt().sum().backward()
    assert x.grad.tolist() == [0, 0, 0.5]


def test_special_functions_keep_the_digits_of_double():
    x = drawn(500, dtype=torch.float64)
    wide, tails = x * 12, (-x.abs() * 200).exp()
    calls = {
        f: lambda f=f: f(wide) for f in (special.erfcx, special.log_ndtr, torch.i0, special.i1)
    }
    calls |= {f: lambda f=f: f(wide.abs() + 2.5) for f in (torch.lgamma, torch.digamma)}
    calls |= {n: lambda n=n: torch.polygamma(n, wide.abs()) for n in (2, 5)}
    calls["erfinv"] = lambda: torch.erfinv(y)
    calls["ndtri"] = lambda: special.ndtri(tails)
    calls["zeta"] = lambda: special.zeta(wide.abs() + 1, x.abs().flip(0))
    y = (x * 4).tanh()
    assert_agrees(calls, rtol=1e-12, atol=0)


def test_erfinv_of_floats_is_the_rounded_double():
    y = (drawn(2000) * 3).tanh()
    expected = y.double().erfinv().float()
    with samebits.torch.enable():
        assert bits(y.erfinv()) == bits(expected)


def test_remainders_are_pythons(enabled):
    pairs = list(itertools.product([-7.5, -1e30, 0.3, 1.0, 6.0, 1e17], [-2.0, 0.1, 3.0]))
    a, b = torch.tensor(pairs, dtype=torch.float64).T
    assert (a % b).tolist() == [x % y for x, y in pairs]
    assert (a // b).tolist() == [x // y for x, y in pairs]


def test_addcmul_rounds_the_product_and_then_the_rest():
    a, b, c = drawn(3, 70_000)
    expected = ((b * c).double() * 0.375 + a.double()).float()
    with samebits.torch.enable():
        assert torch.equal(a.addcmul_(b, c, value=0.375), expected)


@pytest.mark.parametrize("dtype", REALS)
def test_formulas_do_not_depend_on_strides_threads_or_tiles(enabled, dtype):
    a, b, c = drawn(3, 300, 251, dtype=dtype)
    expected = torch.addcdiv(a, b, c[0], value=0.3)
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        turned = a.T.contiguous().T
        assert torch.equal(turned.addcdiv_(b, c[0].repeat(300, 1), value=0.3), expected)
        assert torch.equal(torch.addcdiv(a[:, 7], b[:, 7], c[0, 7], value=0.3), expected[:, 7])
    finally:
        torch.set_num_threads(threads)


def test_an_output_may_overlap_an_input(enabled):
    for call in (
        lambda x, y: x.add_(y),
        lambda x, y: x.addcmul_(y, y),
        lambda x, y: x.addcmul_(y, y[5]),
        lambda x, y: x.copy_(y),
    ):
        x = drawn(40_000)
        expected = call(x[1:].clone(), x[:-1].clone())
        assert torch.equal(call(x[1:], x[:-1]), expected)


def test_results_have_pytorchs_types_and_strides():
    base = drawn(2, 3, 4, 5)
    last = base.contiguous(memory_format=torch.channels_last)
    operands = [
        *(base, last, base.mT.contiguous().mT.double(), last[:, :, :1, :1], base[0, 0, 0].half()),
        *(base[:, :1], last.long(), base[0, 0, 0, 0].double(), base[:1].expand_as(base)),
        *(last.bfloat16(), base[:, :, :1, :1].contiguous(), torch.tensor(2)),
    ]

    def looks():
        results = [f(a) for a in operands for f in (torch.exp, torch.erfinv, lambda x: x * 2.5)]
        for a, b in itertools.product(operands, repeat=2):
            results += [a * b, a.add(b, alpha=2), torch.fmax(a, b)]
        return [(y.dtype, y.shape, y.stride()) for y in results]

    ours, theirs = both(looks)
    assert ours == theirs


def test_a_wide_factor_without_axes_is_not_narrowed(enabled):
    assert (torch.full((2,), 0.25).half() * torch.tensor(65536.0)).tolist() == [16384, 16384]


def test_more_than_eight_axes():
    x = drawn(*[2] * 9, 3)
    assert_agrees(
        {
            "product": lambda: x * x[0, ..., :1].transpose(0, 4) + 1,
            "formula": lambda: F.elu(x.clone(), inplace=True),
            "cast": lambda: x.transpose(0, 9).half(),
            "integers": lambda: x.long() + 1,
        }
    )


def test_complex_arithmetic():
    z, w = torch.view_as_complex(drawn(2, 6, 2))

    def rotated():
        x = drawn(6, 2).requires_grad_()
        y = torch.view_as_complex(x) * torch.polar(z.real, w.real)
        return y, torch.autograd.grad(torch.view_as_real(y)[:, 0].sum(), x)

    def filtered():
        x = drawn(4, 2, 4).requires_grad_()
        weight = z.view(2, 1, 3).clone().requires_grad_()
        y = torch.fft.irfft(torch.einsum("bix,iox->box", torch.fft.rfft(x), weight) + w[:3])
        return y, torch.autograd.grad(y.sin().sum(), (x, weight))

    assert_agrees(
        {
            "sums": lambda: -z + w.conj() - 2j + z.real.add(w, alpha=3),
            "products": lambda: z * w / z.flip(0) / 3 * z.cdouble() ** 2,
            "parts": lambda: (z.abs(), z.angle(), z.sgn(), z.exp(), z.clone().mul_(w)),
            "rotary": rotated,
            "reductions": lambda: (z.conj().sum(), z.view(2, 3).mean(1), z.norm(), z.norm(1)),
            "dots": lambda: (z.dot(w.conj()), z.vdot(w), z.view(2, 3).mH @ w.view(2, 3)),
            "addmv": lambda: z[:2].addmv(w.view(2, 3), z[3:], beta=2j, alpha=1 - 1j),
            "Fourier layer": filtered,
        },
        rtol=1e-5,
        atol=1e-5,
    )
    with samebits.torch.enable(), pytest.raises(samebits.torch.RefusedOperator, match="complex"):
        z.sin()


def test_rejects_what_pytorch_rejects():
    x, i = torch.ones(2, 3), torch.ones(2, 3, dtype=torch.int64)
    calls = [
        lambda: x + torch.ones(2),
        lambda: x[0].add_(x),
        lambda: x[:1].expand(2, 3).mul_(2),
        lambda: x[:1].expand(2, 3).copy_(i),
        lambda: x.copy_(torch.ones(4)),
        lambda: i.mul_(0.5),
        lambda: i.exp_(),
        lambda: i.add(i, alpha=0.5),
        lambda: x.add(x, alpha=True),
        lambda: 1.0 - (x > 0),
        lambda: x.lerp(x.double(), 0.5),
        lambda: i.addcdiv(i, i),
        lambda: x.div(x, rounding_mode="up"),
        lambda: x.clamp(),
        lambda: F.leaky_relu(i),
        lambda: F.gelu(x, approximate="erf"),
        lambda: F.glu(x),
        lambda: F.softshrink(x, -1),
        lambda: x.polygamma(-1),
        lambda: torch.arange(0.0, 1, -1),
        lambda: torch.arange(0.0, 1, 0),
        lambda: torch.linspace(0, 1, -1),
    ]

    def errors():
        for call in calls:
            with pytest.raises(RuntimeError) as caught:
                call()
            assert caught.type is not samebits.torch.RefusedOperator

    both(errors)
    assert x.tolist() == i.tolist() == [[1] * 3] * 2


def test_ranges_and_windows():
    assert_agrees(
        {
            "arange": lambda: (torch.arange(1, -2, -0.3), torch.arange(5), torch.arange(0.0)),
            "linspace": lambda: [torch.linspace(-3, 7.5, n) for n in (0, 1, 2, 9)],
            "whole": lambda: torch.linspace(-3.5, 70, 9, dtype=torch.int32),
            "logspace": lambda: torch.logspace(-2, 3, 7, base=3),
            "hann": lambda: (torch.hann_window(9), torch.blackman_window(8)),
            "kaiser": lambda: [torch.kaiser_window(n, n > 7, 5) for n in (0, 1, 7, 8)],
        }
    )
    with samebits.torch.enable():
        assert torch.linspace(0.1, 0.7, 50, dtype=torch.float64)[[0, -1]].tolist() == [0.1, 0.7]


def trained(optimizer, scaled=False, **options):
    weights = [torch.nn.Parameter(drawn(5, 3)), torch.nn.Parameter(drawn(4, 2).T)]
    step = optimizer(weights, lr=0.1, weight_decay=0.05, **options)
    scaler = torch.amp.GradScaler("cpu", growth_interval=2, enabled=scaled)
    for i in range(6):
        for w in weights:
            w.grad = scaler.scale(w.detach() * w.detach() - i)
        if scaled and i == 3:
            weights[0].grad[0, 0] = math.inf
        scaler.step(step)
        scaler.update()
    return weights, scaler.get_scale()


@pytest.mark.parametrize("form", ["fused", "foreach"])
def test_optimizers(form):
    cases = [
        (torch.optim.Adam, {"amsgrad": True, "maximize": True}),
        (torch.optim.Adam, {"maximize": True}),
        (torch.optim.AdamW, {"scaled": True}),
        (torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
        (torch.optim.SGD, {"momentum": 0.5, "dampening": 0.2, "scaled": True}),
        (torch.optim.Adagrad, {"lr_decay": 0.1}),
    ]
    assert_agrees(
        {i: lambda c=c: trained(c[0], **c[1], **{form: True}) for i, c in enumerate(cases)},
        rtol=1e-4,
        atol=1e-5,
    )


@pytest.mark.parametrize("dtype", REALS)
def test_fused_adam_does_not_depend_on_strides(enabled, dtype):
    def stepped(layout, gradient_layout):
        w = torch.nn.Parameter(layout(drawn(2, 3, 4, 5, dtype=dtype)))
        step = torch.optim.AdamW([w], fused=True)
        for i in range(3):
            w.grad = gradient_layout(w.detach() - i)
            step.step()
        return bits(w.detach())

    layouts = [torch.Tensor.contiguous, lambda x: x.contiguous(memory_format=torch.channels_last)]
    first, *others = (stepped(*each) for each in itertools.product(layouts, repeat=2))
    assert others == [first] * 3
    assert first != bits(drawn(2, 3, 4, 5, dtype=dtype))


def test_gradients_at_nan_and_at_infinite_bounds(enabled):
    x = torch.tensor([math.nan, -math.inf, math.inf, 0, 1], requires_grad=True)

    def slopes(y):
        return torch.autograd.grad(y, x, torch.ones(5))[0]

    assert (
        slopes(F.hardtanh(x, 0, math.inf)).tolist()
        == slopes(F.relu6(x)).tolist()
        == [1, 0, 0, 0, 1]
    )
    assert slopes(F.elu(x)).isnan().tolist() == [True, False, False, False, False]
