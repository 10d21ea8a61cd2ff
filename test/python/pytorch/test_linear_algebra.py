"""Factorizations and Fourier transforms, beyond the small and tame samples of `op_db`."""

import math

import numpy as np
import pytest
import scipy.linalg
import torch
from torch import linalg

import samebits.torch


@pytest.fixture(autouse=True, scope="module")
def enabled_once():
    with samebits.torch.enable():
        yield


def normal(*shape):
    return np.random.default_rng(3).standard_normal(shape)


def assert_near(found, expected, tolerance=1e-12):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(70, 70), (70, 40), (40, 70)])
def test_lu_and_qr_are_those_of_lapack(shape):
    a = normal(*shape)
    for found, expected in zip(linalg.lu(torch.tensor(a)), scipy.linalg.lu(a), strict=True):
        assert_near(found, expected)
    for found, expected in zip(linalg.qr(torch.tensor(a)), np.linalg.qr(a), strict=True):
        assert_near(found, expected)
    reflectors, tau = torch.geqrf(torch.tensor(a * 1e200))
    assert_near(linalg.householder_product(reflectors[:, : len(tau)], tau), np.linalg.qr(a).Q)


HARD = {
    "odd": normal(21, 21),
    "huge": normal(6, 6) * 1e300,
    "tiny": normal(6, 6) * 1e-300,
    "rank two": normal(9, 2) @ normal(2, 9),
    "ones": np.ones((8, 8)),
    "zeros": np.zeros((3, 3)),
    "hilbert": scipy.linalg.hilbert(12),
    "opposite eigenvalues": np.eye(6)[::-1].copy(),
    "zero columns": normal(7, 7) * [1, 0, 1, 0, 0, 1, 0],
}


@pytest.mark.parametrize("a", HARD.values(), ids=HARD)
def test_spectral_decompositions(a):
    u, s, vh = (each.numpy() for each in linalg.svd(torch.tensor(a)))
    assert_near(s, np.linalg.svdvals(a))
    assert_near(u * s @ vh, a)
    values, vectors = (each.numpy() for each in linalg.eigh(torch.tensor(a)))
    symmetric = np.tril(a) + np.tril(a, -1).T
    assert_near(values, np.linalg.eigvalsh(symmetric))
    assert_near(vectors * values @ vectors.T, symmetric)
    for q in u, vh, vectors:
        assert_near(q.T @ q, np.eye(len(a)))


@pytest.mark.parametrize(
    "call",
    [linalg.svd, linalg.eigh, linalg.qr, linalg.lu_factor, linalg.slogdet, linalg.inv_ex],
)
def test_bits_depend_on_neither_batch_nor_strides(call):
    batch = torch.tensor(np.stack([normal(7, 7), np.eye(7) + 1e-9 * normal(7, 7)]))
    for i, matrix in enumerate(batch):
        for alone, together in zip(call(matrix.mT.contiguous().mT), call(batch), strict=True):
            assert alone.numpy().tobytes() == together[i].numpy().tobytes()


def test_matrix_exp_scales_each_matrix_alone():
    batch = normal(4, 5, 5) * np.array([1e-3, 1, 30, math.nan])[:, None, None]
    found = linalg.matrix_exp(torch.tensor(batch))
    for matrix, result in zip(batch[:3], found, strict=False):
        assert_near(result, scipy.linalg.expm(matrix))
        assert torch.equal(result, linalg.matrix_exp(torch.tensor(matrix)))
    assert found[3].isnan().all()


def test_least_squares_gives_the_least_norm():
    a, b = HARD["rank two"][:, :5], normal(9, 3)
    found = linalg.lstsq(torch.tensor(a), torch.tensor(b))
    assert_near(found.solution, np.linalg.lstsq(a, b)[0])
    assert found.rank == 2


def test_failures_are_reported_as_in_pytorch():
    a = torch.tensor([[[2.0, 0], [0, 1]], [[1, 2], [2, 4]], [[0, 0], [0, 1]]])
    for call in linalg.inv_ex, linalg.lu_factor_ex, linalg.cholesky_ex:
        assert call(a).info.tolist() == [0, 2, 1]
    for call in linalg.inv, linalg.cholesky, lambda a: linalg.solve(a, a):
        with pytest.raises(linalg.LinAlgError, match="Batch element 1"):
            call(a)
    assert linalg.det(a).tolist() == [2, 0, 0]
    assert linalg.slogdet(a).logabsdet[1] == -math.inf
    with pytest.raises(RuntimeError, match="Pivots must be"):
        linalg.lu_solve(a[0], torch.tensor([3, 2], dtype=torch.int32), a[0])


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_values_that_are_not_finite_end(bad):
    a = torch.tensor(normal(4, 4))
    a[2, 1] = bad
    assert linalg.eigvalsh(a).isnan().all()
    with pytest.raises(linalg.LinAlgError, match="non-finite"):
        linalg.svd(a)


@pytest.mark.parametrize("n", [1, 2, 37, 400, 2 * 3 * 101, 4096])
def test_fourier_transforms_of_any_length(n):
    x = normal(3, n)
    spectrum = torch.fft.rfft(torch.tensor(x))
    assert_near(spectrum, np.fft.rfft(x), 1e-14)
    assert_near(torch.fft.irfft(spectrum, n), x, 1e-14)
    assert_near(torch.fft.ifft2(torch.tensor(x + 1j * x[::-1])), np.fft.ifft2(x + 1j * x[::-1]))
