#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include <samebits/core/config.hpp>

namespace samebits {

/// Collects the pieces of one sequence of `T`. `add(values, offset)` takes the elements from
/// position `offset` on, and `merge` takes what another accumulator has collected.
template <class A, class T>
concept accumulator_of = std::move_constructible<A> &&
                         requires(A a, A other, std::span<const T> values, std::uint64_t offset) {
                           a.add(values, offset);
                           a.merge(other);
                           { a.result() } -> std::convertible_to<T>;
                         };

namespace SAMEBITS_DETAIL {

template <class R, class T>
concept sums = accumulator_of<typename R::template accumulator<T>, T> &&
               std::default_initializable<typename R::template accumulator<T>>;

template <class R, class T, class Op>
concept combines_with = accumulator_of<typename R::template accumulator<T, Op>, T> &&
                        std::constructible_from<typename R::template accumulator<T, Op>, Op>;

}  // namespace SAMEBITS_DETAIL

/// Decides how values combine. `R::accumulator<T>` sums, and the constant `R::reproducible` says
/// whether its result depends on the input alone. A reduction that supports other operators also
/// has `R::accumulator<T, Op>`, constructed from the operator.
template <class R>
concept reduction = requires { typename std::bool_constant<R::reproducible>; } &&
                    (detail::sums<R, double> || detail::sums<R, float> ||
                     detail::sums<R, std::int64_t> || detail::sums<R, int>);

namespace SAMEBITS_DETAIL {

/// Every call that combines values passes through here.
template <class Reduction>
consteval bool allowed_reduction() noexcept {
#if defined(SAMEBITS_REQUIRE_DETERMINISM)
  static_assert(Reduction::reproducible,
                "samebits: SAMEBITS_REQUIRE_DETERMINISM forbids this reduction, whose result "
                "varies; use samebits::fixed_tree or samebits::exact");
#endif
  return true;
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
