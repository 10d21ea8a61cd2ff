// Sums and dots of complex numbers: the checks, and the hand-over as two sums.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/complex/definition.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/ops/sums/host.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Range>
concept complex_range = complex_number<element_t<Range>>;

/// The parts of a range's complex numbers in memory: where they are, or else a copy.
template <complex_number Z>
class held_complex {
 public:
  using part = plain_t<typename Z::value_type>;

  template <class Executor, class Iterator>
  held_complex(const Executor& on, const range_view<Iterator>& view)
      : held_(on, terms_of<Z>(view), view.size()) {}

  [[nodiscard]] const part* data() const noexcept {
    return reinterpret_cast<const part*>(held_.data());
  }

 private:
  held_terms<Z> held_;
};

/// Returns the sums of the terms as a `Z`, or with an `out` writes them there.
template <class Reduction, class Z, class Executor, real T, bool Products, class... Out>
auto add_complex(const Executor& on, const complex_terms<T, Products>& terms, std::size_t count,
                 Out&... out) {
  static_assert(allowed_reduction<Reduction>());
  using parts = several<T, 2>;
  const called_terms<complex_terms<T, Products>, parts> calls{terms};
  if constexpr (Products && std::same_as<Reduction, exact>) {
    const auto job = [&](std::ptrdiff_t k) {
      const bits_t<T> flip = k == 0 ? terms.flip ^ float_format<T>::sign : terms.flip;
      using factors = mapped_terms<T, crossed_parts<T>>;
      return addition_of(
          product_terms<stored_terms<T>, factors>{{terms.x}, {{terms.y, k, flip}, {}}}, 2 * count);
    };
    if constexpr (sizeof...(out) == 0) {
      return __builtin_bit_cast(Z, (parts{{fold<exact>(on, job(0)), fold<exact>(on, job(1))}}));
    } else {
      const auto result = output_for_parts<parts>(on, out...);
      const scratch<T> slots{on, 2};
      for (const int k : {0, 1}) fold_into<exact>(on, job(k), range_view{slots.data() + k, 1});
      write_parts(on, slots.data(), result);
    }
  } else if constexpr (sizeof...(out) == 0) {
    return __builtin_bit_cast(Z, sums_of<Reduction>(on, calls, count));
  } else {
    write_sums<Reduction>(on, calls, count, output_for_parts<parts>(on, out...));
  }
}

template <class Reduction, class Executor, complex_range X, class... Out>
auto complex_sum(const Executor& on, X& x, Out&... out) {
  using held = held_complex<element_t<X>>;
  const auto values = on.view(x, "x");
  const held parts{on, values};
  return add_complex<Reduction, element_t<X>>(
      on, complex_terms<typename held::part, false>{parts.data()}, values.size(), out...);
}

template <class Reduction, class Executor, complex_range X, indexed_range Y, class... Out>
auto complex_dot(const Executor& on, bool conjugates, X& x, Y& y, Out&... out) {
  using part = typename held_complex<element_t<X>>::part;
  static_assert(complex_range<Y> && std::same_as<parts_t<element_t<Y>>, several<part, 2>>,
                "samebits: dot needs two ranges of one element type; convert one of them first, "
                "with samebits::transform or a transforming view");
  const auto left = on.view(x, "x");
  const auto right = on.view(y, "y");
  check_same_size(on.call(), "x", left.size(), "y", right.size());
  const held_complex<element_t<X>> first{on, left};
  const held_complex<element_t<Y>> second{on, right};
  const complex_terms<part, true> products{first.data(), second.data(),
                                           conjugates ? float_format<part>::sign : 0};
  return add_complex<Reduction, element_t<X>>(on, products, left.size(), out...);
}

}  // namespace samebits::SAMEBITS_DETAIL
