// Copies of float or double, which keep every bit. On the GPU the calls do not wait.
#pragma once

#include <concepts>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/gather/host.hpp>
#include <samebits/detail/prim/arrays.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Executor, class From, class To>
void check_copy(const Executor& on, const From& /*x*/, const To& out) {
  using T = typename From::value_type;
  static_assert(real<T> && std::same_as<typename To::element_type, T>,
                "samebits: x and out must both hold float or both hold double, and out must be "
                "writable; for other types, use samebits::transform");
  check_tensor_output(on, tensor_view{out});
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Copies `x`, broadcast to the shape of `out`, between any strides. `out` is `x` itself or apart.
template <any_context Context, any_tensor X, any_tensor Out>
void copy(const Context& ctx, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "copy"};
  const tensor_view to{out};
  const auto from = detail::tensor_input(on, tensor_view{x}, "x", to);
  detail::check_copy(on, from, to);
  const detail::gather_job<typename decltype(to)::value_type> job{
      {detail::walk_order::memory, to.shape(), to.strides(), from.strides(), to.strides()},
      to.data(),
      from.data()};
  if constexpr (!detail::is_device_schedule<typename Context::schedule_type>) {
    if (job.views.rank() > 1) return detail::copy_planes(on, job);
  }
  run_lanewise(on, job);
}

/// Row i of `out` is row index[i] of `x`. `index` is contiguous, and `out` is apart from both.
///
/// Edges: a bad index is an error, and nothing is written.
template <any_context Context, indexed_range Index, any_matrix X, any_matrix Out>
  requires integer<element_t<Index>>
void gather(const Context& ctx, Index&& index, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "gather"};
  const matrix_view from{x};
  const matrix_view to{out};
  const auto picks = detail::array_of<element_t<Index>>(on, index, "index");
  on.check_reachable(from, "x");
  detail::check_copy(on, from, to);
  detail::check_shape(on.call(), "out", to, picks.size(), from.columns());
  detail::check_apart(on.call(), "out", to, "index", picks);
  detail::check_apart(on.call(), "out", to, "x", from);
  const detail::walk views{detail::walk_order::indices, per_axis<>{to.rows(), to.columns()},
                           per_axis<>{to.row_stride(), to.column_stride()},
                           per_axis<>{0, from.column_stride()}, per_axis<>{1, 0}};
  const detail::pick_rule<element_t<Index>> rule{picks.begin(), {"index", from.rows(), "rows"}};
  with_checked(on, rule, picks.size(), [&](detail::pick_verdict verdict) {
    run_lanewise(on, detail::gather_job<typename decltype(to)::value_type, element_t<Index>>{
                         views, to.data(), from.data(), rule.picks, from.row_stride(), verdict});
  });
}

}  // namespace samebits::inline SAMEBITS_ABI
