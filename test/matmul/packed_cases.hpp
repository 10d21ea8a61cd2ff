// What the host's tests of packed_matrix and the device's share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <samebits/core/matrix_view.hpp>

#include "matmul/products.hpp"
#include "matmul/stored.hpp"
#include "support/data.hpp"

namespace test {

/// Sizes of products whose matrices all meet one b.
inline product_sizes with_one_b(product_sizes s) {
  s.shares_b = true;
  return s;
}

/// A weight of any bits at all, and the rows of it that `index` picks, in a strided `Out`.
template <class B, class Out>
struct picked_rows {
  std::vector<int> index;
  placed_matrix<B> weight;
  placed_matrix<Out> out;

  picked_rows(std::size_t rows, std::size_t columns, char weight_order, char out_order)
      : picked_rows(rows, columns, weight_order, out_order, any_bits(rows * columns)) {}

  [[nodiscard]] std::vector<Out> blank() const {
    return std::vector<Out>(out.memory.size(), with_bits<Out>(~std::uint64_t{0}));
  }

 private:
  picked_rows(std::size_t rows, std::size_t columns, char weight_order, char out_order,
              const std::vector<B>& values)
      : index(each_and_more(rows)),
        weight(1, rows, columns, weight_order, values),
        out(1, index.size(), columns, out_order, answer(values, columns)) {}

  static std::vector<B> any_bits(std::size_t count) {
    dice roll{count};
    std::vector<B> values(count);
    for (B& value : values) value = with_bits<B>(roll.next());
    return values;
  }

  static std::vector<int> each_and_more(std::size_t rows) {
    std::vector<int> all(rows + 2);
    for (std::size_t i = 0; i < rows; ++i) all[rows - i] = static_cast<int>(i);
    return all;
  }

  [[nodiscard]] std::vector<Out> answer(const std::vector<B>& values, std::size_t columns) const {
    std::vector<B> picked;
    for (const int row : index) {
      const B* const first = values.data() + static_cast<std::size_t>(row) * columns;
      picked.insert(picked.end(), first, first + columns);
    }
    if constexpr (std::is_same_v<B, Out>) {
      return picked;
    } else {
      return values_of(picked);
    }
  }
};

}  // namespace test
