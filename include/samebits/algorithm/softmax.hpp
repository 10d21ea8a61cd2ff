// softmax, log_softmax and logsumexp of each row. The first two have gradients, and also take the
// last axis of a tensor, which holds double or any of float, half and bfloat16.
//
// Below, m is the row's `max`, e = exp(x - m), S is the context's sum, and every other operation
// rounds once. A row's bits do not depend on strides, or on the other rows and their number.
// -infinity masks an element. The forms with an `out` do not wait on the GPU.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/norms/job.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>
#include <samebits/detail/prim/lines/job.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Formula, class Context, class X, class Out>
void map_to_shares(const Context& ctx, const char* call, X& x, Out& out) {
  const executor_for<Context> on{ctx.schedule(), call};
  if constexpr (beyond_matrices<X, Out>) {
    static_assert(allowed_norm<Context, X, Out>());
    map_last_axis<Formula, Context, tensor_value_t<X>>(
        on, {norm_kind::softmax, to_read(x), {}, to_write(out)});
  } else {
    run_row_job<Formula, Context>(on, mapping_job(on, x, out));
  }
}

/// Writes what the gradients sum, in row-major order.
template <real T>
struct share_terms {
  walk<2> views;
  stored_input y;  ///< not for logarithms
  stored_input dy;
  T* out;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const noexcept {
    const auto at = views.at(i);
    const T term = dy.real_at<T>(at.of[1]);
    out[i] = y.is_given() ? pinned::multiply(term, y.real_at<T>(at.of[0])) : term;
  }
};

/// The kernels have the tree built in. Another reduction finds the rows' totals beforehand.
template <class Context, real T>
void differentiate_shares(const executor_for<Context>& on, const norm_call& call) {
  norm_request<T> request = checked_request<T>(on, call);
  if constexpr (std::same_as<row_policy<Context>, fixed_tree>) {
    run_norm(on, request);
  } else if (!call.x.empty()) {
    const std::size_t rows = request.sets;
    const std::size_t length = request.parameters;
    const scratch<T> totals{on, rows};
    {
      const scratch<T> terms{on, rows * length};
      run_indices(
          on, 0, terms.size(), callable_grain,
          share_terms<T>{{walk_order::indices, call.x.shape, call.x.strides, call.dy.strides},
                         call.kind == norm_kind::softmax ? call.x.to_read() : stored_input{},
                         call.dy.to_read(),
                         terms.data()});
      run_line_folds<row_policy<Context>>(on, stored_terms<T>{terms.data()},
                                          even_lines{rows, length, length, 1},
                                          range_view{totals.data(), rows});
    }
    request.job.totals = totals.data();
    run_norm(on, request);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// `out` has the shape of `x`, and is the same elements or apart.
///
/// Bits:  e / S(e).
/// Edges: if m is not finite, as in a row that is all masked, the whole row is NaN.
template <any_context Context, detail::rows_or_tensor X, detail::rows_or_tensor Out>
void softmax(const Context& ctx, X&& x, Out&& out) {
  detail::map_to_shares<detail::softmax_formula>(ctx, "softmax", x, out);
}

/// Bits:  (x - m) - log(S(e)). Otherwise as `softmax`.
template <any_context Context, detail::rows_or_tensor X, detail::rows_or_tensor Out>
void log_softmax(const Context& ctx, X&& x, Out&& out) {
  detail::map_to_shares<detail::log_softmax_formula>(ctx, "log_softmax", x, out);
}

/// `out` is what `softmax` gave. `x_gradient` is apart from each input, or the same elements.
///
/// Bits:  (d - S(d * out)) * out, where d is `out_gradient`.
template <any_context Context, any_tensor Out, any_tensor DOut, any_tensor DX>
void softmax_gradient(const Context& ctx, Out&& out, DOut&& out_gradient, DX&& x_gradient) {
  static_assert(detail::allowed_norm<Context, Out, DOut, DX>());
  detail::differentiate_shares<Context, detail::tensor_value_t<Out>>(
      {ctx.schedule(), "softmax_gradient"},
      {detail::norm_kind::softmax, detail::to_read(out), detail::to_read(out_gradient),
       detail::to_write(x_gradient)});
}

/// Bits:  d - exp(out) * S(d). Otherwise as `softmax_gradient`.
template <any_context Context, any_tensor Out, any_tensor DOut, any_tensor DX>
void log_softmax_gradient(const Context& ctx, Out&& out, DOut&& out_gradient, DX&& x_gradient) {
  static_assert(detail::allowed_norm<Context, Out, DOut, DX>());
  detail::differentiate_shares<Context, detail::tensor_value_t<Out>>(
      {ctx.schedule(), "log_softmax_gradient"},
      {detail::norm_kind::log_softmax, detail::to_read(out), detail::to_read(out_gradient),
       detail::to_write(x_gradient)});
}

/// `out` has an element for each row, and is apart from `x`.
///
/// Bits:  m + log(S(e)).
/// Edges: if m is not finite, it is the result. A row without elements gives -infinity.
template <any_context Context, any_matrix X, writable_range Out>
void logsumexp(const Context& ctx, X&& x, Out&& out) {
  detail::statistic_of_each<detail::logsumexp_formula>(ctx, "logsumexp", "rows", matrix_view{x},
                                                       out);
}

/// The same for a whole range.
template <any_context Context, indexed_range X>
[[nodiscard]] element_t<X> logsumexp(const Context& ctx, X&& x) {
  return detail::statistic_of<detail::logsumexp_formula>(ctx, "logsumexp", x);
}

template <indexed_range X>
[[nodiscard]] element_t<X> logsumexp(X&& x) {
  return samebits::logsumexp(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void logsumexp_into(const Context& ctx, X&& x, Out&& out) {
  detail::write_statistic<detail::logsumexp_formula>(ctx, "logsumexp_into", x, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
