#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/scatter/host.hpp>
#include <samebits/detail/prim/groups/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <any_context Context, class Index, class Values, class Out>
void run_scatter(const Context& ctx, Index& index, Values& values, Out& out) {
  const executor_for<Context> on{ctx.schedule(), "scatter"};
  const auto job = scatter_job_of(on, index, values, out);
  static_assert(std::same_as<typename view_element<decltype(job.values)>::type,
                             typename view_element<decltype(job.out)>::type>,
                "samebits: scatter copies, so values and out must have the same element type");
  copy_scattered(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Copies values[i] to out[index[i]]. Of the values aimed at one cell, the last wins.
///
/// Bits:        those of the values, of any type; the reduction policy plays no part.
/// Same across: schedule, thread count and device.
/// Edges:       other cells are untouched. A bad index is an error, and nothing is written.
template <any_context Context, indexed_range Index, indexed_range Values, writable_range Out>
void scatter(const Context& ctx, Index&& index, Values&& values, Out&& out) {
  detail::run_scatter(ctx, index, values, out);
}

/// The same for rows: row i of `values` goes to row index[i] of `out`.
template <any_context Context, indexed_range Index, any_matrix Values, any_matrix Out>
  requires(!indexed_range<Values> || !indexed_range<Out>)
void scatter(const Context& ctx, Index&& index, Values&& values, Out&& out) {
  const matrix_view from{values};
  const matrix_view to{out};
  detail::run_scatter(ctx, index, from, to);
}

}  // namespace samebits::inline SAMEBITS_ABI
