// The fixed tree and the operators, as the specification words them. Like every reference, this
// shares no code with the library, and needs the default floating-point mode and no fusing.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace reference {

template <class T>
T canonical(T x) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(x) ? std::bit_cast<float>(std::uint32_t{0x7fc00000}) : x;
  } else if constexpr (std::is_same_v<T, double>) {
    return std::isnan(x) ? std::bit_cast<double>(std::uint64_t{0x7ff8000000000000}) : x;
  } else {
    return x;
  }
}

/// Integers wrap.
template <class T>
using arithmetic_t = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

/// The type of a sum: integers have 64 bits.
template <class T>
using total_t =
    std::conditional_t<std::is_integral_v<T> && std::is_signed_v<T>, std::int64_t, arithmetic_t<T>>;

/// The elements in the type of their sum.
template <class Range>
auto addends(const Range& x) {
  return std::vector<total_t<typename Range::value_type>>(x.begin(), x.end());
}

struct plus {
  template <class T>
  T operator()(T a, T b) const {
    return canonical(
        static_cast<T>(static_cast<arithmetic_t<T>>(+a) + static_cast<arithmetic_t<T>>(+b)));
  }
};

struct multiplies {
  template <class T>
  T operator()(T a, T b) const {
    return canonical(
        static_cast<T>(static_cast<arithmetic_t<T>>(+a) * static_cast<arithmetic_t<T>>(+b)));
  }
};

template <bool Least>
struct extreme {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(a) || std::isnan(b)) return plus{}(a, b);
      if (a == b) return std::signbit(a) == Least ? a : b;
    }
    return (a < b) == Least ? a : b;
  }
};
using minimum = extreme<true>;
using maximum = extreme<false>;

/// `x` is not empty.
template <class T, class Op>
T tree(std::span<const T> x, const Op& op) {
  if (x.size() == 1) return x[0];
  std::size_t m = 1;
  while (2 * m < x.size()) m *= 2;
  return op(tree(x.first(m), op), tree(x.subspan(m), op));
}

template <class Range, class T = typename Range::value_type>
T tree_sum(const Range& x) {
  return x.empty() ? T{0} : canonical(tree<T>(x, plus{}));
}

template <class Range, class T = typename Range::value_type>
T tree_dot(const Range& x, const Range& y) {
  std::vector<T> products(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) products[i] = multiplies{}(x[i], y[i]);
  return tree_sum(products);
}

template <class Range, class T, class Op>
T tree_reduce(const Range& x, T init, const Op& op) {
  const std::vector<T> converted(x.begin(), x.end());
  return x.empty() ? init : op(init, tree<T>(converted, op));
}

}  // namespace reference
