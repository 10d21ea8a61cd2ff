// The matrix product, as the specification words it.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "reference/tree.hpp"

namespace reference {

/// a is m x k and b is k x n. All three matrices are row-major.
template <class T>
std::vector<T> matmul(const std::vector<T>& a, const std::vector<T>& b, std::size_t m,
                      std::size_t k, std::size_t n) {
  std::vector<T> c;
  std::vector<T> runs;
  for (std::size_t i = 0; i < m; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      runs.assign((k + 255) / 256, T{0});
      for (std::size_t p = 0; p < k; ++p)
        runs[p / 256] = std::fma(a[i * k + p], b[p * n + j], runs[p / 256]);
      c.push_back(tree_sum(runs));
    }
  }
  return c;
}

}  // namespace reference
