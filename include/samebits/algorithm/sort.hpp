// Sorting, and the greatest or least elements, along the last axis of a range, matrix or tensor.
//
// Elements are reals, 16-bit floats or integers, and positions are integers of any type that holds
// them. A row has fewer than 2^32 elements. On the GPU no call waits.
//
// Bits:        equal elements keep their order, also when descending. Values are copied.
// Same across: strides, the other rows and their number, schedule, instruction set and device.
// Edges:       -0 equals +0. All NaNs are equal, and greater than +infinity.
//
// `argmax` differs from a `top_k` of 1 only in that it puts -0 below +0. On the host, threads share
// a row only where there are fewer rows than threads.
//
// Scratch memory on the host, for each element of a thread's row: about 26 bytes for a sort, or 30
// for 64-bit elements, which can take twice that if they crowd together. `sort` without -0 and NaN
// takes 10 or 18. `top_k` takes 8 or 12 of a part of the row, and what ordering little more than k
// candidates takes; above a quarter of the row, it takes that of `argsort`.
//
// The GPU needs none to sort rows of up to 2,048, nor for a k up to 2,048 of rows that are shorter
// than 2^18 times their number. Otherwise it takes 16 bytes for each element of one row, or of as
// many as have 2^24 elements, and up to 2 MiB for counters.
#pragma once

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/sort/host.hpp>
#include <samebits/detail/ops/sort/job.hpp>

namespace samebits {

struct sort_options {
  bool descending = false;
};

struct top_k_options {
  bool least = false;
};

inline namespace SAMEBITS_ABI {

/// Each row of `keys` in order. `out` has the same shape, and is the same elements or apart.
template <any_context Context, any_tensor Keys, any_tensor Out>
void sort(const Context& ctx, Keys&& keys, Out&& out, sort_options options = {}) {
  const detail::executor_for<Context> on{ctx.schedule(), "sort"};
  const detail::sort_input from{on, tensor_view{keys}, "keys", options.descending};
  from.run(on, from.values(on, tensor_view{out}, "out"), {});
}

/// The positions in each row of `keys` that put it in order. `order` has the same shape, and is
/// apart.
template <any_context Context, any_tensor Keys, any_tensor Order>
void argsort(const Context& ctx, Keys&& keys, Order&& order, sort_options options = {}) {
  const detail::executor_for<Context> on{ctx.schedule(), "argsort"};
  const detail::sort_input from{on, tensor_view{keys}, "keys", options.descending};
  from.run(on, {}, from.positions(on, tensor_view{order}, "order"));
}

/// The first k results of a descending `sort` and `argsort` of each row, or with `least` of
/// ascending ones. k is the last extent of `values` and `positions`, whose others are those of
/// `rows`. All three are apart.
template <any_context Context, any_tensor Rows, any_tensor Values, any_tensor Positions>
void top_k(const Context& ctx, Rows&& rows, Values&& values, Positions&& positions,
           top_k_options options = {}) {
  const detail::executor_for<Context> on{ctx.schedule(), "top_k"};
  const detail::sort_input from{on, tensor_view{rows}, "rows", !options.least};
  const auto to = from.values(on, tensor_view{values}, "values");
  from.run(on, to, from.positions(on, tensor_view{positions}, "positions"));
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
