// Describes the values that an algorithm reads. These are plain data: each executor has its own
// code to read them, so that nvcc refuses a host-only callable where it would otherwise only warn.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Term i is data[i].
template <class T>
struct stored_terms {
  using value_type = T;
  const T* data;
};

struct unmapped {};

/// Term i is map(first[i]), or just first[i], converted to `T`.
template <class T, class Iterator, class Map = unmapped>
struct mapped_terms {
  using value_type = T;
  Iterator first;
  Map map;
};

/// Term i is map(first[i], second[i]), converted to `T`.
template <class T, class First, class Second, class Map>
struct paired_terms {
  using value_type = T;
  First first;
  Second second;
  Map map;
};

/// Term i is the product of term i of `x` and of `y`: rounded, except in an exact sum.
template <class X, class Y>
struct product_terms {
  using value_type = typename X::value_type;
  X x;
  Y y;
};

/// Term i is term picks[i] of `from`.
template <class Terms, class Index>
struct picked_terms {
  using value_type = typename Terms::value_type;
  Terms from;
  const Index* picks;
};

/// Term i is that of `narrow`, which has 16 bits, as a float.
template <class Terms>
struct widened_terms {
  using value_type = float;
  Terms narrow;
};

/// Whether the terms, or their factors, are arrays of 16-bit floats read as floats.
template <class Terms>
inline constexpr bool are_stored_narrow = false;
template <int Precision>
inline constexpr bool are_stored_narrow<mapped_terms<float, const float16<Precision>*>> = true;
template <class X, class Y>
inline constexpr bool are_stored_narrow<product_terms<X, Y>> =
    are_stored_narrow<X> && are_stored_narrow<Y>;

/// Whether the terms are an array of integers read as a wider type, or the products of two alike.
template <class Terms>
inline constexpr bool are_stored_short = false;
template <integer T, integer Stored>
inline constexpr bool are_stored_short<mapped_terms<T, const Stored*>> = sizeof(Stored) < sizeof(T);
template <class X>
inline constexpr bool are_stored_short<product_terms<X, X>> = are_stored_short<X>;

/// Whether all terms can be read straight from memory.
template <class Terms>
inline constexpr bool are_stored = false;
template <class T>
inline constexpr bool are_stored<stored_terms<T>> = true;
template <class X, class Y>
inline constexpr bool are_stored<product_terms<X, Y>> = are_stored<X> && are_stored<Y>;

template <class Terms>
inline constexpr bool are_products = false;
template <class X, class Y>
inline constexpr bool are_products<product_terms<X, Y>> = true;

template <class T, class Iterator, class Map = unmapped>
auto terms_of(const range_view<Iterator>& view, Map map = {}) {
  if constexpr (std::same_as<Map, unmapped> &&
                (std::same_as<Iterator, const T*> || std::same_as<Iterator, T*>)) {
    return stored_terms<T>{view.begin()};
  } else if constexpr (std::same_as<Map, unmapped> && real<T> && std::is_pointer_v<Iterator> &&
                       real16<std::iter_value_t<Iterator>>) {
    return mapped_terms<T, const own_t<std::iter_value_t<Iterator>>*>{as_own(view.begin()), {}};
  } else {
    const auto first = read_only(view).begin();
    return mapped_terms<T, std::remove_const_t<decltype(first)>, Map>{first, std::move(map)};
  }
}

/// Terms that are read straight from an array of strict<T>, as those of an array of `T`. They may
/// then be any NaN, so this is for work whose NaN is made canonical in the end.
template <class Terms>
Terms unwrapped(const Terms& terms) {
  return terms;
}

template <real T>
stored_terms<T> unwrapped(const mapped_terms<T, const strict<T>*>& terms) noexcept {
  return {reinterpret_cast<const T*>(terms.first)};
}

template <class X, class Y>
auto unwrapped(const product_terms<X, Y>& terms) {
  return product_terms<decltype(unwrapped(terms.x)), decltype(unwrapped(terms.y))>{
      unwrapped(terms.x), unwrapped(terms.y)};
}

template <class Terms>
concept wrapped_terms = !std::same_as<decltype(unwrapped(std::declval<Terms>())), Terms>;

/// A reduction's arguments. Without terms its result is `init`.
template <class Terms, class Op>
struct fold_job {
  using value_type = typename Terms::value_type;
  Terms terms;
  std::size_t count;
  value_type init;
  Op op;
};

}  // namespace samebits::SAMEBITS_DETAIL
