// What the reductions share: the checks before an executor gets its job.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The terms of a sum that is bound for an `Out`. Integers are added in an integer `Out`'s type.
template <class Out, class Iterator>
auto addends_of(const range_view<Iterator>& x) {
  using element = std::remove_cv_t<std::iter_value_t<Iterator>>;
  if constexpr (integer<element> && integer<Out>) {
    static_assert(allowed_widening<element, Out>());
    return terms_of<Out>(x);
  } else {
    return terms_of<working_t<element>>(x);
  }
}

/// A sum starts from -0, which changes no operand. Only an empty one gives +0.
template <class Terms>
fold_job<Terms, plus> addition_of(const Terms& terms, std::size_t count) {
  using value = typename Terms::value_type;
  static_assert(number<value>,
                "samebits: sum and dot take float, double, strict<T> or integers (not plain char), "
                "16-bit floats or complex numbers; for another type, use samebits::reduce, whose "
                "init decides the arithmetic");
  // Chosen as bits, since fast-math modes take the two zeros for one.
  const bits_t<value> start = count == 0 ? bits_t<value>{0} : identity_bits<plus, value>();
  return {terms, count, __builtin_bit_cast(value, opaque_bits(start)), plus{}};
}

/// Under a pinned operator, strict<T> is combined as the T inside it.
template <class T, class Op>
using folded_t = std::conditional_t<pinned_operator<pinned_t<Op, T>>, plain_t<T>, T>;

/// Whether `map` makes floating-point numbers of the elements. It is asked about a value where the
/// iterator gives a proxy, since the GPU passes it that.
template <class Iterator, class Map>
consteval bool maps_to_fractions() noexcept {
  using reference = std::iter_reference_t<Iterator>;
  using element =
      std::conditional_t<std::is_reference_v<reference>, reference, std::iter_value_t<Iterator>>;
  if constexpr (std::same_as<Map, unmapped>) {
    return std::floating_point<working_t<std::remove_cvref_t<element>>>;
  } else {
    return requires(const Map& map) {
      requires std::floating_point<
          working_t<std::remove_cvref_t<decltype(map(std::declval<element>()))>>>;
    };
  }
}

template <class T, class Iterator, class Op, class Map>
auto reduction_of(const range_view<Iterator>& x, T init, const Op& op, Map map) {
  if constexpr (integer<T>) {
    static_assert(!maps_to_fractions<decltype(read_only(x).begin()), Map>(),
                  "samebits: init's type decides the arithmetic, and an integer would drop the "
                  "fraction of every term; write 0.0 (or 0.0F) and not 0");
  }
  using value = folded_t<T, Op>;
  auto terms = terms_of<value>(x, std::move(map));
  return fold_job<decltype(terms), pinned_t<Op, T>>{
      std::move(terms), x.size(), static_cast<value>(std::move(init)), pin<T>(op)};
}

/// Under a pinned operator, 16-bit floats are combined as float.
template <real16 T, class Iterator, class Op, class Map>
  requires pinned_operator<pinned_t<Op, float>>
auto reduction_of(const range_view<Iterator>& x, T init, const Op& op, Map map) {
  const auto terms = [&] {
    if constexpr (std::same_as<Map, unmapped> &&
                  std::same_as<own_t<std::iter_value_t<Iterator>>, own_t<T>>) {
      return terms_of<float>(x);
    } else {
      auto narrow = terms_of<T>(x, std::move(map));
      return widened_terms<decltype(narrow)>{std::move(narrow)};
    }
  };
  return fold_job<decltype(terms()), pinned_t<Op, float>>{terms(), x.size(), convert<float>(init),
                                                          pin<float>(op)};
}

/// `Result` is the job's type, strict<T> of that, or a 16-bit type where that is float.
template <any_context Context, class Result, class Terms, class Op>
SAMEBITS_INLINE Result run_fold(const executor_for<Context>& on, const fold_job<Terms, Op>& job) {
  static_assert(allowed_operator<typename Context::reduction_type, Op>());
  return host_cast<Result>(fold<typename Context::reduction_type, narrow_or_void<Result>>(on, job));
}

/// The view of the one element that an `_into` call writes.
template <class Executor, writable_range Out>
auto single_output(const Executor& on, Out& out) {
  const auto result = on.view(out, "out");
  if (result.size() != 1) fail(on.call(), "out has ", result.size(), " elements; it must have 1");
  return result;
}

template <any_context Context, class Terms, class Op, writable_range Out>
void run_fold_into(const executor_for<Context>& on, const fold_job<Terms, Op>& job, Out& out) {
  static_assert(allowed_operator<typename Context::reduction_type, Op>());
  using value = plain_t<typename Terms::value_type>;
  static_assert(std::same_as<plain_t<element_t<Out>>, value> ||
                    std::same_as<arithmetic_t<element_t<Out>>, value>,
                "samebits: out must have the result's type; to sum in another type, use "
                "samebits::reduce_into with an init of that type");
  fold_into<typename Context::reduction_type>(on, job, single_output(on, out));
}

}  // namespace samebits::SAMEBITS_DETAIL
