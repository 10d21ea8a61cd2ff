// Reads terms on the host. A user's callable runs here, never inside a kernel, where the compiler
// would fuse its arithmetic on some processors and not on others.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/widen.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Iterator>
SAMEBITS_INLINE decltype(auto) element_at(const Iterator& first, std::size_t i) {
  return first[static_cast<std::iter_difference_t<Iterator>>(i)];
}

template <class T>
SAMEBITS_INLINE T term_at(const stored_terms<T>& terms, std::size_t i) {
  return terms.data[i];
}

template <class T, class Iterator, class Map>
SAMEBITS_INLINE T term_at(const mapped_terms<T, Iterator, Map>& terms, std::size_t i) {
  if constexpr (std::same_as<Map, unmapped>) {
    return host_cast<T>(element_at(terms.first, i));
  } else {
    static_assert(std::invocable<const Map&, std::iter_reference_t<Iterator>>,
                  "samebits: the callable must take one element, and be const: calls run in no "
                  "fixed order, so it cannot be a mutable lambda");
    return host_cast<T>(terms.map(element_at(terms.first, i)));
  }
}

template <class T, class First, class Second, class Map>
SAMEBITS_INLINE T term_at(const paired_terms<T, First, Second, Map>& terms, std::size_t i) {
  return host_cast<T>(terms.map(element_at(terms.first, i), element_at(terms.second, i)));
}

template <class Terms>
SAMEBITS_INLINE float term_at(const widened_terms<Terms>& terms, std::size_t i) {
  return convert<float>(term_at(terms.narrow, i));
}

template <class Terms, class Index>
SAMEBITS_INLINE typename Terms::value_type term_at(const picked_terms<Terms, Index>& terms,
                                                   std::size_t i) {
  return term_at(terms.from, terms.picks[i]);
}

template <class X, class Y>
SAMEBITS_INLINE typename X::value_type term_at(const product_terms<X, Y>& terms, std::size_t i) {
  return canonical(multiplies::apply(term_at(terms.x, i), term_at(terms.y, i)));
}

/// How many computed terms are put on the stack for a kernel at once.
inline constexpr std::size_t stack_tile = 1024;

/// The most terms that `with_arrays` can hand over at once: a power of two.
template <class Terms>
inline constexpr std::size_t array_limit = are_stored<Terms> ? std::size_t{1} << 63 : stack_tile;

template <class Terms>
SAMEBITS_INLINE void copy_terms(const Terms& terms, std::size_t first, std::size_t count,
                                typename Terms::value_type* out) {
  if constexpr (std::same_as<Terms, mapped_terms<double, const float*>> ||
                (are_stored_narrow<Terms> && !are_products<Terms>)) {
    widen(terms.first + first, count, out);
  } else {
    for (std::size_t i = 0; i < count; ++i) out[i] = term_at(terms, first + i);
  }
}

/// Calls `use(x)` with an array of `count` terms from `first` on, or `use(x, y)` with the arrays
/// of their factors.
template <class Terms, class Use>
SAMEBITS_INLINE decltype(auto) with_arrays(const Terms& terms, std::size_t first, std::size_t count,
                                           const Use& use) {
  using value = typename Terms::value_type;
  if constexpr (are_products<Terms>) {
    return with_arrays(terms.x, first, count, [&](const value* x) {
      return with_arrays(terms.y, first, count, [&](const value* y) { return use(x, y); });
    });
  } else if constexpr (are_stored<Terms>) {
    return use(terms.data + first);
  } else {
    alignas(cache_line) value tile[stack_tile];
    copy_terms(terms, first, count, tile);
    return use(static_cast<const value*>(tile));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
