#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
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

}  // namespace samebits::inline SAMEBITS_ABI
