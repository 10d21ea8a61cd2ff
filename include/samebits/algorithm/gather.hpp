// Copies of tensors, and of picked rows. On the GPU the calls do not wait.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/gather/host.hpp>
#include <samebits/detail/prim/arrays.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class X>
consteval bool is_copyable() noexcept {
  if constexpr (any_tensor<X>) {
    using T = std::remove_const_t<view_element_t<X>>;
    return number<T> || real16<T> || std::same_as<T, bool>;
  } else {
    return true;
  }
}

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

/// Copies `x`, a number or a tensor that is broadcast to the shape of `out`, between any strides.
/// Each holds floating-point numbers, integers or bool. `out` is `x` itself or apart.
///
/// Bits:  within one type, every bit. Otherwise one rounding to a floating-point type, and to an
///        integer truncation toward zero. Between integers, the value wraps.
/// Edges: as an integer, a value out of range is the nearest one, and NaN is 0. As bool, all but
///        zeros are true. A converted NaN is the canonical one.
template <any_context Context, class X, any_tensor Out>
  requires detail::tensor_or_number<X> || std::same_as<std::remove_cvref_t<X>, bool>
void copy(const Context& ctx, X&& x, Out&& out) {
  using source = std::remove_reference_t<X>;
  using to = detail::stored_t<std::remove_reference_t<Out>>;
  constexpr bool fits = detail::is_copyable<source>() && detail::is_copyable<Out>();
  static_assert(fits,
                "samebits: x and out must hold floating-point numbers, integers or bool; for other "
                "types, use samebits::transform");
  if constexpr (fits) {
    const detail::executor_for<Context> on{ctx.schedule(), "copy"};
    const detail::element_operand all[] = {detail::output_of(out), detail::operand_of<to>(x)};
    run_conversion(on, detail::checked_elements(on, all, 2, {"x"}),
                   detail::types<detail::stored_t<source, to>, to>{});
  }
}

/// Row i of `out` is row index[i] of `x`, with every bit of its floats or doubles. `index` is
/// contiguous, and `out` is apart from both.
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
