// Products in every layout, with their answers, for the host's tests and the device's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/core/matrix_batch.hpp>
#include <samebits/core/matrix_view.hpp>

#include "matmul/stored.hpp"
#include "reference/matmul.hpp"
#include "support/data.hpp"

namespace test {

/// Matrices in one array, whose other elements have all bits set: a NaN that no call computes.
template <class T>
struct placed_matrix {
  std::size_t count;
  std::size_t rows;
  std::size_t columns;
  std::size_t batch_stride = 0;
  std::size_t row_stride = 0;
  std::size_t column_stride = 0;
  std::vector<T> memory{};

  /// `order` is 'N' for row-major, 'T' for column-major, the same in lower case with padding, and
  /// 's' for no unit stride. `values` are row-major.
  placed_matrix(std::size_t matrices, std::size_t m, std::size_t n, char order,
                const std::vector<T>& values)
      : count(matrices), rows(m), columns(n) {
    const std::size_t padding = order == 'N' || order == 'T' ? 0 : 3;
    const bool by_columns = order == 'T' || order == 't';
    const std::size_t inner = order == 's' ? 2 : 1;
    row_stride = by_columns ? 1 : n * inner + padding;
    column_stride = by_columns ? m + padding : inner;
    batch_stride = (by_columns ? n * column_stride : m * row_stride) + padding;
    if (!values.empty())
      memory.assign(place(values.size() - 1) + 1, with_bits<T>(~std::uint64_t{0}));
    for (std::size_t i = 0; i < values.size(); ++i) memory[place(i)] = values[i];
  }

  [[nodiscard]] std::size_t place(std::size_t i) const {
    return i / columns / rows * batch_stride + i / columns % rows * row_stride +
           i % columns * column_stride;
  }

  /// `total` matrices over a copy of `memory`. A single one is repeated.
  [[nodiscard]] samebits::matrix_batch<T> over(T* data, std::size_t total) const {
    return {samebits::matrix_view{data, rows, columns, row_stride, column_stride}, total,
            count == 1 ? 0 : batch_stride};
  }
};

struct product_sizes {
  std::size_t m;
  std::size_t k;
  std::size_t n;
  std::string orders = "NNN";  ///< of a, b and c
  std::size_t batches = 1;
  bool shares_b = false;

  [[nodiscard]] std::string text() const {
    return std::to_string(batches) + " of " + std::to_string(m) + " x " + std::to_string(k) +
           " x " + std::to_string(n) + " " + orders + (shares_b ? ", one b" : "");
  }
};

template <class A, class B, class C>
struct product {
  product_sizes sizes;
  placed_matrix<A> a;
  placed_matrix<B> b;
  placed_matrix<C> c;

  /// The factors are row-major.
  product(const product_sizes& s, const std::vector<A>& left, const std::vector<B>& right)
      : sizes(s),
        a(s.batches, s.m, s.k, s.orders[0], left),
        b(s.shares_b ? 1 : s.batches, s.k, s.n, s.orders[1], right),
        c(s.batches, s.m, s.n, s.orders[2], answer(s, left, right)) {}

  explicit product(const product_sizes& s)
      : product(s, stored_values<A>(s.batches * s.m * s.k, 1),
                stored_values<B>((s.shares_b ? 1 : s.batches) * s.k * s.n, 2)) {}

  /// What c's memory holds before the call.
  [[nodiscard]] std::vector<C> blank() const {
    return std::vector<C>(c.memory.size(), with_bits<C>(~std::uint64_t{0}));
  }

 private:
  static std::vector<C> answer(const product_sizes& s, const std::vector<A>& left,
                               const std::vector<B>& right) {
    using values = std::vector<samebits::arithmetic_t<C>>;
    const auto matrix = [](const values& all, std::size_t index, std::size_t size) {
      return values(all.data() + index * size, all.data() + (index + 1) * size);
    };
    const values x = values_of(left);
    const values y = values_of(right);
    values all;
    for (std::size_t i = 0; i < s.batches; ++i) {
      const values one = reference::matmul(matrix(x, i, s.m * s.k),
                                           matrix(y, s.shares_b ? 0 : i, s.k * s.n), s.m, s.k, s.n);
      all.insert(all.end(), one.begin(), one.end());
    }
    return stored_as<C>(all);
  }
};

/// Any shape and layout, of at most `most` multiply-adds.
inline product_sizes random_sizes(dice& roll, std::size_t most) {
  for (;;) {
    product_sizes s{roll.size(7) + 1, roll.size(13), roll.size(9) + 1};
    for (char& order : s.orders) order = "NNTTnts"[roll.below(7)];
    if (roll.below(4) == 0) s.batches = 2 + roll.below(5);
    s.shares_b = roll.below(2) == 0;
    if (s.batches * s.m * s.n * (s.k + 8) <= most) return s;
  }
}

/// Products whose answers need subnormals, signed zeros, infinities and the canonical NaN.
template <class T>
std::vector<product<T, T, T>> edge_products(const product_sizes& s) {
  std::vector<product<T, T, T>> all;
  all.emplace_back(s, tiny<T>(s.m * s.k), near_one<T>(s.k * s.n));
  // Each product underflows to -0, which is also their sum, unless a kernel pads k with +0.
  all.emplace_back(s, std::vector<T>(s.m * s.k, from_bits<T>(special<T>::sign + 1)),
                   std::vector<T>(s.k * s.n, from_bits<T>(1)));
  const std::vector<T> edges = edge_values<T>();
  std::vector<T> a = order_sensitive<T>(s.m * s.k, 1);
  std::vector<T> b = order_sensitive<T>(s.k * s.n, 2);
  dice roll{3};
  for (std::size_t i = 0; i < s.m; i += 3)
    a[i * s.k + roll.below(s.k)] = edges[roll.below(edges.size())];
  for (std::size_t j = 0; j < s.n; ++j)
    b[roll.below(s.k) * s.n + j] = edges[(j + 20) % edges.size()];
  all.emplace_back(s, a, b);
  return all;
}

}  // namespace test
