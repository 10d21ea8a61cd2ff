"""The digests are those of test/golden, where the references confirm them."""

import pickle

import numpy as np
import pytest

import samebits

STREAM = samebits.Rng(42).child("sampling")


@pytest.mark.parametrize(
    ("name", "parameters", "dtype", "width", "pinned"),
    [
        ("normal", (), np.float32, 4, 0x9127CA9D6239BFAF),
        ("normal", (), np.float64, 8, 0x5E78190F4510B332),
        ("normal", (-3, 0.7), np.float32, 4, 0xADF3A942CA3CE9D8),
        ("exponential", (3,), np.float64, 8, 0x4537512E8CDD12FD),
        ("truncated_normal", (1, 3, -30, 7), np.float32, 4, 0xB3E0E3F1B5C200FC),
        ("gamma", (1.5, 3), np.float64, 16, 0x61B2156BC8A21D7E),
        ("uniform_int", (1, 6), None, 8, 0x7123F064190C8523),
        ("uniform_int", (-(2**63), 2**63 - 1), None, 8, 0x79B299AE0CDEBD25),
        ("bernoulli", (0.3,), None, 2, 0xADEDFF845D5E89E5),
        ("poisson", (4.7,), None, 8, 0x8FA1B02EDB839756),
    ],
)
def test_draws_have_the_bits_of_cxx(name, parameters, dtype, width, pinned):
    options = {"offset": 4 * 3_620_850_741 // width - 3000} | ({"dtype": dtype} if dtype else {})
    assert samebits.digest(getattr(STREAM, name)(6001, *parameters, **options)) == pinned


def test_uniform_is_the_top_of_the_bits():
    stream = samebits.Rng(42).child("weights").child(7)
    x = stream.uniform(5003, dtype=np.float32)
    assert samebits.digest(x) == 0x64182AF3163257BA
    assert np.array_equal(x * 2**24, stream.bits(5003) >> 8)


def test_permutation_has_the_bits_of_cxx():
    assert samebits.digest(STREAM.permutation(65)) == 0x1D6AEC86FEA1C2D8


def test_streams_are_values():
    assert samebits.Rng(-1) == samebits.Rng(2**64 - 1)
    assert STREAM.child(np.int8(3)) == STREAM.child(3) != STREAM.child("3")
    assert STREAM.child(-1) != STREAM.child(2**64 - 1)
    assert {pickle.loads(pickle.dumps(STREAM))} == {STREAM}
    assert np.array_equal(STREAM.normal((2, 3), offset=4).ravel(), STREAM.normal(10)[4:])
    assert STREAM.normal(()).shape == ()


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (ValueError, "stddev must not be negative", lambda: STREAM.normal(3, 0, -1)),
        (ValueError, "offset is -1", lambda: STREAM.normal(3, offset=-1)),
        (ValueError, "label", lambda: STREAM.child(2**64)),
        (TypeError, "not float16", lambda: STREAM.normal(3, dtype=np.float16)),
        (TypeError, "integer", lambda: STREAM.child(1.5)),
    ],
)
def test_errors_name_their_cause(error, text, call):
    with pytest.raises(error, match=text):
        call()
