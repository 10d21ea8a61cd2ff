// Pinned answers of packed_matrix.
#pragma once

#include <cstddef>
#include <vector>

#include <samebits/algorithm/packed_matrix.hpp>
#include <samebits/core/half.hpp>

#include "golden/harness.hpp"
#include "matmul/stored.hpp"
#include "reference/matmul.hpp"

namespace golden::packed {

namespace sb = samebits;

inline constexpr std::size_t k = 601;
inline constexpr std::size_t n = 37;

/// The heights take each of the tiles.
template <class Product>
auto over_heights(const Product& product) {
  auto all = product(1);
  for (const auto& more : {product(2), product(26)})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

template <class Platform>
void run(Platform& on) {
  const std::vector<sb::bfloat16> weight = test::stored_values<sb::bfloat16>(n * k, 2);
  const auto stored = on.array(weight);
  const sb::packed_matrix w{on.context(), sb::matrix_view{stored.data(), n, k}.transposed()};
  const auto library = [&](std::size_t m) {
    const auto a = on.array(test::stored_values<float>(m * k, 1));
    auto c = on.template zeros<float>(m * n);
    sb::matmul(on.context(), sb::matrix_view{a.data(), m, k}, w, sb::matrix_view{c.data(), m, n});
    return on.read(c);
  };
  on.check("packed matmul", 0x72fc0a6d09de50b8, over_heights(library), [&] {
    const std::vector<float> values = test::values_of(weight);
    std::vector<float> b(k * n);
    for (std::size_t i = 0; i < k * n; ++i) b[i] = values[i % n * k + i / n];
    return over_heights([&](std::size_t m) {
      return reference::matmul(test::stored_values<float>(m * k, 1), b, m, k, n);
    });
  });
}

}  // namespace golden::packed
