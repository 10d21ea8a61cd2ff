#pragma once

#include <concepts>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/ops/bias_gradient/host.hpp>
#include <samebits/detail/prim/arrays.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// The gradient of a row that was added to each row of a matrix, from that of the result, `x`.
/// `out` is contiguous and apart from `x`. On the GPU the call does not wait.
///
/// Bits: those of `column_sums`. But under `fast_atomic`, where the columns are neighbours, it adds
///       runs of rows in the order of their arrival, as the frameworks' kernels do.
template <any_context Context, any_matrix X, writable_range Out>
void bias_gradient(const Context& ctx, X&& x, Out&& out) {
  using T = element_t<Out>;
  detail::checked_arrays<T, detail::executor_for<Context>> all{ctx, "bias_gradient"};
  const matrix_view<const T> dy{matrix_view{x}};
  const range_view sums{all.output(out, "out", dy.columns()), dy.columns()};
  if constexpr (std::same_as<typename Context::reduction_type, fast_atomic>) {
    if (dy.column_stride() == 1 && dy.columns() > 1 && dy.rows() > 1 && !determinism_enabled()) {
      all.on().check_reachable(dy, "x");
      detail::check_apart(all.on().call(), "out", sums, "x", dy);
      return sum_on_arrival(all.on(), dy, sums.begin());
    }
  }
  detail::sum_each_row(ctx, all.on().call(), "columns", dy.transposed(), sums);
}

}  // namespace samebits::inline SAMEBITS_ABI
