"""Prints torch_nn.txt: test/nn/{axes_cases,images_kit}.hpp and others, in double."""

from collections import OrderedDict

import numpy as np
import torch
from torch.nn import functional


def values(shape, seed):
    """`test::order_sensitive<double>` with a spread of 1."""
    steps = np.arange(1, 2 * int(np.prod(shape)) + 1, dtype=np.uint64)
    x = np.uint64(seed) + steps * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    x ^= x >> 31
    bits = x[1::2] & np.uint64(0x800FFFFFFFFFFFFF) | (1022 + x[::2] % 3) << 52
    return torch.tensor(bits.view(np.float64).reshape(shape))


def holes(shape, period):
    return (torch.arange(int(np.prod(shape))) % period != 0).reshape(shape)


def attention(q, k, v, **options):
    return functional.scaled_dot_product_attention(q, k, v, enable_gqa=True, **options)


def reduced(name, x, axes, keep):
    if name == "sums":
        return x.sum(axes, keep)
    if name == "means":
        return x.mean(axes, keep)
    if name == "extremes":
        return x.amax(axes, keep) * x.amin(axes, keep)
    return x.var(axes, correction=int(keep), keepdim=keep)


def formula(name, new):
    x, y, z, w = new(3, 5, 2, 19), new(5, 1, 19), new(3, 1, 7, 1), new(19)
    if name == "broadcasts":
        yield from [x * y, y - z, z / y, z + y, w[:, None] * w, y[:0] + z * 2]
    elif name == "products":
        yield from [x @ new(3, 5, 19, 4), x @ new(5, 19, 3), z @ y, new(4, 2) @ x]
        yield from [new(2, 1, 300) @ new(2, 300, 2), z[..., :0] @ y[:, :0], z[:0] @ y]
    elif name == "vectors":
        yield from [w @ x.mT, x @ w, w @ w]
    elif name == "permutations":
        yield from [x.permute(2, 0, -1, 1), x.transpose(0, -2) ** 2, y]
    elif name == "negative_axes":
        yield torch.cat([x[..., 1:4], x], -1).select(-2, 1).flatten(-2).reshape(-1, 6)
    elif name == "softmaxes":
        for axis in (0, -3, -1):
            yield from [x.softmax(axis), x.log_softmax(axis)]
    elif name == "scans":
        yield from [x.cumsum(axis) for axis in (0, 1, -1)]
    elif name == "choices":
        for mask, a, b in [(holes(x.shape, 3), x, y), (holes((7, 1), 2), y, z)]:
            yield torch.where(mask, a, b) * torch.where(mask, 3, a)
    elif name == "activations":
        yield functional.gelu(2 * x) * functional.gelu(functional.silu(2 * x), approximate="tanh")
    elif name == "attention":
        q, k, v = new(2, 4, 5, 8), new(2, 2, 9, 8), new(2, 2, 9, 3)
        yield from [attention(q, k, v, is_causal=True), attention(q, q, q, is_causal=True)]
        bias = torch.where(holes((5, 9), 4), new(4, 1, 9), -torch.inf)
        yield attention(q, k, v, scale=0.25, attn_mask=bias)
    elif name == "heads":
        parts = [(new(2, 5, 32), 4), (new(2, 9, 16), 2), (new(2, 9, 6), 2)]
        q, k, v = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part, heads in parts)
        back = torch.arange(5)[:, None] + 4 - torch.arange(9)
        yield attention(q, k, v, attn_mask=(back >= 0) & (back < 6)).transpose(1, 2).flatten(2)
    else:
        for axes in [(0, -1), (3, 1), (-3,), (1, 2), (0, 1, 2, 3)]:
            yield reduced(name, x, axes, axes[0] == 0)
        if name == "extremes":
            yield reduced(name, torch.cat([y, y]), (0,), False)


def convolutions(x, new):
    w, b = new(4, 2, 3, 2), new(4)
    yield functional.conv2d(x, w, b, (2, 1), 1, groups=2)
    yield functional.conv_transpose2d(x, w, b, 2, 0, (1, 0), 2, (1, 2))
    yield functional.conv_transpose2d(x.detach(), w)
    yield functional.conv1d(x.flatten(2), w.reshape(3, 4, 4).detach())
    yield functional.conv2d(x, x)


def pools(x, _):
    yield functional.max_pool2d(x, 3, 2, 1, ceil_mode=True)
    yield functional.max_pool2d(x.detach(), 2)
    yield functional.avg_pool2d(x, (2, 3), padding=1, count_include_pad=False)
    yield functional.adaptive_max_pool2d(x, (3, 4))
    yield functional.adaptive_avg_pool2d(x, 2)


def norms(x, new):
    w, b, wide = new(4), new(4), new(6)
    yield functional.batch_norm(x, None, None, w, b, training=True, eps=0.25)
    yield functional.group_norm(x, 2, w, b)
    yield functional.group_norm(x.detach(), 4) + b[:, None, None]
    yield functional.layer_norm(x * x, [6], wide, wide, 0.5)
    yield functional.layer_norm(x, [6])
    yield functional.rms_norm(x, [6], wide)


def resamplings(x, new):
    grid = new(2, 3, 2, 2) / 3
    yield functional.interpolate(x, (7, 4), mode="bilinear", align_corners=True)
    yield functional.interpolate(x, scale_factor=(2, 1.5))
    yield functional.pad(x, (2, 0, 1, 3), "reflect")
    yield functional.pad(x, (-1, 2), value=3)
    yield functional.grid_sample(x, grid, align_corners=False)
    yield functional.grid_sample(x.detach(), grid, "bicubic", align_corners=True)


def losses(x, new):
    w, wide = new(4).abs().detach(), new(6).abs().detach()
    shares = new(2, 4, 5, 6).softmax(1).detach()
    labels = (torch.arange(60) * 7 % 5 - 1).reshape(2, 5, 6)
    yield functional.cross_entropy(x, labels, w, ignore_index=-1, label_smoothing=0.25)
    yield functional.cross_entropy(x, labels, ignore_index=-1, reduction="none")
    yield functional.cross_entropy(x, shares, w, reduction="none")
    yield functional.nll_loss(x, labels, w, ignore_index=-1, reduction="sum")
    yield functional.binary_cross_entropy(x.sigmoid(), shares, wide)
    yield functional.binary_cross_entropy_with_logits(x, shares, reduction="none", pos_weight=wide)


def elements(x, new):
    y, zeros = new(5, 1), x.relu()
    yield x.abs() + (x - x.detach()).abs()
    yield x.clamp(-1, 2.5)
    yield functional.leaky_relu(x) * functional.leaky_relu(x, 3)
    yield x.abs() ** y + x**3 + 2**y
    yield zeros ** (1 + y.abs()) + (x - x.detach()) ** 0
    yield x.minimum(y) * x.maximum(torch.ones(()))
    yield x.maximum(zeros) * zeros.minimum(x)
    for mask in [x < zeros, zeros <= x, zeros > 0, x >= y, zeros == 0, x != zeros]:
        yield torch.where(mask, x, y)


def folds(x, _):
    holed = x - (x * (x < -1)).detach()
    yield holed.prod(1)
    yield x.prod(0, True).prod(-1, True) / 1024
    yield torch.linalg.vector_norm(x)
    yield torch.linalg.vector_norm(holed, dim=0)
    yield torch.linalg.vector_norm(holed, 1, (1, 2))
    yield torch.linalg.vector_norm(torch.cat([x, -x], 3), torch.inf, -1, True)
    yield x.logsumexp((0, 2)) + x.flatten().logsumexp(0)


def weighed(y):
    return (y * values(y.shape, y.numel())).sum()


def show(name, parts):
    flat = torch.cat([part.detach().flatten() for part in parts])
    terms = flat * values([flat.numel()], 9)
    sums = np.array([terms[first::6].sum().item() for first in range(6)])
    print(name, flat.numel(), 6, *(f"{word:x}" for word in sums.view(np.uint64)))


def show_formula(name, results_of):
    variables = []

    def new(*shape):
        variables.append(values(shape, len(variables)).requires_grad_())
        return variables[-1]

    results = list(results_of(new))
    gradients = torch.autograd.grad(sum(map(weighed, results)), variables, materialize_grads=True)
    shaped = [part for y in results for part in (torch.tensor(y.shape).double(), y)]
    show(name, [*shaped, *gradients])


def show_layer():
    layer = torch.nn.MultiheadAttention(12, 3, batch_first=True).double()
    for i, p in enumerate(layer.parameters()):
        p.data = values(p.shape, i) / 8
    x, memory = values([2, 5, 12], 10).requires_grad_(), values([2, 7, 12], 11).requires_grad_()
    own = layer(x, x, x, attn_mask=torch.ones(5, 5).triu(1).bool())[0]
    y = layer(own, memory, memory, key_padding_mask=~holes((2, 7), 3))[0]
    gradients = torch.autograd.grad(weighed(y), [x, memory, *layer.parameters()])
    print("#", *(name for name, _ in layer.named_parameters()))
    show("layer", [y, *gradients])


def show_image_network():
    layers = {
        "down": torch.nn.Conv2d(2, 6, (3, 2), 2, 1, bias=False),
        "batch": torch.nn.BatchNorm2d(6, momentum=0.25),
        "leaky": torch.nn.LeakyReLU(),
        "up": torch.nn.ConvTranspose2d(6, 4, 2, 2, output_padding=1, groups=2),
        "group": torch.nn.GroupNorm(2, 4),
        "pool": torch.nn.MaxPool2d(2),
        "layer": torch.nn.LayerNorm(3, bias=False),
        "flatten": torch.nn.Flatten(),
        "rms": torch.nn.RMSNorm(36, 0.125),
    }
    model = torch.nn.Sequential(OrderedDict(layers)).double()
    for i, p in enumerate([model.down.weight, model.up.weight, model.up.bias]):
        p.data = values(p.shape, i)
    images = values([3, 2, 5, 4], 20)
    sgd = torch.optim.SGD(model.parameters(), 0.125)
    for step in range(3):
        sgd.zero_grad()
        functional.cross_entropy(
            model.train(step != 1)(images), torch.tensor([35, 0, 7])
        ).backward()
        sgd.step()
    state = model.state_dict()
    print("#", *state)
    del state["batch.num_batches_tracked"]
    show("image_network", [model.eval()(images), *state.values()])


def show_frozen(name, make):
    a, b = values([5], 0).requires_grad_(), values([5], 1).requires_grad_()
    optimizer = make([a, b])
    for step in range(6):
        b.requires_grad_(step not in (0, 2, 3))
        optimizer.zero_grad()
        weighed(a * b * b).backward()
        optimizer.step()
    show(name, [a, b])


print(
    f"# PyTorch {torch.__version__}, by record_nn.py, f64. A name, a count of results, and an ARRAY"
)
print("# with the sums of every sixth result times a seeded weight.")
NAMES = """broadcasts products vectors permutations negative_axes softmaxes sums means variances
extremes scans choices activations attention heads"""
for each in NAMES.split():
    show_formula(each, lambda new, name=each: formula(name, new))
for each in (convolutions, pools, norms, resamplings, losses, elements, folds):
    show_formula(each.__name__, lambda new, of=each: of(new(2, 4, 5, 6), new))
show_image_network()
show_layer()
show_frozen("adam", lambda p: torch.optim.AdamW(p, 0.1, weight_decay=0.2))
show_frozen("sgd", lambda p: torch.optim.SGD(p, 0.01, 0.9))
