"""Indexed writes and embeddings, where an index names an element more than once."""

import itertools
import math

import numpy as np
import pytest
import torch
from torch.nn import functional

import samebits
import samebits.torch


@pytest.fixture(scope="module", autouse=True)
def enabled_throughout():
    with samebits.torch.enable():
        yield


def wide_ranging(rng, shape):
    """Values whose sum depends on its order."""
    values = rng.normal(size=shape) * np.ldexp(1.0, rng.integers(-12, 12, shape))
    return np.asarray(values, np.float32)


def layouts(x):
    """Copies of an array: dense, with its axes reversed, and with gaps after rows or elements."""
    yield torch.from_numpy(x.copy())
    yield torch.from_numpy(np.asfortranarray(x).copy("K"))
    for step in (1, 2):
        room = torch.zeros(*x.shape[:-1], 2 * x.shape[-1] + 3)
        yield room[..., 1::step][..., : x.shape[-1]].copy_(torch.from_numpy(x))


def written(x, key, values, accumulate):
    """Each element's last value, or its sum with the tree of its values."""
    result = x.copy()
    cells = np.arange(x.size).reshape(x.shape)[key]
    for cell in np.unique(cells):
        own = values[cells == cell]
        result.flat[cell] = x.flat[cell] + samebits.sum(own) if accumulate else own[-1]
    return result


ALL = slice(None)
MANY = np.random.default_rng(0).integers(-3, 3, 40)
KEYS = [
    (MANY,),
    (ALL, MANY),
    (ALL, ALL, MANY),
    (MANY, MANY[::-1].copy()),
    (MANY.reshape(8, 5), ALL, MANY[:5]),
    (ALL, MANY[:, None], MANY[:7]),
    (np.array([True, False, True]), MANY[:, None]),
]


@pytest.mark.parametrize("accumulate", [False, True])
@pytest.mark.parametrize("key", KEYS)
def test_index_put_has_a_fixed_order_whatever_the_strides(key, accumulate):
    rng = np.random.default_rng(1)
    x = wide_ranging(rng, (3, 4, 5))
    values = wide_ranging(rng, x[key].shape)
    expected = written(x, key, values, accumulate)
    indices = [None if index is ALL else torch.from_numpy(index) for index in key]
    for out, source in itertools.product(layouts(x), list(layouts(values))[:2]):
        out.copy_(torch.from_numpy(x))
        torch.ops.aten.index_put_(out, indices, source, accumulate)
        assert out.numpy().tobytes() == expected.tobytes()


def test_all_ways_to_add_rows_agree():
    rng = np.random.default_rng(2)
    index, values = rng.integers(0, 5, 900), wide_ranging(rng, (900, 70))
    expected = torch.from_numpy(written(np.zeros((6, 70), np.float32), index, values, True))
    index, values, zeros = torch.from_numpy(index), torch.from_numpy(values), torch.zeros(6, 70)
    spread = index[:, None].expand(900, 70)
    table = zeros.clone().requires_grad_()
    functional.embedding(index, table).backward(values)
    for found in (
        table.grad,
        zeros.index_add(0, index.int(), values),
        zeros.scatter_add(0, spread, values),
        zeros.scatter_add(0, spread.contiguous(), values),
        zeros.scatter_reduce(0, spread, values, "sum", include_self=False),
        zeros.put(spread * 70 + torch.arange(70), values, accumulate=True),
        zeros.T.index_add(1, index, values.T).T,
    ):
        assert torch.equal(found, expected)


@pytest.mark.parametrize("dtype", [torch.bool, torch.int16, torch.float32, torch.int64])
def test_the_last_write_wins(dtype):
    index = torch.arange(90_000) % 3
    values = torch.zeros(90_000, dtype=dtype)
    values[-3::2] = 1
    zeros = torch.zeros(4, dtype=dtype)
    for found in (
        zeros.index_put((index,), values),
        zeros.scatter(0, index, values),
        zeros.index_copy(0, index, values),
        zeros.put(index, values),
    ):
        assert found.tolist() == [1, 0, 1, 0]


def test_16_bits_are_rounded_once():
    ones = torch.ones(1024, 2, dtype=torch.bfloat16)
    index = torch.zeros(1024, dtype=torch.int64)
    assert ones[:1].index_add(0, index, ones).tolist() == [[1024, 1024]]
    assert ones[0].index_add(0, index, ones[:, 0]).tolist() == [1024, 1]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_extremes_of_zeros_and_nan_do_not_depend_on_the_order(order):
    values = torch.tensor([[0.0, 1.0], [-0.0, -math.nan], [0.0, -math.inf]])[list(order)]
    index = torch.zeros(3, 2, dtype=torch.int64)
    for reduce, expected in (("amax", "[[0.0, nan]]"), ("amin", "[[-0.0, nan]]")):
        found = torch.ones(1, 2).scatter_reduce(0, index, values, reduce, include_self=False)
        assert repr(found.tolist()) == expected


def test_a_product_is_the_tree_of_its_factors():
    values = torch.from_numpy(np.random.default_rng(3).uniform(0.8, 1.2, 201).astype(np.float32))
    found = torch.ones(2).scatter_reduce(0, torch.arange(201) % 2, values, "prod")
    assert found.tolist() == [values[::2].prod().item(), values[1::2].prod().item()]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (IndexError, lambda x, i: x.index_put_((i,), torch.ones(3, 3))),
        (IndexError, lambda x, i: x.index_put_((i,), torch.tensor(1.0))),
        (IndexError, lambda x, i: x.index_put_((i * 0, i), torch.ones(3), True)),
        (IndexError, lambda x, i: x.index_add_(1, i, torch.ones(3, 3))),
        (IndexError, lambda x, i: x.index_copy_(0, i, torch.ones(3, 3))),
        (IndexError, lambda x, i: x.put_(i * 3, torch.ones(3))),
        (RuntimeError, lambda x, i: x.scatter_(1, i[None], 1.0)),
        (RuntimeError, lambda x, i: x.scatter_add_(1, i[None], torch.ones(1, 3))),
        (RuntimeError, lambda x, i: x.scatter_reduce_(1, i[None], torch.ones(1, 3), "amax")),
    ],
)
@pytest.mark.parametrize("bad", [3, -4, 2**61])
def test_a_bad_index_writes_nothing(error, call, bad):
    x = torch.zeros(3, 3)
    with pytest.raises(error, match="out of bounds"):
        call(x, torch.tensor([0, 1, bad]))
    assert not x.any()


def test_values_may_be_another_part_of_the_same_memory():
    x = torch.arange(6.0).view(3, 2)
    x[:, 0].index_add_(0, torch.tensor([2, 2, 0]), x[:, 1])
    assert x.tolist() == [[5, 1], [2, 3], [8, 5]]


def test_an_embedding_has_a_second_derivative():
    table = torch.from_numpy(np.random.default_rng(4).normal(size=(4, 2))).requires_grad_()
    index = torch.tensor([[1, 3, 1], [0, 1, 3]])
    assert torch.autograd.gradgradcheck(lambda t: functional.embedding(index, t).square(), table)


def test_the_last_of_the_widest_elements_wins():
    x = torch.zeros(3, 2, dtype=torch.complex128)
    x[torch.tensor([2, 0, 2]), 1] = torch.tensor([1j, 2 + 3j, 4 - 5j], dtype=x.dtype)
    assert x.tolist() == [[0, 2 + 3j], [0, 0], [0, 4 - 5j]]
