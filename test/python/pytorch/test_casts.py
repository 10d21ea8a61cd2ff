"""Copies and changes of type."""

import itertools
import math

import pytest
import torch

import samebits.torch

WHOLE = [torch.bool, torch.int8, torch.int16, torch.int32, torch.int64]
WHOLE += [torch.uint8, torch.uint16, torch.uint32, torch.uint64]
REALS = [torch.float32, torch.float64, torch.bfloat16, torch.float16]


def assert_as_in_pytorch(function):
    expected = function()
    with samebits.torch.enable():
        found = function()
    torch.testing.assert_close(found, expected, rtol=0, atol=0, check_stride=True)


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_every_pair_of_types():
    types = [*WHOLE, *REALS, torch.complex64, torch.complex128]
    values = torch.tensor([[0, 0.5, 1], [2.75, 100, 127]])
    sources = [values.to(each) for each in types]
    sources += [x.T for x in sources] + [x[:1].expand(2, 3) for x in sources]
    assert_as_in_pytorch(
        lambda: [x.to(to, copy=True) for x, to in itertools.product(sources, types)]
    )


@pytest.mark.parametrize(("dtype", "word"), [(torch.bfloat16, 0x7FC0), (torch.float16, 0x7E00)])
def test_there_is_one_nan_whatever_the_strides(enabled, dtype, word):
    nans = torch.tensor([-1, 0x7F800001, 0x7FC00000] * 40, dtype=torch.int32).view(torch.float32)
    for x in (nans, nans[::2], nans[0]):
        assert set(x.to(dtype).view(-1).view(torch.int16).tolist()) == {word}
    assert torch.equal(nans[::2].clone().view(torch.int32), nans[::2].view(torch.int32))


def test_values_out_of_range(enabled):
    x = torch.tensor([math.nan, math.inf, -1e30, -1.5, 300])
    assert x.int().tolist() == [0, 2**31 - 1, -(2**31), -1, 300]
    assert x.long().tolist() == [0, 2**63 - 1, -(2**63), -1, 300]
    assert x.byte().tolist() == [0, 255, 0, 255, 44]
    assert x.bool().all()


def test_double_rounds_once(enabled):
    just_over_a_tie = torch.tensor([1 + 1 / 256 + 1e-12], dtype=torch.float64)
    assert just_over_a_tie.bfloat16().item() == 1 + 1 / 128


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_conjugate_negative_and_zero_tensors():
    z = torch.tensor([1 + 2j, -3 + 0.5j])
    sources = [z.conj(), z.conj().imag, torch._neg_view(z), z.real, torch._efficientzerotensor(2)]
    sources += [torch._neg_view(torch.tensor([4, -5]))]
    views = [torch.conj, torch._neg_view, torch.detach]
    types = [torch.complex64, torch.complex128, torch.float32, torch.float64, torch.int64]
    assert_as_in_pytorch(
        lambda: [
            view(torch.ones(2, dtype=dtype)).copy_(x).tolist()
            for x, view, dtype in itertools.product(sources, views, types)
        ]
    )


def test_numbers_and_printing():
    def made():
        tensors = [torch.tensor([1.5, 2], dtype=each) for each in REALS]
        tensors += [torch.empty(2, dtype=each).copy_(3) for each in REALS + WHOLE[:5]]
        tensors += [x.clone().fill_(0.1) for x in tensors] + [x > 1.75 for x in tensors]
        return [str(x) for x in tensors]

    expected = made()
    with samebits.torch.enable():
        assert made() == expected


def test_eight_bit_floats_widen_but_are_not_made():
    x = torch.tensor([0.5, -3, 448]).to(torch.float8_e4m3fn)
    with samebits.torch.enable():
        assert x.clone().bfloat16().tolist() == [0.5, -3, 448]
        with pytest.raises(samebits.torch.RefusedOperator, match="float8"):
            x.float().to(x.dtype)


def test_an_output_whose_elements_share_memory_is_not_written(enabled):
    x = torch.zeros(5)
    for source in (torch.ones(3, 3), torch.ones(3, 3, dtype=torch.float64)):
        with pytest.raises(RuntimeError, match=r"interleave|share memory"):
            x.unfold(0, 3, 1).copy_(source)
    assert not x.any()
