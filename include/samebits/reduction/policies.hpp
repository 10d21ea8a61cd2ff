// The three built-in reductions, and the switch that turns the first into the second.
#pragma once

#include <atomic>
#include <concepts>
#include <string_view>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/environment.hpp>
#include <samebits/reduction/exact_accumulator.hpp>
#include <samebits/reduction/reduction.hpp>
#include <samebits/reduction/tree_accumulator.hpp>

namespace samebits {

/// Combines in whatever order is quickest, and partial results in the order they arrive. It
/// promises nothing about the bits. The operator must be associative and commutative.
struct fast_atomic {
  static constexpr bool reproducible = false;

  template <class T, class Op = plus>
  using accumulator = tree_accumulator<T, Op>;
};

/// Combines neighbours, then neighbours of those results, and so on. Operands keep their order.
struct fixed_tree {
  static constexpr bool reproducible = true;

  template <class T, class Op = plus>
  using accumulator = tree_accumulator<T, Op>;
};

/// The real-number sum, rounded once, so that the order of the input does not matter either.
struct exact {
  static constexpr bool reproducible = true;

  template <class T>
  using accumulator = exact_accumulator<T>;
};

namespace program_state {

SAMEBITS_PROGRAM_WIDE std::atomic<int> determinism_from_outside{detail::not_yet_read};
SAMEBITS_PROGRAM_WIDE std::atomic<bool> determinism_from_inside{false};

}  // namespace program_state

namespace SAMEBITS_DETAIL {

template <class R>
concept builtin_reduction =
    std::same_as<R, fast_atomic> || std::same_as<R, fixed_tree> || std::same_as<R, exact>;

/// The policy for many independent lines or groups of `T`. They have no race to win, so
/// `fast_atomic` takes the tree, and integers are exact in it.
template <class R, class T>
using group_policy_t =
    std::conditional_t<std::same_as<R, fast_atomic> || (builtin_reduction<R> && integer<T>),
                       fixed_tree, R>;

/// Stops the compilation, and says why, unless `Reduction` can combine values with `Op`.
template <class Reduction, class Op>
consteval bool allowed_operator() noexcept {
  static_assert(!std::same_as<Reduction, exact> || std::same_as<Op, plus>,
                "samebits: exact only adds numbers; use samebits::plus, or samebits::fixed_tree "
                "for another operator");
  return allowed_reduction<Reduction>();
}

inline int parse_determinism(std::string_view text) {
  if (!text.empty() && text != "0" && text != "1") {
    fail("determinism_enabled", "SAMEBITS_DETERMINISTIC is \"", text, "\"; use 1 or 0");
  }
  return text == "1" ? 1 : 0;
}

inline constexpr environment_setting determinism_from_outside{
    "SAMEBITS_DETERMINISTIC", parse_determinism, &program_state::determinism_from_outside};

/// A matrix product, and what is built from one, has one order, which these two allow.
template <class Reduction>
concept suits_products =
    std::same_as<Reduction, fixed_tree> || std::same_as<Reduction, fast_atomic>;

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Makes every later `fast_atomic` call in the program take the fixed tree, or lets it go again.
/// It cannot override SAMEBITS_DETERMINISTIC=1.
inline void enable_determinism(bool enabled = true) noexcept {
  program_state::determinism_from_inside.store(enabled);
}

[[nodiscard]] inline bool determinism_enabled() {
  const bool from_outside = detail::determinism_from_outside.get() != 0;
  return program_state::determinism_from_inside.load() || from_outside;
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
