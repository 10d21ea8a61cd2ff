// Every element-wise formula in one go, and inputs that reach its edges.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/gather.hpp>

#include "reference/elementwise.hpp"
#include "support/data.hpp"

namespace elementwise_test {

namespace sb = samebits;

inline constexpr std::size_t formula_count = std::size(reference::elementwise::formulas<float>);

/// `out` gets a row for each of the reference's formulas. `flags` is as long as an input.
template <class Context, class T>
void call_all(const Context& ctx, const sb::tensor_view<T>& inputs, const sb::tensor_view<T>& out,
              const sb::tensor_view<std::uint8_t>& flags) {
  const auto a = inputs.select(0, 0);
  const auto b = inputs.select(0, 1);
  const auto c = inputs.select(0, 2);
  std::size_t row = 0;
  sb::tensor_view<T> place;
  const auto next = [&]() __attribute__((noinline)) -> const sb::tensor_view<T>& {
    return place = out.select(0, row++);
  };
  sb::add(ctx, a, b, next());
  sb::subtract(ctx, a, b, next());
  sb::multiply(ctx, a, b, next());
  sb::divide(ctx, a, b, next());
  sb::multiply_add(ctx, a, b, c, next());
  sb::lerp(ctx, a, b, c, next());
  sb::fmod(ctx, a, b, next());
  sb::modulo(ctx, a, b, next());
  sb::negative(ctx, a, next());
  sb::abs(ctx, a, next());
  sb::sign(ctx, a, next());
  sb::floor(ctx, a, next());
  sb::ceil(ctx, a, next());
  sb::trunc(ctx, a, next());
  sb::round(ctx, a, next());
  sb::round_even(ctx, a, next());
  sb::minimum_of(ctx, a, b, next());
  sb::maximum_of(ctx, a, b, next());
  sb::clamp(ctx, a, b, c, next());
  sb::where(ctx, a, b, c, next());
  sb::relu(ctx, a, next());
  sb::leaky_relu(ctx, a, b, next());
  sb::leaky_relu_gradient(ctx, a, b, c, next());
  sb::relu_gradient(ctx, a, b, next());
  sb::tanh_gradient(ctx, a, b, next());
  sb::sigmoid_gradient(ctx, a, b, next());
  sb::sqrt_gradient(ctx, a, b, next());
  for (int which = 0; which < 6; ++which) {
    if (which == 0) sb::is_less(ctx, a, b, flags);
    if (which == 1) sb::is_less_equal(ctx, a, b, flags);
    if (which == 2) sb::is_greater(ctx, a, b, flags);
    if (which == 3) sb::is_greater_equal(ctx, a, b, flags);
    if (which == 4) sb::is_equal(ctx, a, b, flags);
    if (which == 5) sb::is_not_equal(ctx, a, b, flags);
    sb::copy(ctx, flags, next());
  }
}

/// Three rows. The first two have each pair of special values, and then ordinary ones: ties, and
/// values of every size up to where all are whole.
template <class T>
std::vector<T> hard_inputs() {
  using special = test::special<T>;
  const std::vector<T> edges = test::edge_values<T>();
  test::dice roll{3};
  std::vector<T> rows;
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t i = 0; i < edges.size() * edges.size(); ++i) {
      rows.push_back(edges[(row == 0   ? i
                            : row == 1 ? i / edges.size()
                                       : roll.next()) %
                           edges.size()]);
    }
    const std::uint64_t reach = row == 0 ? special::fraction_bits + 2 : 2;
    for (const T x : test::with_exponents<T>(427, row, special::bias - 3, special::bias + reach)) {
      const std::size_t dropped = roll.below(special::fraction_bits + 1);
      rows.push_back(test::from_bits<T>(test::bits_of(x).bits >> dropped << dropped));
    }
  }
  return rows;
}

template <class T>
std::vector<T> all_results(const std::vector<T>& rows) {
  const std::size_t n = rows.size() / 3;
  std::vector<T> results;
  for (const auto& f : reference::elementwise::formulas<T>) {
    for (std::size_t i = 0; i < n; ++i) {
      results.push_back(reference::elementwise::result(f, rows[i], rows[n + i], rows[2 * n + i]));
    }
  }
  return results;
}

}  // namespace elementwise_test
