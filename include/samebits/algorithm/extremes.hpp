// The least and the greatest element of a range or over axes, and their positions.
//
// Same across: every reduction policy, schedule, instruction set, compiler and device.
// Edges:       -0 is less than +0. With a NaN, the value is the canonical NaN and the position is
//              the first NaN's. A tie goes to the lowest position. An empty range is an error.
//
// The `_into` forms write to the one element of `out`, and on the GPU do not wait.
//
// Elements may be integers, and an integer `out` must be able to hold every position. The GPU takes
// 16 bytes of scratch memory for each block, at 16 blocks a multiprocessor.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/axes/arguments.hpp>
#include <samebits/detail/ops/axes/extremes.hpp>
#include <samebits/detail/ops/extremes/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Executor, indexed_range X>
auto extreme_job_of(const Executor& on, X& x, bool greatest) {
  using value = plain_t<element_t<X>>;
  static_assert(number<value>,
                "samebits: min, max, argmin and argmax take float, double, strict<T> or integers "
                "of up to 64 bits; for another type, use samebits::reduce");
  const auto values = on.view(x, "x");
  if (values.size() == 0) fail(on.call(), "x is empty");
  auto terms = terms_of<value>(values);
  return extreme_job<decltype(terms)>{terms, values.size(), ranking<value>::of(greatest)};
}

template <class Result, bool Locate, class Context, class X>
Result run_extreme(const Context& ctx, const char* call, X& x, bool greatest) {
  const executor_for<Context> on{ctx.schedule(), call};
  const auto job = extreme_job_of(on, x, greatest);
  return result_of<Result, Locate>(find_extreme<Locate>(on, job), job.order);
}

template <bool Locate, class Context, class X, class Out>
void run_extreme_into(const Context& ctx, const char* call, X& x, bool greatest, Out& out) {
  const executor_for<Context> on{ctx.schedule(), call};
  const auto job = extreme_job_of(on, x, greatest);
  if constexpr (Locate) {
    static_assert(integer<element_t<Out>>, "samebits: out must hold an integer, for the position");
    constexpr std::size_t most = highest<element_t<Out>>;
    if (job.count - 1 > most) {
      fail(call, "x has ", job.count, " elements, but out holds positions only up to ", most);
    }
  } else {
    static_assert(std::same_as<plain_t<element_t<Out>>, plain_t<element_t<X>>>,
                  "samebits: out must have the element type of x");
  }
  extreme_into<Locate>(on, job, single_output(on, out));
}

template <bool Locate, class Context, class X, class Out>
void run_axis_extreme(const Context& ctx, const char* call, X& x, const axis_numbers& axes,
                      bool greatest, Out& out) {
  using value = axis_value_t<X>;
  static_assert(number<value>, "samebits: the extremes over axes take floats or integers");
  const executor_for<Context> on{ctx.schedule(), call};
  const auto job =
      checked_job<value>(on, x, axes, out, Locate ? walk_order::indices : walk_order::memory);
  const std::size_t length = job.reduced.size();
  if (length == 0)
    fail(call, "x is ", shown(to_read(x).shape), ", so it has no elements along the axes ",
         shown(axes));
  if (job.kept.size() == 0) return;
  if constexpr (Locate) {
    static_assert(integer<view_element_t<Out>>,
                  "samebits: out must hold an integer, for the position");
    constexpr std::size_t most = highest<view_element_t<Out>>;
    if (length - 1 > most) {
      fail(call, "the axes have ", length, " elements, but out holds positions only up to ", most);
    }
  } else {
    static_assert(std::same_as<axis_element_t<Out>, axis_element_t<X>>,
                  "samebits: out must have the element type of x");
  }
  find_axis_extremes(on, job, goal_for(job, greatest, Locate));
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

template <any_context Context, indexed_range X>
[[nodiscard]] element_t<X> min(const Context& ctx, X&& x) {
  return detail::run_extreme<element_t<X>, false>(ctx, "min", x, false);
}

template <indexed_range X>
[[nodiscard]] element_t<X> min(X&& x) {
  return samebits::min(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void min_into(const Context& ctx, X&& x, Out&& out) {
  detail::run_extreme_into<false>(ctx, "min_into", x, false, out);
}

template <any_context Context, indexed_range X>
[[nodiscard]] element_t<X> max(const Context& ctx, X&& x) {
  return detail::run_extreme<element_t<X>, false>(ctx, "max", x, true);
}

template <indexed_range X>
[[nodiscard]] element_t<X> max(X&& x) {
  return samebits::max(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void max_into(const Context& ctx, X&& x, Out&& out) {
  detail::run_extreme_into<false>(ctx, "max_into", x, true, out);
}

template <any_context Context, indexed_range X>
[[nodiscard]] std::size_t argmin(const Context& ctx, X&& x) {
  return detail::run_extreme<std::size_t, true>(ctx, "argmin", x, false);
}

template <indexed_range X>
[[nodiscard]] std::size_t argmin(X&& x) {
  return samebits::argmin(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void argmin_into(const Context& ctx, X&& x, Out&& out) {
  detail::run_extreme_into<true>(ctx, "argmin_into", x, false, out);
}

template <any_context Context, indexed_range X>
[[nodiscard]] std::size_t argmax(const Context& ctx, X&& x) {
  return detail::run_extreme<std::size_t, true>(ctx, "argmax", x, true);
}

template <indexed_range X>
[[nodiscard]] std::size_t argmax(X&& x) {
  return samebits::argmax(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void argmax_into(const Context& ctx, X&& x, Out&& out) {
  detail::run_extreme_into<true>(ctx, "argmax_into", x, true, out);
}

/// Over the `axes`, with `out` as for `axis_sum`.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_min(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::run_axis_extreme<false>(ctx, "axis_min", x, axes, false, out);
}

template <any_context Context, any_tensor X, any_tensor Out>
void axis_max(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::run_axis_extreme<false>(ctx, "axis_max", x, axes, true, out);
}

/// A position counts the elements of the `axes` in row-major order.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_argmin(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::run_axis_extreme<true>(ctx, "axis_argmin", x, axes, false, out);
}

template <any_context Context, any_tensor X, any_tensor Out>
void axis_argmax(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::run_axis_extreme<true>(ctx, "axis_argmax", x, axes, true, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
