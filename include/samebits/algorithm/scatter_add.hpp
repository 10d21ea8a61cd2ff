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
