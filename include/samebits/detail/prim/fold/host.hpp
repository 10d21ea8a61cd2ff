// Reductions on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/fold/any_order.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/fold/exact_sum.hpp>
#include <samebits/detail/prim/fold/integer_sum.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

using ordered_reductions = types<fixed_tree, exact>;

template <class Terms, class Op>
inline constexpr std::size_t fold_grain =
    (are_stored<Terms> || are_stored_narrow<Terms> || are_stored_short<Terms>) &&
            pinned_operator<Op>
        ? kernel_grain
        : callable_grain;

/// Whether the terms are an array of 16-bit floats, or the products of two in one format.
template <class Terms>
inline constexpr bool suit_narrow_kernel = are_stored_narrow<Terms> && !are_products<Terms>;
template <class X>
inline constexpr bool suit_narrow_kernel<product_terms<X, X>> = are_stored_narrow<X>;

/// The tree of `count` > 0 terms from `first` on, on this thread.
template <class Terms, class Op>
typename Terms::value_type tree_of_terms(const Terms& terms, std::size_t first, std::size_t count,
                                         const Op& op) {
  using value = typename Terms::value_type;
  if constexpr (pinned_operator<Op> && suit_narrow_kernel<Terms>) {
    if (count % narrow_group == 0 && count <= tree_tile<float>) {
      if constexpr (are_products<Terms>) {
        return tree_of_narrow<Op>(count, terms.x.first + first, terms.y.first + first);
      } else {
        return tree_of_narrow<Op>(count, terms.first + first);
      }
    }
    if (count > stack_tile) {
      const std::size_t left = floor_power_of_two(count - 1);
      const float tree = tree_of_terms(terms, first, left, op);
      return Op::apply(tree, tree_of_terms(terms, first + left, count - left, op));
    }
  }
  if constexpr (std::same_as<Op, plus> && are_stored_short<Terms>) {
    if constexpr (are_products<Terms>) {
      return static_cast<value>(
          sum_in_64_bits(count, terms.x.first + first, terms.y.first + first));
    } else {
      return static_cast<value>(sum_in_64_bits(count, terms.first + first));
    }
  } else if constexpr (pinned_operator<Op>) {
    return fold_tree<value>(
        op, first, count, array_limit<Terms>, [&](std::size_t from, std::size_t n) {
          return with_arrays(terms, from, n,
                             [n](const auto*... arrays) { return tree_of<Op>(n, arrays...); });
        });
  } else {
    return tree_of_each<value>(op, first, count, [&](std::size_t i) { return term_at(terms, i); });
  }
}

/// The tree of `count` > 0 terms from `first` on. Chunks are powers of two, so each is a subtree.
template <class Terms, class Op>
typename Terms::value_type fold_in_order(const executor& on, const Terms& terms, std::size_t first,
                                         std::size_t count, const Op& op) {
  using value = typename Terms::value_type;
  const std::size_t chunk = on.chunk_size(count, fold_grain<Terms, Op>);
  if (chunk >= count) return tree_of_terms(terms, first, count, op);
  const scratch_objects<std::optional<value>> subtrees{on, divide_up(count, chunk)};
  on.for_chunks(count, chunk, [&](std::size_t from, std::size_t n) {
    subtrees[from / chunk].emplace(tree_of_terms(terms, first + from, n, op));
  });
  return fold_tree<value>(
      op, 0, subtrees.size(), 1,
      [&](std::size_t i, std::size_t /*one*/) -> value { return std::move(*subtrees[i]); });
}

template <wrapped_terms Terms, pinned_operator Op>
typename Terms::value_type fold_in_order(const executor& on, const Terms& terms, std::size_t first,
                                         std::size_t count, const Op& op) {
  return canonical(fold_in_order(on, unwrapped(terms), first, count, op));
}

/// Whether the job adds arrays of reals, or their products.
template <class Terms, class Op>
concept adds_arrays =
    are_stored<Terms> && real<typename Terms::value_type> && std::same_as<Op, plus>;

template <class Terms, class Op>
SAMEBITS_INLINE typename Terms::value_type fold_in_any_order(const Terms& terms, std::size_t first,
                                                             std::size_t count, const Op& op) {
  if constexpr (adds_arrays<Terms, Op> && are_products<Terms>) {
    return sum_in_any_order(count, terms.x.data + first, terms.y.data + first);
  } else if constexpr (adds_arrays<Terms, Op>) {
    return sum_in_any_order(count, terms.data + first);
  } else {
    return tree_of_terms(terms, first, count, op);
  }
}

template <class Terms, class Op>
typename Terms::value_type fold_on_arrival(const executor& on, const fold_job<Terms, Op>& job) {
  using value = typename Terms::value_type;
  value total = job.init;
  std::mutex mutex;
  on.for_chunks(job.count, on.chunk_size(job.count, fold_grain<Terms, Op>),
                [&](std::size_t first, std::size_t count) {
                  value part = fold_in_any_order(job.terms, first, count, job.op);
                  const std::lock_guard lock{mutex};
                  total = combine<value>(job.op, total, std::move(part));
                });
  return total;
}

template <class Terms>
wide_sum<typename Terms::value_type> sum_exactly(const executor& on, const Terms& terms,
                                                 std::size_t count) {
  wide_sum<typename Terms::value_type> total{};
  std::mutex mutex;
  const auto add = [&](auto& sum, std::size_t first, std::size_t last) {
    while (first < last) {
      const std::size_t n = smaller(last - first, array_limit<Terms>);
      with_arrays(terms, first, n, [&](const auto*... arrays) { add_exactly(sum, n, arrays...); });
      first += n;
    }
  };
  on.for_chunks(count, on.chunk_size(count, fold_grain<Terms, plus>),
                [&](std::size_t first, std::size_t n) {
                  if (n == count) {
                    add(total, 0, count);
                    return;
                  }
                  decltype(total) part{};
                  add(part, first, first + n);
                  const std::lock_guard lock{mutex};
                  total.merge(part);
                });
  return total;
}

template <wrapped_terms Terms>
wide_sum<typename Terms::value_type> sum_exactly(const executor& on, const Terms& terms,
                                                 std::size_t count) {
  return sum_exactly(on, unwrapped(terms), count);
}

template <class Reduction, class T, class Op>
auto new_accumulator([[maybe_unused]] const Op& op) {
  if constexpr (std::same_as<Op, plus> && sums<Reduction, T>) {
    return typename Reduction::template accumulator<T>{};
  } else {
    static_assert(combines_with<Reduction, T, Op>,
                  "samebits: the context's reduction has no accumulator for this type and "
                  "operator; give it an accumulator<T, Op>, or use samebits::fixed_tree");
    return typename Reduction::template accumulator<T, Op>(op);
  }
}

/// A user's accumulators see pieces that depend on the count alone, and merge from left to right.
/// So any accumulator gives one result under every schedule.
template <class Reduction, class Terms, class Op>
typename Terms::value_type fold_with_accumulators(const executor& on,
                                                  const fold_job<Terms, Op>& job) {
  using value = typename Terms::value_type;
  const std::size_t chunk =
      larger<std::size_t>(16384, ceil_power_of_two(divide_up(job.count, 256)));
  using accumulator = decltype(new_accumulator<Reduction, value>(job.op));
  const scratch_objects<std::optional<accumulator>> parts{on, divide_up(job.count, chunk)};
  on.for_chunks(job.count, chunk, [&](std::size_t first, std::size_t count) {
    accumulator part = new_accumulator<Reduction, value>(job.op);
    if constexpr (number<value>) {
      value tile[stack_tile];
      for (std::size_t from = first; from < first + count; from += stack_tile) {
        const std::size_t n = smaller(stack_tile, first + count - from);
        copy_terms(job.terms, from, n, tile);
        part.add(std::span<const value>{tile, n}, std::uint64_t{from});
      }
    } else {
      for (std::size_t i = first; i < first + count; ++i) {
        const value term = term_at(job.terms, i);
        part.add(std::span<const value>{&term, 1}, std::uint64_t{i});
      }
    }
    parts[first / chunk].emplace(std::move(part));
  });
  // NOLINTBEGIN(bugprone-unchecked-optional-access): each chunk has filled its part
  for (std::size_t i = 1; i < parts.size(); ++i) parts[0]->merge(*parts[i]);
  return parts[0]->result();
  // NOLINTEND(bugprone-unchecked-optional-access)
}

/// The result of a job that is too short to share, from the fold of its terms.
template <class Terms, class Op, class T>
SAMEBITS_INLINE T finished_at_once(const fold_job<Terms, Op>& job, T total) {
  total = Op::apply(job.init, total);
  if constexpr (real<T>) finish_in_this_mode(to_bits(total));
  return canonical(total);
}

/// Any job that is not empty, in the default mode.
template <class Reduction, class Narrow, class Terms, class Op>
[[gnu::noinline]] typename Terms::value_type fold_in_tasks(const executor& on,
                                                           const fold_job<Terms, Op>& job) {
  using value = typename Terms::value_type;
  const in_loop marker;  // also where one task does it all
  return finished<Op>(in_default_mode([&]() -> value {
    if constexpr (!builtin_reduction<Reduction>) {
      return combine<value>(job.op, job.init, fold_with_accumulators<Reduction>(on, job));
    } else if constexpr (std::same_as<Reduction, exact> && real<value>) {
      wide_sum<value> total = sum_exactly(on, job.terms, job.count);
      total.add(job.init);
      return convert<value>(
          total.template round_and_discard<std::conditional_t<real16<Narrow>, Narrow, value>>());
    } else {
      if constexpr (std::same_as<Reduction, fast_atomic>) {
        if (!determinism_enabled()) return fold_on_arrival(on, job);
      }
      return combine<value>(job.op, job.init, fold_in_order(on, job.terms, 0, job.count, job.op));
    }
  }));
}

/// `Narrow` is void, or the 16-bit type that the result is bound for. An exact sum is rounded
/// straight to that, so that converting it later changes nothing.
///
/// Short arrays go straight to a kernel. No code of the user's runs there, so a mode that is right
/// needs no second look afterwards.
template <class Reduction, class Narrow = void, class Terms, class Op>
SAMEBITS_INLINE typename Terms::value_type fold(const executor& on,
                                                const fold_job<Terms, Op>& job) {
  using value = typename Terms::value_type;
  if (job.count == 0) [[unlikely]] {
    return job.init;
  }
  static_assert(kernel_grain <= long_tile<double>);
  [[maybe_unused]] const bool is_short = job.count <= kernel_grain && !on.is_hostile();
  if constexpr (std::same_as<Reduction, fast_atomic>) {
    // Also where it changes nothing, since a bad setting is refused at any size.
    [[maybe_unused]] const bool takes_tree = determinism_enabled();
    if constexpr (adds_arrays<Terms, Op>) {
      if (is_short && !takes_tree && fp_mode::suits_kernels()) [[likely]] {
        return finished_at_once(job, fold_in_any_order(job.terms, 0, job.count, job.op));
      }
    }
  }
  if constexpr (std::same_as<group_policy_t<Reduction, value>, fixed_tree> &&
                (are_stored<Terms> || are_stored_short<Terms>) && pinned_operator<Op>) {
    if (is_short && fp_mode::suits_kernels()) [[likely]] {
      if constexpr (are_stored<Terms> && are_products<Terms>) {
        return finished_at_once(
            job, tree_of_tile<Op>(job.count, false, job.terms.x.data, job.terms.y.data));
      } else if constexpr (are_stored<Terms>) {
        return finished_at_once(job, tree_of_tile<Op>(job.count, false, job.terms.data));
      } else {
        return Op::apply(job.init, tree_of_terms(job.terms, 0, job.count, job.op));
      }
    }
  } else if constexpr (std::same_as<Reduction, exact> && adds_arrays<Terms, Op> &&
                       !are_products<Terms> && std::is_void_v<Narrow>) {
    if (is_short && job.count <= most_to_estimate<value> && fp_mode::suits_kernels()) {
      if (value total{}; settle_sum(job.init, job.count, job.terms.data, &total)) return total;
    }
  }
  if constexpr (adds_arrays<Terms, Op>) {
    // Copies, so that on the short ways the originals can stay in registers.
    return fold_in_tasks<Reduction, Narrow>(
        executor{on, on.call()}, fold_job<Terms, Op>{{job.terms}, job.count, job.init, {}});
  } else {
    return fold_in_tasks<Reduction, Narrow>(on, job);
  }
}

template <builtin_reduction Reduction, class Narrow = void, wrapped_terms Terms, pinned_operator Op>
typename Terms::value_type fold(const executor& on, const fold_job<Terms, Op>& job) {
  using plain_job = fold_job<decltype(unwrapped(job.terms)), Op>;
  return fold<Reduction, Narrow>(on, plain_job{unwrapped(job.terms), job.count, job.init, job.op});
}

template <class Reduction, class Terms, class Op, class Out>
void fold_into(const executor& on, const fold_job<Terms, Op>& job, const range_view<Out>& out) {
  using stored = std::iter_value_t<Out>;
  out[0] = host_cast<stored>(fold<Reduction, narrow_or_void<stored>>(on, job));
}

}  // namespace samebits::SAMEBITS_DETAIL
