"""Operators that only move, compare or count."""

from samebits.torch._registry import exact

exact("""
    _efficientzerotensor _local_scalar_dense _reshape_alias _stack as_strided cat channel_shuffle
    complex conj_physical empty empty_strided eye fill flip from_file gather im2col index
    index_fill index_select is_set_to masked_fill masked_scatter masked_select narrow_copy
    native_channel_shuffle pixel_shuffle pixel_unshuffle repeat_interleave resize roll set take
    tril triu unfold view view_as_complex view_as_real where zero

    _assert_async all any bucketize count_nonzero eq equal ge gt isin isnan isneginf isposinf le
    logical_and logical_not logical_or logical_xor lt ne nonzero nonzero_static searchsorted

    __ilshift__ __irshift__ __lshift__ __rshift__ bitwise_and bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor gcd lcm tril_indices triu_indices
""")
