// Adds values to the cells that an index names.
//
// A stable radix sort groups the items, so the time is linear in their number, from one hot cell to
// all distinct, and does not grow with the cells that are left alone. Rows are quickest if their
// columns are neighbours in memory. Single values skip the sort on one thread where few cells are
// in use, and on the GPU where no cell gets more than 16. Under `fast_atomic` the host adds them as
// they come, and on one thread rows too.
//
// For n items of w columns, the host's scratch memory is at most 400 n bytes, 5 MiB for each
// thread, and 1 KiB for each column and thread. Usually it is one copy of the values or row
// numbers, or for tens of thousands of cells 8 n or 16 n. Up to about a million rows, a call takes
// what any index could need, so the next of that shape allocates nothing. Under a reduction of your
// own, the cells are copied first, and put back if anything throws.
//
// The GPU takes at most 8192 + 18 n + 4 (n + 16) w bytes, and for floats under `fixed_tree` usually
// 18 n + n w / 2. It sorts a position and its cell as one 64-bit word, and refuses counts that need
// more bits. Integers of 32 and 64 bits, and reals under `fast_atomic`, go by atomics and take 16
// bytes.
#pragma once

#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/scatter_add/host.hpp>
#include <samebits/detail/ops/scatter_add/rows.hpp>
#include <samebits/detail/prim/groups/job.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Adds values[i] to out[index[i]], for every i.
///
/// Bits:        under `fixed_tree`, out[j] + tree(the values aimed at j, in source order); under
///              `exact`, the real sum of out[j] and those values, rounded once.
/// Same across: schedule, thread count, instruction set, compiler and device.
/// Edges:       other cells are untouched. 16-bit floats are added as float and rounded once; for
///              them `out` may be float. Integers are added in out's type, which may be wider. A
///              bad index is an error, and nothing is written.
template <any_context Context, indexed_range Index, indexed_range Values, writable_range Out>
void scatter_add(const Context& ctx, Index&& index, Values&& values, Out&& out) {
  using reduction = typename Context::reduction_type;
  static_assert(detail::allowed_addends<reduction, element_t<Values>, element_t<Out>>());
  const detail::executor_for<Context> on{ctx.schedule(), "scatter_add"};
  add_scattered(on, std::type_identity<reduction>{},
                detail::scatter_job_of(on, index, values, out));
}

/// The same for rows, as in the gradient of an embedding: row i of `values` is added to row
/// index[i] of `out`. Each column has the bits that it would have alone.
template <any_context Context, indexed_range Index, any_matrix Values, any_matrix Out>
  requires(!indexed_range<Values> || !indexed_range<Out>)
void scatter_add(const Context& ctx, Index&& index, Values&& values, Out&& out) {
  const matrix_view from{values};
  const matrix_view to{out};
  using reduction = typename Context::reduction_type;
  static_assert(detail::allowed_addends<reduction, typename decltype(from)::value_type,
                                        typename decltype(to)::value_type>());
  const detail::executor_for<Context> on{ctx.schedule(), "scatter_add"};
  add_scattered(on, std::type_identity<reduction>{}, detail::scatter_job_of(on, index, from, to));
}

}  // namespace samebits::inline SAMEBITS_ABI
