// One reduction for each line: the checks before an executor gets its job.
#pragma once

#include <concepts>
#include <iterator>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/lines/host.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Writes the reduction of each line's terms to `out`, which has an element for each line. An empty
/// line gives 0. `Terms` are read by position, or are `formula_terms`.
template <class Reduction, pinned_operator Op = plus, class Executor, class Terms, class Lines,
          class Out>
void run_line_folds(const Executor& on, const Terms& terms, const Lines& lines,
                    const range_view<Out>& out) {
  using value = typename Terms::value_type;
  using element = std::iter_value_t<Out>;
  static_assert(allowed_operator<Reduction, Op>());
  static_assert(number<value>,
                "samebits: axis and segment sums take float, double, half, bfloat16, strict<T> or "
                "integers of up to 64 bits");
  using stored = std::conditional_t<real16<element>, own_t<element>, value>;
  fold_each_line<group_policy_t<Reduction, value>, Op, stored>(on, terms, lines, own_view(out));
}

}  // namespace samebits::SAMEBITS_DETAIL
