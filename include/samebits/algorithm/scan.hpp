// Scans of a range, and along an axis of a tensor.
//
// The error of a prefix grows as log n. `op` is called only on nodes of the prefixes' trees, about
// n * log2(n) / 2 times, and if it is not associative the result is the tree's. `fast_atomic` takes
// the tree, and a reduction of your own does not compile. If `op` throws, part of `out` may have
// been written. On the host, threads share a scan along an axis by whole lines, but also share the
// sums of one contiguous line of floats or doubles.
//
// Scratch memory: on the host, a few values for each thread. A type whose copies may throw, such as
// std::string, is scanned in a copy of `x` and then swapped or moved into `out`; if it can do
// neither without allocating, a lack of memory may leave `out` changed. The GPU takes 1.04 * (4 +
// sizeof(T)) bytes for each 4,096 floats or 2,048 doubles, so the default workspace serves 130
// million floats.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/axes/arguments.hpp>
#include <samebits/detail/ops/axes/scan.hpp>
#include <samebits/detail/ops/scan/definition.hpp>
#include <samebits/detail/ops/scan/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `init` is null for an inclusive scan.
template <bool Exclusive, any_context Context, indexed_range X, writable_range Out, class Op>
void run_scan(const Context& ctx, const char* call, X& x, Out& out,
              [[maybe_unused]] const element_t<Out>* init, const Op& op) {
  using operand = arithmetic_t<element_t<Out>>;
  using value = folded_t<operand, Op>;
  static_assert(allowed_scan<typename Context::reduction_type, pinned_t<Op, operand>, value>());
  static_assert(allowed_widening<element_t<X>, element_t<Out>>());
  const executor_for<Context> on{ctx.schedule(), call};
  const auto to = on.view(out, "out");
  const auto from = own_view(input_for(on, x, "x", to));
  std::optional<value> start;
  if constexpr (Exclusive) start = host_cast<value>(*init);
  scan_terms<Exclusive>(on, terms_of<value>(from), pin<operand>(op), start, own_view(to));
}

/// `init` is null for an inclusive scan.
template <class Op, class Context, class X, integer Axis, class Out>
void scan_along(const Context& ctx, const char* call, X& x, Axis axis, Out& out,
                const view_element_t<Out>* init) {
  using value = axis_value_t<Out>;
  using op = pinned_t<Op, value>;
  static_assert(
      pinned_operator<op>,
      "samebits: a scan along an axis takes samebits::plus, multiplies, minimum or maximum");
  static_assert(allowed_arithmetic<X, Out>() &&
                allowed_scan<typename Context::reduction_type, op, value>());
  constexpr bool compares =
      integer<value> && !std::same_as<op, plus> && !std::same_as<op, multiplies>;
  static_assert(!compares || std::same_as<axis_element_t<X>, axis_element_t<Out>>,
                "samebits: out must have the element type of x");
  const executor_for<Context> on{ctx.schedule(), call};
  const erased_tensor from = to_read(x);
  axis_scan<value> job{checked_scan(on, from, checked_axis(call, axis, from.rank()), to_write(out)),
                       init != nullptr,
                       init != nullptr ? host_cast<value>(*init) : value{},
                       {}};
  job.x.is_signed = std::is_signed_v<axis_element_t<X>>;
  if constexpr (compares) job.flip = value{job.x.is_signed} << 63;
  if (!from.empty()) run_axis_scan<op>(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// out[i] combines x[0] to x[i]. The arithmetic is done in out's element type, or in `float` for 16
/// bits. `out` is `x` itself or apart from it. On the GPU the call does not wait.
///
/// Bits:        out[i] = tree(x[0..i+1)), so the last sum is that of `sum`, the scan of a prefix is
///              a prefix of the scan, and sums of values that are not negative never decrease.
/// Same across: schedule, thread count, instruction set, compiler and device.
/// Edges:       operands keep their order, so `op` need not commute. `exact` is refused for floats.
///              A lack of memory leaves `out` as it was.
template <any_context Context, indexed_range X, writable_range Out,
          std::copy_constructible Op = plus>
void inclusive_scan(const Context& ctx, X&& x, Out&& out, Op op = {}) {
  detail::run_scan<false>(ctx, "inclusive_scan", x, out, nullptr, op);
}

/// out[0] = init, and out[i] = op(init, tree(x[0..i))): `reduce` of the elements before x[i].
/// The rest is as for `inclusive_scan`.
template <any_context Context, indexed_range X, writable_range Out,
          std::copy_constructible Op = plus>
void exclusive_scan(const Context& ctx, X&& x, Out&& out, const element_t<Out>& init, Op op = {}) {
  detail::run_scan<true>(ctx, "exclusive_scan", x, out, &init, op);
}

/// The sums from an `init` of 0.
template <any_context Context, indexed_range X, writable_range Out>
void exclusive_scan(const Context& ctx, X&& x, Out&& out) {
  samebits::exclusive_scan(ctx, x, out, element_t<Out>{});
}

/// `inclusive_scan` of each line of `x` along the axis, with its bits whatever the strides. `out`
/// has the shape of `x`, and is its very elements or apart. `op` is one of the four pinned
/// operators.
template <any_context Context, any_tensor X, integer Axis, any_tensor Out, class Op = plus>
void axis_inclusive_scan(const Context& ctx, X&& x, Axis axis, Out&& out, Op /*op*/ = {}) {
  detail::scan_along<Op>(ctx, "axis_inclusive_scan", x, axis, out, nullptr);
}

/// Likewise for `exclusive_scan`.
template <any_context Context, any_tensor X, integer Axis, any_tensor Out, class Op = plus>
void axis_exclusive_scan(const Context& ctx, X&& x, Axis axis, Out&& out,
                         const detail::view_element_t<Out>& init, Op /*op*/ = {}) {
  detail::scan_along<Op>(ctx, "axis_exclusive_scan", x, axis, out, &init);
}

/// The sums from an `init` of 0.
template <any_context Context, any_tensor X, integer Axis, any_tensor Out>
void axis_exclusive_scan(const Context& ctx, X&& x, Axis axis, Out&& out) {
  samebits::axis_exclusive_scan(ctx, x, axis, out, detail::view_element_t<Out>{});
}

}  // namespace samebits::inline SAMEBITS_ABI
