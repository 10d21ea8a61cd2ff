// What the reductions share: the checks before a back end gets its job.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/algorithm/backend.hpp>
#include <samebits/algorithm/host/fold.hpp>
#include <samebits/algorithm/terms.hpp>
#include <samebits/context.hpp>
#include <samebits/core/convert.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>

namespace samebits::detail {

/// A sum starts from -0, which changes no operand. Only an empty one gives +0.
template <class Terms>
fold_job<Terms, plus> addition_of(const Terms& terms, std::size_t count) {
  using value = typename Terms::value_type;
  static_assert(number<value>,
                "samebits: sum and dot take float, double, strict<T> or integers of up to 64 bits; "
                "for another type, use samebits::reduce, whose init decides the arithmetic");
  // Chosen as bits, since fast-math modes take the two zeros for one.
  const bits_t<value> start = count == 0 ? bits_t<value>{0} : identity_bits<plus, value>();
  return {terms, count, __builtin_bit_cast(value, opaque_bits(start)), plus{}};
}

/// Under a pinned operator, strict<T> is combined as the T inside it.
template <class T, class Op>
using folded_t = std::conditional_t<pinned_operator<pinned_t<Op, T>>, plain_t<T>, T>;

template <class T, class Iterator, class Op, class Map>
auto reduction_of(const range_view<Iterator>& x, T init, const Op& op, Map map) {
  using value = folded_t<T, Op>;
  auto terms = terms_of<value>(x, std::move(map));
  return fold_job<decltype(terms), pinned_t<Op, T>>{
      std::move(terms), x.size(), static_cast<value>(std::move(init)), pin<T>(op)};
}

template <any_context Context, class Terms, class Op>
typename Terms::value_type run_fold(const backend_for<Context>& on,
                                    const fold_job<Terms, Op>& job) {
  static_assert(allowed_operator<typename Context::reduction_type, Op>());
  return fold<typename Context::reduction_type>(on, job);
}

template <any_context Context, class Terms, class Op, writable_range Out>
void run_fold_into(const backend_for<Context>& on, const fold_job<Terms, Op>& job, Out& out) {
  static_assert(allowed_operator<typename Context::reduction_type, Op>());
  static_assert(std::same_as<plain_t<element_t<Out>>, plain_t<typename Terms::value_type>>,
                "samebits: out must have the result's type; to sum in another type, use "
                "samebits::reduce_into with an init of that type");
  const auto result = on.view(out, "out");
  if (result.size() != 1) fail(on.call(), "out has ", result.size(), " elements; it must have 1");
  fold_into<typename Context::reduction_type>(on, job, result);
}

}  // namespace samebits::detail
