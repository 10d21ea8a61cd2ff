// The sparse product and complex numbers, as docs/specification.md words them.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "reference/exact.hpp"
#include "reference/tree.hpp"

namespace reference {

template <class Start, class Index, class T>
std::vector<T> sparse_product(const std::vector<Start>& row_starts,
                              const std::vector<Index>& columns, const std::vector<T>& values,
                              const std::vector<T>& x, bool exact = false) {
  std::vector<T> y;
  for (std::size_t row = 0; row + 1 < row_starts.size(); ++row) {
    std::vector<T> stored;
    std::vector<T> picked;
    for (Start k = row_starts[row]; k < row_starts[row + 1]; ++k) {
      stored.push_back(values.at(static_cast<std::size_t>(k)));
      picked.push_back(x.at(static_cast<std::size_t>(columns.at(static_cast<std::size_t>(k)))));
    }
    y.push_back(exact ? exact_dot(stored, picked) : tree_dot(stored, picked));
  }
  return y;
}

/// The sum of each column of the row-major `terms`. Complex numbers are two columns.
template <class T>
std::vector<T> sums(const std::vector<T>& terms, std::size_t columns, bool exact = false) {
  std::vector<T> totals;
  for (std::size_t k = 0; k < columns; ++k) {
    std::vector<T> column;
    for (std::size_t i = k; i < terms.size(); i += columns) column.push_back(terms[i]);
    totals.push_back(exact ? exact_sum(column) : tree_sum(column));
  }
  return totals;
}

template <class T>
std::array<T, 2> complex_product(T a, T b, T c, T d) {
  return {canonical(a * c - b * d), canonical(a * d + b * c)};
}

/// `x` and `y` hold real and imaginary parts in turn.
template <class T>
std::vector<T> complex_dot(const std::vector<T>& x, const std::vector<T>& y, bool conjugate,
                           bool exact = false) {
  std::vector<T> products;
  exact_total<T> real;
  exact_total<T> imaginary;
  for (std::size_t i = 0; i < x.size(); i += 2) {
    const T a = x[i];
    const T b = conjugate ? -x[i + 1] : x[i + 1];
    for (const T part : complex_product(a, b, y[i], y[i + 1])) products.push_back(part);
    if (!exact) continue;
    real.add(a, y[i]);
    real.add(-b, y[i + 1]);
    imaginary.add(a, y[i + 1]);
    imaginary.add(b, y[i]);
  }
  return exact ? std::vector<T>{real.result(), imaginary.result()} : sums(products, 2);
}

}  // namespace reference
