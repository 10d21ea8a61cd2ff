import contextlib
import io
import math
import pathlib
import re
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import samebits

FLOATS = [np.float16, np.float32, np.float64]


def values(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    return (random.normal(size=shape) * 2.0 ** random.integers(-6, 4, shape)).astype(dtype)


def tree(x):
    """Along the last axis."""
    x = x.astype(np.result_type(x, np.float32))
    while x.shape[-1] > 1:
        pairs = x.shape[-1] // 2 * 2
        x = np.concatenate([x[..., 0:pairs:2] + x[..., 1:pairs:2], x[..., pairs:]], axis=-1)
    return x[..., 0]


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def storages(x):
    yield x
    yield np.asfortranarray(x)
    yield np.flip(np.flip(x).copy())
    yield np.repeat(x, 2, axis=-1)[..., ::2]
    yield x.astype(x.dtype.newbyteorder())
    yield np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize("dtype", FLOATS)
def test_sum_is_the_tree_in_any_storage(dtype):
    x = values((5, 131, 257), dtype)
    for stored in storages(x):
        for threads in (1, 3):
            assert_same(samebits.sum(stored, threads=threads), tree(x.ravel()))
        assert_same(samebits.sum(stored, -1), tree(x))
        across = tree(x.transpose(1, 0, 2).reshape(131, -1))
        assert_same(samebits.sum(stored, (2, 0), keepdims=True), across.reshape(1, 131, 1))


@pytest.mark.parametrize("dtype", FLOATS)
def test_dot_is_the_tree_of_products(dtype):
    x, y = values(70_001, dtype), values(70_001, dtype, 1)
    for stored in storages(x):
        assert_same(samebits.dot(stored, y), tree(x.astype(np.result_type(x, np.float32)) * y))


def test_exact_rounds_once():
    x, y = values(3000, float) ** 9, values(3000, float, 1)
    assert samebits.sum(x, exact=True) == math.fsum(x)
    products = sum(Fraction(a) * Fraction(b) for a, b in zip(x, y, strict=True))
    assert samebits.dot(x, y, exact=True) == float(products)


def test_integers_scalars_and_empty_arrays():
    assert_same(samebits.sum(np.full(1000, 100, np.int8)), np.int64(100_000))
    assert_same(samebits.sum(np.full(3, 255, np.uint8)), np.uint64(765))
    assert_same(samebits.sum([True, False, True]), np.int64(2))
    assert_same(samebits.dot([1, 2], [3, 4]), np.int64(11))
    assert_same(samebits.dot([1, 2], [0.5, 4]), np.float64(8.5))
    assert_same(samebits.sum(1.5), np.float64(1.5))
    assert_same(samebits.sum(np.ones((0, 3)), 0), np.zeros(3))
    assert_same(samebits.matmul(np.ones((2, 0)), np.ones((0, 3))), np.zeros((2, 3)))
    assert_same(samebits.matmul(np.ones((0, 2, 3)), np.ones(3)), np.zeros((0, 2)))


def test_matmul_has_the_specified_order():
    a, b = values((2, 600), float), values((600, 3), float, 1)

    def run(i, j, first):
        total = 0.0
        for k in range(first, min(first + 256, 600)):
            total = float(Fraction(a[i, k]) * Fraction(b[k, j]) + Fraction(total))
        return total

    runs = np.array([[[run(i, j, k) for k in (0, 256, 512)] for j in range(3)] for i in range(2)])
    for stored in storages(a):
        assert_same(samebits.matmul(stored, b), tree(runs))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("left", [(4,), (3, 4), (2, 1, 3, 4)])
@pytest.mark.parametrize("right", [(4,), (4, 1), (5, 4, 2)])
def test_matmul_broadcasts_as_numpy(dtype, left, right):
    a, b = (np.arange(math.prod(s)).reshape(s).astype(dtype) % 7 for s in (left, right))
    assert_same(samebits.matmul(a, b), a @ b)


def test_digest_ignores_storage():
    assert samebits.digest(np.frombuffer(b"abc", np.uint8)) == 0x44BC2CF5AD770999
    assert samebits.digest([]) == 0xEF46DB3751D8E999
    x = values((7, 9), np.float32)
    assert len({samebits.digest(stored) for stored in storages(x)}) == 1


def test_arrays_are_not_copied():
    x = np.ones((1000, 1000))
    x.flags.writeable = False
    tracemalloc.start()
    samebits.sum(x.T[::2])
    samebits.matmul(x.T, x[0])
    samebits.dot(x.ravel(), x.ravel())
    samebits.digest(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 100


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (ValueError, "x has 2 elements but y has 1", lambda: samebits.dot([1.0, 2.0], [1.0])),
        (ValueError, "takes vectors", lambda: samebits.dot(np.eye(2), np.eye(2))),
        (ValueError, "cannot multiply", lambda: samebits.matmul(np.eye(2), np.eye(3))),
        (ValueError, "axis 2", lambda: samebits.sum(np.eye(2), 2)),
        (ValueError, "more than 8 axes", lambda: samebits.sum(np.ones((1,) * 9))),
        (ValueError, "thread count", lambda: samebits.sum([1.0], threads=-1)),
        (TypeError, "not int64", lambda: samebits.matmul([[1]], [[1]])),
        (TypeError, "not complex128", lambda: samebits.sum([1j])),
        (TypeError, "not object", lambda: samebits.digest([None])),
        (TypeError, "mask", lambda: samebits.sum(np.ma.masked_invalid([math.nan]))),
    ],
)
def test_errors_name_their_cause(error, text, call):
    with pytest.raises(error, match=text):
        call()


def test_the_manual_prints_what_it_shows():
    page = (pathlib.Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    code, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL).groups()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    assert printed.getvalue() == shown
