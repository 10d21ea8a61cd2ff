"""Random operators: their streams, their bits and their distributions."""

import math

import numpy as np
import pytest
import torch
from scipy import special, stats
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

import samebits.torch
from samebits.torch._ops._generator import next_stream

COUNT = 20_000


@pytest.fixture(autouse=True, scope="module")
def enabled_once():
    with samebits.torch.enable():
        yield


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(7)


def stream(seed, call=0):
    """NumPy's legacy generator is the same Mersenne twister."""
    words = np.random.RandomState(seed).randint(0, 2**32, 4 * call + 4, dtype=np.uint32)
    rng = samebits.Rng()
    rng._identity = tuple(words[-4:].tolist())
    return rng


def full(value, dtype=torch.float64):
    return torch.full((COUNT,), value, dtype=dtype)


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda: torch.rand(999), lambda r: r.uniform(999, dtype="f")),
        (lambda: torch.empty(99).double().uniform_(-2, 5), lambda r: r.uniform(99, -2, 5)),
        (lambda: torch.randn(9, 111), lambda r: r.normal((9, 111), dtype="f")),
        (lambda: torch.randn(99, dtype=torch.half), lambda r: r.normal(99, dtype="f").astype("e")),
        (lambda: torch.normal(torch.ones(99), 0.3), lambda r: r.normal(99, 1, 0.3, dtype="f")),
        (lambda: torch.normal(1, torch.full((9,), 0.3)), lambda r: r.normal(9, 1, 0.3, dtype="f")),
        (lambda: torch.empty(99).exponential_(3), lambda r: r.exponential(99, 3, dtype="f")),
        (lambda: torch.randint(-5, 9, (99,)), lambda r: r.uniform_int(99, -5, 8)),
        (lambda: torch.empty(99).long().random_(), lambda r: r.uniform_int(99, 0, 2**63 - 1)),
        (lambda: torch.empty(99).bernoulli_(0.3), lambda r: r.bernoulli(99, 0.3)),
        (lambda: torch.randperm(999), lambda r: r.permutation(999)),
        (lambda: torch.poisson(torch.full((99,), 40.0)), lambda r: r.poisson(99, 40)),
        (lambda: torch._standard_gamma(full(0.7)), lambda r: r.gamma(COUNT, 0.7)),
    ],
)
def test_each_call_has_the_bits_of_the_next_stream(draw, expected):
    for call in range(2):
        np.testing.assert_array_equal(draw().numpy(), expected(stream(7, call)))


def test_strides_and_threads_change_no_draw():
    strided = torch.empty(300, 800)[:, ::2].t().normal_()
    np.testing.assert_array_equal(strided.numpy(), stream(7).normal((400, 300), dtype="f"))
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        np.testing.assert_array_equal(torch.rand(10**5), stream(7, 1).uniform(10**5, dtype="f"))
    finally:
        torch.set_num_threads(before)


def test_generators_keep_their_meaning():
    state = torch.get_rng_state()
    with torch.random.fork_rng():
        forked = torch.rand(5)
    own = torch.rand(5, generator=torch.Generator().manual_seed(7))
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(torch.rand(5), forked)
    assert torch.equal(own, forked)
    x = torch.ones(99, requires_grad=True)
    y = checkpoint(lambda x: functional.dropout(x, 0.5) * x, x, use_reentrant=False)
    assert torch.equal(torch.autograd.grad(y, x, torch.ones(99))[0], 2 * y)


class CudaGenerator:
    device = torch.device("cuda", 0)

    def __init__(self, seed):
        self.seed, self.offset = seed, 0

    def initial_seed(self):
        return self.seed

    def get_offset(self):
        return self.offset

    def set_offset(self, offset):
        self.offset = offset


def test_cuda_generators_give_the_streams_of_their_seed(monkeypatch):
    default, own = CudaGenerator(7), CudaGenerator(11)
    monkeypatch.setattr(torch.cuda, "default_generators", (default,))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    found = [next_stream(None, own.device), next_stream(), next_stream(None, own.device)]
    assert found == [stream(7, call)._identity for call in range(3)]
    default.seed = 8
    assert next_stream(None, own.device) == stream(8)._identity
    for call in 140_000, 0, 65_535:
        own.offset = 4 * call
        for each in call, call + 1:
            assert next_stream(own, own.device) == stream(11, each)._identity
    with pytest.raises(RuntimeError, match="device type for generator"):
        next_stream(own)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("p", [0.1, 0.37, 0.9])
def test_every_route_of_dropout_gives_the_same_bits(dtype, p):
    x = torch.randn(40, 50, dtype=dtype).t()
    x[0] = math.nan
    x.requires_grad_()
    routes = [
        lambda: functional.dropout(x, p),
        lambda: functional.dropout(x.clone(), p, inplace=True),
        lambda: torch.native_dropout(x, p, True)[0],
        lambda: x * torch.empty_like(x).bernoulli_(1 - p).div_(1 - p),
    ]
    found = []
    for route in routes:
        torch.manual_seed(1)
        y = route()
        both = torch.stack((y, *torch.autograd.grad(y, x, x)))
        found.append(both.detach().double().nan_to_num(9).numpy().tobytes())
    assert len(set(found)) == 1


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("call", [functional.alpha_dropout, functional.feature_alpha_dropout])
def test_alpha_dropout_keeps_mean_and_variance(call, inplace):
    x = torch.randn(100, 200, 2)
    y = call(x, 0.3, True, inplace).numpy()
    assert np.shares_memory(y, x.numpy()) == inplace
    np.testing.assert_allclose([y.mean(), y.var()], [0, 1], atol=0.03)
    dropped = y == stats.mode(y, None).mode
    assert dropped.mean() == pytest.approx(0.3, abs=0.01)
    assert (dropped[..., 0] == dropped[..., 1]).all() == (call is not functional.alpha_dropout)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-3, -1), (-1e-7, 0), (0.25, 0.3)])
def test_narrow_uniforms_reach_the_last_value_below_their_bound(dtype, low, high):
    x = torch.empty(COUNT, dtype=dtype).uniform_(low, high)
    assert (x < high).all()
    if high:
        assert torch.nextafter(x.max(), x.new_ones(()) * 9) == high


def test_integers_stay_in_range_when_rounded():
    x = torch.empty(COUNT, dtype=torch.bfloat16).random_(257, 1023).float()
    assert (x.min(), x.max()) == (258, 1020)
    assert set(torch.empty(99, dtype=torch.bool).random_().tolist()) == {False, True}


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda: full(0).cauchy_(1, 2), stats.cauchy(1, 2)),
        (lambda: full(0, torch.float32).log_normal_(0, 0.5), stats.lognorm(0.5)),
        (lambda: full(0, torch.float32).exponential_(1e39).double() * 1e39, stats.expon()),
        (lambda: torch.distributions.Gamma(full(0.2), 2).sample(), stats.gamma(0.2, scale=0.5)),
        (lambda: torch.distributions.Beta(full(0.5), 3).sample(), stats.beta(0.5, 3)),
        (lambda: functional.rrelu(full(-1), 0.1, 0.3, True), stats.uniform(-0.3, 0.2)),
    ],
)
def test_real_distributions_fit(draw, law):
    assert stats.kstest(draw().numpy(), law.cdf).pvalue > 1e-3


WEIGHTS = [0, 1, 5, 0, 2.5, 1.5, 0]
BY_WEIGHT = stats.rv_discrete(values=(range(7), np.divide(WEIGHTS, 10)))


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda: full(0).geometric_(0.2), stats.geom(0.2)),
        (lambda: torch.bernoulli(full(0.2)), stats.bernoulli(0.2)),
        (lambda: torch.poisson(full(3.5)), stats.poisson(3.5)),
        (lambda: torch.binomial(full(7), full(0.3)), stats.binom(7, 0.3)),
        (lambda: torch.binomial(full(1000), full(0.99)), stats.binom(1000, 0.99)),
        (lambda: torch.tensor(WEIGHTS).multinomial(COUNT, True), BY_WEIGHT),
        (lambda: torch.tensor(WEIGHTS).expand(COUNT, 7).multinomial(1)[:, 0], BY_WEIGHT),
        (lambda: torch.tensor(WEIGHTS).expand(COUNT, 7).multinomial(3)[:, 0], BY_WEIGHT),
    ],
)
def test_counts_fit(draw, law):
    values, counts = np.unique(draw().numpy(), return_counts=True)
    expected = law.pmf(values) * COUNT
    assert expected.all()
    common = expected > 10
    assert stats.chi2.sf(((counts - expected) ** 2 / expected)[common].sum(), common.sum()) > 1e-3


def test_sampling_without_replacement_takes_each_possible_category_once():
    picks = torch.tensor(WEIGHTS).expand(99, 7).multinomial(4)
    assert {tuple(sorted(row)) for row in picks.tolist()} == {(1, 2, 4, 5)}


def test_binomial_edges():
    count, p = torch.tensor([[0, 5, 5, 5], [0.5, 0, 1, math.nan]])
    np.testing.assert_array_equal(torch.binomial(count, p), [0, 0, 5, math.nan])


def slope(quantile, alpha):
    step = 1e-6 * min(alpha, math.sqrt(alpha))
    return (quantile(alpha + step) - quantile(alpha - step)) / (2 * step)


@pytest.mark.parametrize("alpha", [0.02, 0.5, 1, 7, 3000])
def test_gradients_of_draws_keep_the_quantile(alpha):
    levels = np.array([0.001, 0.1, 0.5, 0.9, 0.999])
    alphas = torch.full((5,), alpha, dtype=torch.float64)
    found = torch._standard_gamma_grad(alphas, torch.tensor(special.gammaincinv(alpha, levels)))
    np.testing.assert_allclose(found, slope(lambda a: special.gammaincinv(a, levels), alpha), 1e-5)
    for beta in 2, 500:
        x = special.betaincinv(alpha, beta, levels)
        found = torch._dirichlet_grad(torch.tensor(x), alphas, alphas + beta).numpy() * (1 - x)
        expected = slope(lambda a, b=beta: special.betaincinv(a, b, levels), alpha)
        np.testing.assert_allclose(found, expected, 1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: x.uniform_(2, 1), "from=2 > to=1"),
        (lambda x: x.uniform_(0, 1e39), "out of bounds"),
        (lambda x: x.long().uniform_(), "floating-point"),
        (lambda x: x.normal_(0, -1), "std >= 0"),
        (lambda x: torch.normal(x, -x), "std >= 0"),
        (lambda x: x.bernoulli_(x + 1), r"in \[0, 1\]"),
        (lambda x: x.random_(3, 3), "less than"),
        (lambda x: x.byte().random_(257), "out of bounds"),
        (lambda x: torch.poisson(-x), "non-negative"),
        (lambda x: (-x).multinomial(1), "element < 0"),
        (lambda x: (x * math.inf).multinomial(2, True), "inf"),
        (lambda x: (x * 0).multinomial(1), "sum of probabilities"),
        (lambda x: x.multinomial(4), "without replacement"),
        (lambda _: torch.randperm(3000, dtype=torch.half), "cannot be greater"),
    ],
)
def test_bad_arguments_move_nothing(call, cause):
    x, state = torch.ones(3), torch.get_rng_state()
    with pytest.raises(RuntimeError, match=cause):
        call(x)
    assert x.tolist() == [1, 1, 1]
    assert torch.equal(torch.get_rng_state(), state)
