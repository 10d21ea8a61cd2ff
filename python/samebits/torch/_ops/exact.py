"""Operators that only move, compare or count, and the one case in which they would round."""

from typing import Any

import torch
from torch import Tensor

from samebits.torch._registry import exact, ours

# Allocations and views.
exact("""
    _efficientzerotensor _make_dep_token _reshape_alias as_strided empty empty_strided from_file
    is_set_to record_stream resize set unfold view view_as_complex view_as_real
""")

# Moves. Where indices repeat, they read, or write one value.
exact("""
    _local_scalar_dense _stack cat channel_shuffle complex conj_physical eye fill flip gather im2col
    index index_fill index_select masked_fill masked_scatter masked_select narrow_copy
    native_channel_shuffle pixel_shuffle pixel_unshuffle repeat_interleave roll take tril triu
    where zero
""")

# Comparisons. Operands of different types are first converted by `copy_`.
exact("""
    _assert_async _functional_assert_async _fused_sdp_choice all any bucketize count_nonzero eq
    equal ge gt isin isnan isneginf isposinf le logical_and logical_not logical_or logical_xor lt
    max_pool1d ne nonzero nonzero_static searchsorted
""")

# Integers.
exact("""
    __ilshift__ __irshift__ __lshift__ __rshift__ _convert_indices_from_coo_to_csr
    _convert_indices_from_csr_to_coo _int_mm _sobol_engine_draw _sobol_engine_ff
    _sobol_engine_initialize_state _sobol_engine_scramble bitwise_and bitwise_left_shift
    bitwise_not bitwise_or bitwise_right_shift bitwise_xor gcd hash_tensor lcm tril_indices
    triu_indices
""")

# Moves between processes. `all_reduce` is replaced apart, and the other reductions are refused.
exact("""
    c10d::_allgather_base c10d::allgather c10d::allgather_coalesced
    c10d::allgather_into_tensor_coalesced c10d::allreduce c10d::alltoall c10d::alltoall_base
    c10d::barrier c10d::broadcast c10d::check_for_nan c10d::gather c10d::monitored_barrier
    c10d::recv c10d::recv_any_source c10d::scatter c10d::send fsdp::*
""")

# Bookkeeping.
exact("debug_mode_ops::* export::* profiler::* streams::*")


@ours("cat.out")
def cat_into(tensors: list[Tensor], dim: int = 0, *, out: Tensor) -> Any:
    """PyTorch's kernel converts without `copy_`, and its NaN depends on the instruction set."""
    if all(x.dtype == out.dtype for x in tensors):
        return NotImplemented
    joined = torch.cat(tensors, dim)
    if not torch.can_cast(joined.dtype, out.dtype):
        raise TypeError(f"torch.cat(): input types can't be cast to the output type {out.dtype}")
    return out.resize_(joined.shape).copy_(joined)
