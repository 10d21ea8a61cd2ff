#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/subtrees.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/reduction/exact_accumulator.hpp>
#include <samebits/reduction/tree_accumulator.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct accumulator_access {
  template <class Executor, class Iterator, class T, class Op>
  static void add(const Executor& on, const range_view<Iterator>& x, tree_accumulator<T, Op>& into,
                  std::uint64_t offset) {
    const auto terms = terms_of<typename tree_accumulator<T, Op>::held>(x);
    into.add_subtrees(on.call(), offset, x.size(), true,
                      subtree_folder(on, terms, x.size(), offset, into.op_));
  }

  template <class Executor, class Iterator, class T>
  static void add(const Executor& on, const range_view<Iterator>& x, exact_accumulator<T>& into) {
    if (x.size() == 0) return;
    if constexpr (real<plain_t<T>>) {
      into.sum_.merge(sum_exactly(on, terms_of<plain_t<T>>(x), x.size()));
    } else {
      into.add(
          in_default_mode([&] { return fold_in_order(on, terms_of<T>(x), 0, x.size(), plus{}); }));
    }
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// `into.add(x, offset)` under the context's schedule, for any range, also in device memory.
/// Elements are converted to the accumulator's type. The context's reduction plays no part.
template <any_context Context, indexed_range X, class T, class Op, integer Offset>
void accumulate(const Context& ctx, X&& x, tree_accumulator<T, Op>& into, Offset offset) {
  const detail::executor_for<Context> on{ctx.schedule(), "accumulate"};
  const auto values = on.view(x, "x");
  detail::accumulator_access::add(on, values, into,
                                  detail::checked_offset(on.call(), offset, values.size()));
}

/// Adds `x` after the last element so far.
template <any_context Context, indexed_range X, class T, class Op>
void accumulate(const Context& ctx, X&& x, tree_accumulator<T, Op>& into) {
  samebits::accumulate(ctx, x, into, into.next_offset());
}

template <any_context Context, indexed_range X, class T, integer Offset = int>
void accumulate(const Context& ctx, X&& x, exact_accumulator<T>& into, Offset offset = 0) {
  const detail::executor_for<Context> on{ctx.schedule(), "accumulate"};
  const auto values = on.view(x, "x");
  detail::checked_offset(on.call(), offset, values.size());
  detail::accumulator_access::add(on, values, into);
}

}  // namespace samebits::inline SAMEBITS_ABI
