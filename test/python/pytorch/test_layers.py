"""Convolution, pooling, norms, losses and resampling, where `op_db` has no samples."""

import contextlib
import itertools
import math
from functools import partial

import pytest
import torch
from torch.nn import functional
from torch.utils._pytree import tree_leaves

import samebits.torch

LAST = torch.channels_last


def drawn(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)), dtype=dtype)


def with_gradients(function, *inputs):
    leaves = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
    results = tree_leaves(function(*leaves))
    if not results[0].requires_grad:
        return results
    weights = torch.tensor([i % 7 - 2.0 for i in range(results[0].numel())], dtype=results[0].dtype)
    wanted = [x for x in leaves if x.requires_grad]
    return *results, *torch.autograd.grad(results[0], wanted, weights.view(results[0].shape))


def check_all_agree(cases, **tolerances):
    """A case is a function and its inputs."""
    cases = list(cases)
    expected = [with_gradients(*case) for case in cases]
    with samebits.torch.enable():
        found = [with_gradients(*case) for case in cases]
    torch.testing.assert_close(found, expected, equal_nan=True, **tolerances)


def check_agrees(*case, **tolerances):
    check_all_agree([case], **tolerances)


def image_layers():
    weight, scale, grid = drawn(6, 3, 3, 3), drawn(6), drawn(1, 4, 5, 2)
    return {
        "conv": lambda x: functional.conv2d(x, weight, scale, 2, 1, groups=2),
        "transposed": lambda x: functional.conv_transpose2d(x, weight, None, 2, 1, 1),
        "max": lambda x: functional.max_pool2d(x, 3, 2, 1),
        "average": lambda x: functional.avg_pool2d(x, 3, 2),
        "adaptive": lambda x: functional.adaptive_avg_pool2d(x, (4, 3)),
        "batch": lambda x: functional.batch_norm(x, scale, scale.abs(), scale),
        "instance": functional.instance_norm,
        "group": lambda x: functional.group_norm(x, 3, scale, scale),
        "layer": lambda x: functional.layer_norm(x, (9, 11)),
        "rms": lambda x: functional.rms_norm(x, (11,)),
        "softmax": lambda x: x.softmax(1),
        "bicubic": lambda x: functional.interpolate(x, (13, 7), mode="bicubic"),
        "grid": lambda x: functional.grid_sample(
            x, grid.expand(len(x), -1, -1, -1), align_corners=False
        ),
        "reflect": lambda x: functional.pad(x, (3, 2, -1, 4), "reflect"),
    }


def test_bits_do_not_depend_on_layout_or_batch():
    layers, x = image_layers(), drawn(3, 6, 9, 11)
    last = x.contiguous(memory_format=LAST)
    strides = {name: layer(last).stride() for name, layer in layers.items()}
    with samebits.torch.enable():
        for name, layer in layers.items():
            expected = with_gradients(layer, x)
            assert layer(last).stride() == strides[name], name
            for other in last, x.mT.contiguous().mT:
                assert all(map(torch.equal, with_gradients(layer, other), expected)), name
            for alone, together in zip(with_gradients(layer, x[:1]), expected, strict=True):
                assert torch.equal(alone, together[:1]), name


def test_bits_do_not_depend_on_threads(enabled):
    def network(x, weight):
        y = functional.batch_norm(functional.conv2d(x, weight), None, None, training=True)
        return functional.layer_norm(functional.max_pool2d(y, 3, 2), (18,)).log_softmax(1)

    inputs, before, results = (drawn(4, 8, 40, 40), drawn(16, 8, 3, 3)), torch.get_num_threads(), []
    try:
        for threads in 1, 3:
            torch.set_num_threads(threads)
            results.append(with_gradients(network, *inputs))
    finally:
        torch.set_num_threads(before)
    assert all(map(torch.equal, *results))


def test_convolution_has_the_bits_of_matmul():
    x, weight = drawn(1, 40, 6, 6), drawn(5, 40, 3, 3)
    patches = functional.unfold(x, 3, padding=1)[0]
    expected = samebits.matmul(weight.flatten(1).numpy(), patches.numpy())
    with samebits.torch.enable():
        found = functional.conv2d(x, weight, padding=1)
    assert found.numpy().tobytes() == expected.tobytes()


@pytest.mark.parametrize(("padding", "extra"), [(0, 2), (1, 2), (3, 1)])
def test_output_padding_beyond_the_stride(padding, extra):
    check_agrees(
        lambda x, w: functional.conv_transpose1d(x, w, None, 1, padding, extra, dilation=3),
        drawn(2, 3, 8, dtype=torch.float64),
        drawn(3, 2, 3, dtype=torch.float64),
    )


@pytest.mark.parametrize("name", ["conv", "transposed", "max", "group", "layer", "rms", "softmax"])
def test_second_derivatives(name):
    layer, x = image_layers()[name], drawn(2, 6, 9, 11)

    def slope(x):
        return torch.autograd.grad(layer(x).pow(3).sum(), x, create_graph=True)

    expected = with_gradients(slope, x)[1]
    with samebits.torch.enable():
        found = with_gradients(slope, x)[1]
    assert (found - expected).abs().max() < 1e-5 * expected.abs().max()


@pytest.mark.parametrize("pool", [functional.max_pool2d, functional.adaptive_max_pool2d])
def test_the_last_nan_wins_a_window(pool):
    x = drawn(2, 2, 5, 6)
    check_agrees(lambda x: pool(x, 2, return_indices=True), x.masked_fill(x > 0.3, math.nan))


@pytest.mark.parametrize("eps", [1e-5, 1e-12])
def test_a_constant_set_keeps_its_epsilon_in_the_gradient(eps, enabled):
    x, dy = torch.full((1, 1, 4), 1000.0, requires_grad=True), torch.tensor([[[3.0, 1, 0, 0]]])
    for y in functional.layer_norm(x, (4,), eps=eps), functional.group_norm(x, 1, eps=eps):
        torch.testing.assert_close(torch.autograd.grad(y, x, dy)[0], (dy - 1) / math.sqrt(eps))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_running_statistics_and_float_parameters(dtype):
    def step(x, weight):
        mean, variance = torch.zeros(3), torch.ones(3)
        y = functional.batch_norm(x, mean, variance, weight, None, True, 0.25)
        return functional.group_norm(y, 1, weight, weight), mean, variance

    check_agrees(
        step,
        drawn(4, 3, 5).to(dtype),
        drawn(3),
        **({} if dtype == torch.float32 else {"atol": 0.1, "rtol": 0.02}),
    )


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_losses_that_meet_infinity(reduction):
    logs, labels = (
        torch.tensor([[-math.inf, 0], [-1, -2], [math.nan, 0]]),
        torch.tensor([0, 1, -100]),
    )
    binary = partial(functional.binary_cross_entropy_with_logits, reduction=reduction)
    cases = [
        (partial(functional.nll_loss, weight=weight, reduction=reduction), logs, labels)
        for weight in (None, torch.tensor([0.0, 2]))
    ]
    for logit, target in itertools.product((math.inf, -math.inf), (0.0, 0.5, 1.0)):
        cases.append((partial(binary, target=torch.tensor([target])), torch.tensor([logit])))
    check_all_agree(cases)


@pytest.mark.parametrize("zero_infinity", [False, True])
def test_ctc_with_repeated_empty_and_impossible_targets(zero_infinity):
    targets = torch.tensor([2, 2, 1, 3, 3, 3, 1])
    check_agrees(
        lambda x: functional.ctc_loss(
            x, targets, [7, 5, 4, 1], [3, 0, 3, 1], reduction="none", zero_infinity=zero_infinity
        ),
        drawn(7, 4, 4, dtype=torch.float64).log_softmax(2),
    )


def test_a_scale_that_is_not_the_ratio_of_the_sizes():
    kinds = [("nearest", 1, False), ("nearest", 2, False), ("nearest-exact", 1, False)]
    kinds += [("linear", 1, False), *itertools.product(("bilinear", "bicubic"), [2], (False, True))]
    check_all_agree(
        (
            partial(functional.interpolate, scale_factor=scale, mode=mode, antialias=antialias),
            drawn(1, 1, *[size] * axes, dtype=torch.float64),
        )
        for mode, axes, antialias in kinds
        for size, scale in ((5, 1.15), (5, 2.15), (70, 1.012))
    )


def test_resized_bytes_are_pytorchs():
    x = (drawn(1, 3, 23, 31) * 99 + 128).clamp(0, 255).byte()
    check_all_agree(
        (partial(functional.interpolate, size=size, mode=mode, antialias=antialias), x)
        for mode, antialias in itertools.product(("bilinear", "bicubic"), (False, True))
        for size in ((7, 9), (23, 50), (40, 31))
    )


@pytest.mark.parametrize(
    ("axes", "modes"), [(2, "bilinear nearest bicubic"), (3, "bilinear nearest")]
)
def test_points_that_are_not_finite(axes, modes):
    x = drawn(1, 2, *[3] * axes)
    points = [[first] + [0.2] * (axes - 1) for first in (math.nan, math.inf, -math.inf, 0.4)]
    grid = torch.tensor(points).view(*[1] * axes, 4, axes)
    check_all_agree(
        (partial(functional.grid_sample, x, grid, mode, padding, False),)
        for mode, padding in itertools.product(modes.split(), ("zeros", "border", "reflection"))
    )


def test_operators_without_samples():
    x, mask, samples = drawn(2, 2, 3, 3), drawn(2, 2, 3, 3) > 0.8, drawn(2, 2, 3).sigmoid()
    solid = partial(functional.fractional_max_pool3d, _random_samples=samples)
    flat = partial(functional.fractional_max_pool2d, _random_samples=samples[..., :2])
    cases = [
        (lambda x: functional.fold(x, (5, 6), (2, 3), (2, 1), 1, 2), drawn(2, 12, 9)),
        (partial(torch.conv_tbc, pad=1), drawn(5, 2, 3), drawn(2, 3, 4), drawn(4)),
        (lambda x: torch._masked_softmax(x, mask, 3, 2), x),
        (lambda: torch.batch_norm_update_stats(x, None, None, 0.1),),
        (lambda theta: functional.affine_grid(theta, (2, 1, 4, 5), False), drawn(2, 2, 3)),
        (torch._weight_norm, x, drawn(2, 1, 1, 1)),
        (partial(torch._weight_norm, dim=3), x, drawn(1, 1, 1, 3)),
        (lambda x: solid(x, 2, (3, 4, 2)), drawn(2, 2, 7, 9, 8)),
        (lambda x: flat(x, (2, 3), (3, 4)), drawn(2, 2, 7, 11)),
    ]
    check_all_agree(cases)


def test_what_pytorch_rejects_is_an_error():
    x = drawn(2, 3, 4, 4)
    calls = [
        lambda: functional.conv2d(x, x[:, :2]),
        lambda: functional.conv2d(x, x.double()),
        lambda: functional.conv2d(x, x, padding=-1),
        lambda: functional.max_pool2d(x, 2, padding=2),
        lambda: functional.avg_pool2d(x, 2, divisor_override=0),
        lambda: functional.layer_norm(x, (3,)),
        lambda: functional.layer_norm(x, (4,), x[0, 0, 0].bfloat16()),
        lambda: functional.nll_loss(x[0, 0], torch.tensor([0, 1, 4, 0])),
        lambda: functional.binary_cross_entropy(x, x),
        lambda: functional.multi_margin_loss(x[0, 0], torch.tensor([0, 1, -1, 0])),
        lambda: functional.max_unpool2d(x, torch.full(x.shape, 64), 2),
        lambda: x.softmax(4),
        lambda: x.long().softmax(1),
    ]
    for setting in contextlib.nullcontext, samebits.torch.enable:
        with setting():
            for call in calls:
                with pytest.raises((RuntimeError, IndexError)) as error:
                    call()
                assert not isinstance(error.value, samebits.torch.RefusedOperator)


def test_softmax_of_many_axes():
    x = drawn(*[2] * 8, 3)
    check_all_agree((partial(torch.log_softmax, dim=dim), x) for dim in (0, 4, -1))


def test_losses_of_differences_at_their_edges():
    x = torch.tensor([math.inf, -math.inf, 0, 1, 1.5, -3, 2])
    losses = [functional.mse_loss, functional.smooth_l1_loss, functional.huber_loss]
    check_all_agree(
        (partial(loss, reduction="none"), x.to(dtype), torch.ones(7, dtype=dtype))
        for loss in losses
        for dtype in (torch.float32, torch.bfloat16)
    )


@pytest.mark.parametrize("label", [3, -1])
def test_a_bad_label_is_an_index_error(enabled, label):
    with pytest.raises(IndexError, match=f"Target {label} is out of bounds"):
        functional.cross_entropy(drawn(3, 3), torch.tensor([0, -100, label]))
