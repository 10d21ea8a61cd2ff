// Compares results with the sums that test/vectors/record_nn.py has recorded.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/data.hpp"
#include "support/vectors.hpp"

namespace test::nn {

inline void check_recorded(std::string_view name, const std::vector<double>& results) {
  CAPTURE(std::string{name});
  const std::vector<double> weights = order_sensitive<double>(results.size(), 9, 1);
  std::vector<double> sums(6);
  for (std::size_t i = 0; i < results.size(); ++i) sums[i % 6] += results[i] * weights[i];
  std::vector<double> expected;
  for (vector_case& line : read_vectors("torch_nn.txt")) {
    if (line.word() != name) continue;
    CHECK(line.decimal() == results.size());
    expected = line.array<double>();
  }
  REQUIRE(expected.size() == 6);
  for (std::size_t i = 0; i < 6; ++i) CHECK(sums[i] == doctest::Approx(expected[i]).epsilon(1e-11));
}

}  // namespace test::nn
