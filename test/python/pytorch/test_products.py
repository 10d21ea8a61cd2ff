import numpy as np
import pytest
import torch
from torch.nn import functional

import samebits.torch

pytestmark = pytest.mark.usefixtures("enabled")
REALS = [torch.float32, torch.float64, torch.bfloat16, torch.float16]


def noise(*shape, dtype=torch.float32):
    values = np.random.default_rng(shape).standard_normal(shape)
    return torch.from_numpy(values).to(dtype)


def test_a_product_has_the_order_of_the_specification():
    # With powers of two, products are exact, so a fused multiply-add is a rounded sum.
    a = noise(3, 700)
    b = torch.from_numpy(np.random.default_rng(0).choice(np.float32([-4, 0.5, 1]), (700, 5)))
    terms = a.numpy()[:, :, None] * b.numpy()
    runs = [np.add.accumulate(terms[:, k : k + 256], 1)[:, -1] for k in (0, 256, 512)]
    assert np.array_equal((a @ b).numpy(), (runs[0] + runs[1]) + runs[2])
    assert not np.array_equal((a @ b).numpy(), np.add.accumulate(terms, 1)[:, -1])


@pytest.mark.parametrize("dtype", REALS)
def test_every_route_gives_a_row_the_same_bits(dtype):
    x, w = noise(3, 4, 600, dtype=dtype), noise(7, 600, dtype=dtype)
    whole = x @ w.t()
    turned = x.transpose(0, 1).contiguous().transpose(0, 1)
    assert torch.equal(turned @ w.t(), whole)
    assert torch.equal(turned @ w.clone().requires_grad_().t(), whole)
    assert torch.equal((w @ x.mT).mT, whole)
    assert torch.equal(torch.einsum("abk,nk->abn", turned, w), whole)
    assert torch.equal(x[1, 2] @ w.t(), whole[1, 2])
    assert torch.equal(w @ x[1, 2], whole[1, 2])
    assert torch.equal(x @ w[3], whole[..., 3])
    assert torch.equal(x[1, 2] @ w[3], whole[1, 2, 3])
    assert torch.equal(torch.inner(x[1, 2], w.t().contiguous()[:, 3]), whole[1, 2, 3])


@pytest.mark.parametrize("dtype", REALS)
def test_a_bias_rounds_once_on_every_route(dtype):
    x, w, bias = noise(3, 4, 600, dtype=dtype), noise(7, 600, dtype=dtype), noise(7, dtype=dtype)
    wide = torch.promote_types(dtype, torch.float32)
    whole = (x.to(wide) @ w.to(wide).t() + bias.to(wide)).to(dtype)
    for part in (lambda y: y, lambda y: y.transpose(0, 1), lambda y: y[1], lambda y: y[1, 2]):
        assert torch.equal(functional.linear(part(x), w, bias), part(whole))


def test_a_beta_of_zero_ignores_nan():
    a, b = noise(2, 3), noise(3, 4)
    assert torch.equal(torch.addmm(torch.full((4,), torch.nan), a, b, beta=0), a @ b)


def test_the_result_may_replace_a_factor():
    a = noise(5, 5)
    expected = a @ a + a
    assert torch.equal(a.addmm_(a, a), expected)


@pytest.mark.parametrize(
    ("call", "shapes"),
    [
        (torch.mm, [(2, 3), (4, 2)]),
        (torch.mm, [(3,), (3, 2)]),
        (torch.bmm, [(1, 2, 3), (2, 3, 2)]),
        (torch.mv, [(2, 3), (2,)]),
        (torch.dot, [(3,), (4,)]),
        (torch.addmm, [(3,), (2, 3), (3, 2)]),
        (torch.addbmm, [(2, 2), (2, 2, 3), (3, 2, 2)]),
        (torch.addr, [(2, 2), (2, 1), (2,)]),
        (torch.linalg.cross, [(4,), (4,)]),
        (torch.cdist, [(2, 3), (2, 4)]),
        (lambda a, b: a @ b.double(), [(2, 2), (2, 2)]),
    ],
)
def test_what_does_not_fit_is_an_error(call, shapes):
    with pytest.raises(RuntimeError) as caught:
        call(*(noise(*shape) for shape in shapes))
    assert not isinstance(caught.value, samebits.torch.RefusedOperator)


@pytest.mark.parametrize("p", [0.5, 1, 2, 3, float("inf")])
def test_a_distance_does_not_depend_on_the_other_rows(p):
    a, b = noise(24, 1200).requires_grad_(), noise(20, 1200)
    whole, last = torch.cdist(a, b, p), torch.cdist(a[-1:], b, p)
    assert torch.equal(whole[-1:], last)
    (d_whole,), (d_last,) = (torch.autograd.grad(y.sum(), a) for y in (whole, last))
    assert torch.equal(d_whole[-1], d_last[-1])


@pytest.mark.parametrize("shape", [(47, 9), (130, 576), (100, 1024)])
def test_one_row_against_many_weights_keeps_its_bits(shape):
    x, w = noise(2, shape[1]), noise(*shape)
    assert torch.equal(functional.linear(x[:1], w), functional.linear(x, w)[:1])


def test_a_batch_may_be_empty():
    a, x = torch.ones(0, 2, 2), noise(2, 2)
    assert torch.bmm(a, a).shape == torch.baddbmm(x, a, a).shape == (0, 2, 2)
    assert torch.equal(torch.addbmm(x, a, a), x)
