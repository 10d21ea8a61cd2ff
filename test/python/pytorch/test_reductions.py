"""Reductions, scans and sorting: their bits, ties and errors."""

import math

import numpy as np
import pytest
import torch

import samebits
import samebits.torch


@pytest.fixture(scope="module", autouse=True)
def enabled_throughout(pytorch_ties):
    with samebits.torch.enable():
        yield


def wide_ranging(*shape):
    """Values whose sum depends on its order."""
    rng = np.random.default_rng(1)
    values = rng.normal(size=shape) * np.ldexp(1.0, rng.integers(-12, 12, shape))
    return torch.from_numpy(values.astype(np.float32))


def same(a, b):
    """In every bit, except those of a NaN."""
    if isinstance(a, tuple):
        return all(same(x, y) for x, y in zip(a, b, strict=True))
    return (a.dtype, a.shape, repr(a.tolist())) == (b.dtype, b.shape, repr(b.tolist()))


@pytest.mark.parametrize("dims", [(0,), (1,), (2,), (2, 0), (0, 1, 2)])
def test_a_sum_has_the_bits_of_the_library(dims):
    x = wide_ranging(9, 33, 70)
    assert x.sum(dims).numpy().tobytes() == np.asarray(samebits.sum(x.numpy(), dims)).tobytes()


def test_a_running_sum_is_the_sum_of_each_prefix():
    x = wide_ranging(100)
    assert same(x.cumsum(0), torch.stack([x[: i + 1].sum() for i in range(100)]))


ALONG_ROWS = {
    "sum": lambda x: x.sum(-1),
    "mean": lambda x: x.mean(-1),
    "var": lambda x: x.var(-1),
    "std": lambda x: x.std(-1, correction=0.5),
    "prod": lambda x: (1 + x / 1e5).prod(-1),
    "norm": lambda x: x.norm(dim=-1),
    "3-norm": lambda x: x.norm(3, dim=-1),
    "logsumexp": lambda x: x.logsumexp(-1),
    "cumsum": lambda x: x.cumsum(-1),
    "logcumsumexp": lambda x: x.logcumsumexp(-1),
    "max": lambda x: x.sign().max(-1).indices,
    "topk": lambda x: x.sign().topk(20).indices,
}


@pytest.mark.parametrize("name", ALONG_ROWS)
def test_a_row_depends_on_neither_batch_nor_strides_nor_threads(name):
    f, x = ALONG_ROWS[name], wide_ranging(40, 2000)
    threads = torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        whole = f(x)
        torch.set_num_threads(3)
        assert torch.equal(f(x), whole)
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(f(x.T.contiguous().T), whole)
    assert torch.equal(f(x[7]), whole[7])
    deep = x.view(2, 2, 2, 5, 1, 1, 1, 1, 1, 2000)  # more axes than the library takes
    if name not in ("prod", "3-norm", "max", "topk", "std"):  # those also work on each element
        assert torch.equal(f(deep).view(whole.shape), whole)


@pytest.mark.parametrize("foreach", [False, True])
def test_clipping_takes_the_norm_of_the_norms(foreach):
    parts = list(wide_ranging(3, 5000))
    expected = torch.stack([part.square().sum().sqrt() for part in parts]).square().sum().sqrt()
    assert same(torch.nn.utils.get_total_norm(parts, foreach=foreach), expected)


def test_no_axes_are_all_of_them():
    x = torch.tensor([[1.0, 2.0], [3.0, 6.0]])
    assert [f(x, ()).item() for f in (torch.sum, torch.mean, torch.amax)] == [12, 3, 6]


def test_16_bits_are_rounded_once():
    x = torch.ones(3000, dtype=torch.bfloat16)
    assert x.sum().item() == x.cumsum(0)[-1].item() == 3008


def test_norms_and_deviations_overflow_only_if_their_value_does():
    for scale in (1e30, 1e-30):
        x = torch.tensor([-scale, scale])
        found = [x.std(correction=0), x.norm(), x.norm(4), x.norm(-4)]
        expected = [scale * factor for factor in (1, 2**0.5, 2**0.25, 2**-0.25)]
        assert [each.item() for each in found] == pytest.approx(expected, rel=1e-6, abs=0)


TIED = torch.tensor(
    [
        [-0.0, 0.0, -0.0, -1.0, 0.0],
        [0.0, -0.0, 1.0, 0.0, 1.0],
        [2.0, math.nan, math.inf, math.nan, -math.inf],
        [-math.inf] * 5,
    ]
)
DEFINED_TIES = {
    "argmax": lambda x: (x.argmax(1), x.argmax(0), x.argmax()),
    "long argmax": lambda x: x.repeat_interleave(300, 1).argmax(1),
    "argmin": lambda x: (x.argmin(1), x.argmin(0), x.argmin()),
    "max": lambda x: x.max(1),
    "min": lambda x: x.min(1),
    "cummax": lambda x: x.cummax(1),
    "cummin": lambda x: x.cummin(1),
    "sort": lambda x: x.sort(stable=True),
    "descending": lambda x: x.sort(stable=True, descending=True),
    "median": lambda x: x.median(1),
    "nanmedian": lambda x: x.nanmedian(1),
    "unique_consecutive": lambda x: x.unique_consecutive(True, True),
    "norms": lambda x: tuple(x.norm(p, 1).isfinite() for p in (0, 1, 3, -1, math.inf, -math.inf)),
    "logcumsumexp": lambda x: x[2:].logcumsumexp(1),
}


@pytest.fixture(scope="module")
def pytorch_ties():
    return {name: call(TIED) for name, call in DEFINED_TIES.items()}


@pytest.mark.parametrize("name", DEFINED_TIES)
def test_ties_zeros_and_nan_are_as_in_pytorch(pytorch_ties, name):
    assert same(DEFINED_TIES[name](TIED), pytorch_ties[name])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64, torch.uint8])
def test_open_ties_go_by_position(dtype):
    x = torch.tensor([1, 0, 2] * 40, dtype=dtype)
    assert x.topk(30).indices.tolist() == list(range(2, 90, 3))
    assert x.topk(3, largest=False, sorted=False).indices.tolist() == [1, 4, 7]
    assert x.argsort()[:40].tolist() == list(range(1, 120, 3))
    assert x.kthvalue(42).indices.item() == 3
    assert [each.item() for each in x.mode()] == [0, 118]


def test_the_first_zero_stands_for_both():
    assert same(torch.tensor([1.0, -0.0, 0.0]).unique(), torch.tensor([-0.0, 1.0]))


@pytest.mark.parametrize("width", [1, 2, 5, 11])
def test_unique_rows_are_in_the_order_of_a_dictionary(width):
    rows = np.random.default_rng(2).integers(-1, 1, (300, width))
    found = torch.from_numpy(rows).unique(dim=0, return_inverse=True, return_counts=True)
    expected = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    assert [x.view(-1).tolist() for x in found] == [x.ravel().tolist() for x in expected]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (IndexError, lambda x: x.sum(2)),
        (RuntimeError, lambda x: x.sum((1, -1))),
        (RuntimeError, lambda x: x.long().mean()),
        (RuntimeError, lambda x: x[:0].max()),
        (IndexError, lambda x: x[:0].argmax(0)),
        (RuntimeError, lambda x: x.topk(4)),
        (RuntimeError, lambda x: x.kthvalue(0)),
        (RuntimeError, lambda x: torch.sum(x, 0, dtype=torch.float64, out=torch.empty(3))),
        (RuntimeError, lambda x: torch.linalg.vector_norm(x[:0], math.inf)),
        (RuntimeError, lambda x: x.histc(0)),
    ],
)
def test_what_pytorch_rejects_is_an_error(error, call):
    with pytest.raises(error):
        call(torch.ones(2, 3))
