// The checks of sums over 16-bit storage, for the host and the device. `On` copies arrays there and
// back.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/reduce.hpp>
#include <samebits/algorithm/sum.hpp>

#include "matmul/stored.hpp"
#include "reference/exact.hpp"
#include "reference/tree.hpp"

namespace test {

/// Inputs of every kind, at sizes that end inside a vector, a tile and a task.
template <samebits::real16 T>
std::vector<std::vector<T>> narrow_inputs(std::size_t longest) {
  const unsigned infinity = format_of<T>.infinity();
  std::vector<std::vector<T>> all;
  for (const std::size_t n : {0U, 1U, 15U, 17U, 1023U, 1025U, 8193U})
    all.push_back(stored_values<T>(n, n));
  all.push_back(stored_values<T>(longest, 1));
  all.push_back(narrow_values<T>(3001, 1, 0, 2));
  all.push_back(narrow_values<T>(3001, 1, 0, infinity >> (format_of<T>.precision - 1)));
  all.emplace_back(100, with_bits<T>(0x8000));
  for (const unsigned bits : {infinity, 0x8001 + infinity}) {
    all.push_back(stored_values<T>(100, 1));
    all.back()[50] = with_bits<T>(bits);
  }
  return all;
}

/// `sum`, `dot` and `dot_into` of `x` and `y`, which are copies of `left` and `right`.
template <class T, class Context, class X, class Y, class Out>
void check_narrow_sums(const Context& ctx, const X& x, const Y& y, const std::vector<float>& left,
                       const std::vector<float>& right, const Out& written) {
  constexpr bool exact = std::is_same_v<typename Context::reduction_type, samebits::exact>;
  CAPTURE(left.size());
  static_assert(std::is_same_v<decltype(samebits::sum(ctx, x)), float>);
  const float sum = exact ? reference::exact_sum(left) : reference::tree_sum(left);
  const float dot = exact ? reference::exact_dot(left, right) : reference::tree_dot(left, right);
  CHECK(bits_of(samebits::sum(ctx, x)) == bits_of(sum));
  CHECK(bits_of(samebits::dot(ctx, x, y)) == bits_of(dot));
  CHECK(bits_of(written([&](std::span<T> out) { samebits::dot_into(ctx, x, y, out); })) ==
        (exact ? format_of<T>.exact_dot(left, right) : format_of<T>.rounded(dot)));
}

}  // namespace test
