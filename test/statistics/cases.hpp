// Matrices for the row-wise functions, and one check of them all that serves host and device.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>
#include <samebits/algorithm/statistics.hpp>

#include "reference/statistics.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace statistics_test {

namespace sb = samebits;

enum class layout : std::uint8_t { row_major, column_major, padded_rows, padded_columns, spread };

struct shape {
  std::size_t rows;
  std::size_t columns;
  layout order;

  template <class T>
  [[nodiscard]] sb::matrix_view<T> over(T* data) const {
    const auto [down, along] = strides();
    return {data, rows, columns, down, along};
  }

  [[nodiscard]] std::array<std::size_t, 2> strides() const {
    switch (order) {
      case layout::row_major:
        return {columns, 1};
      case layout::column_major:
        return {1, rows};
      case layout::padded_rows:
        return {columns + 3, 1};
      case layout::padded_columns:
        return {1, rows + 5};
      default:
        return {2 * columns + 1, 2};
    }
  }

  /// The row-major `values` in this layout, with a NaN in each gap.
  template <class T>
  [[nodiscard]] std::vector<T> lay_out(const std::vector<T>& values) const {
    const auto [down, along] = strides();
    std::vector<T> memory(rows * columns == 0 ? 0 : (rows - 1) * down + (columns - 1) * along + 1,
                          test::from_bits<T>(test::special<T>::odd_nan));
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j)
        memory[i * down + j * along] = values[i * columns + j];
    }
    return memory;
  }
};

/// Values of one sign, each at most `reach` units in the last place beyond `base`.
template <class T>
std::vector<T> nearly_constant(std::size_t count, T base, std::uint64_t reach, test::dice& roll) {
  std::vector<T> x(count);
  for (T& value : x) {
    value = test::from_bits<T>(test::bits_of(base).bits + roll.below(reach + 1));
  }
  return x;
}

/// Rows whose sums change with the order. Every third is hard in one of several ways.
template <class T>
std::vector<T> mixed_rows(std::size_t rows, std::size_t columns, std::uint64_t seed) {
  using s = test::special<T>;
  const T minus_infinity = test::from_bits<T>(s::sign | s::infinity);
  const std::vector<T> edges = test::edge_values<T>();
  test::dice roll{seed};
  std::vector<T> x;
  for (std::size_t i = 0; i < rows && columns != 0; ++i) {
    const std::size_t kind = i % 3 == 2 ? (i / 3 + seed) % 11 : 11;
    std::vector<T> row = kind == 0   ? test::tiny<T>(columns, roll.next())
                         : kind == 1 ? test::full_range<T>(columns, roll.next())
                         : kind == 2 ? test::with_exponents<T>(columns, roll.next(),
                                                               2 * s::bias - 30, 2 * s::bias - 20)
                         : kind == 3 ? test::near_one<T>(columns, roll.next())
                                     : test::order_sensitive<T>(columns, roll.next(), 3);
    if (kind == 4) row[roll.below(columns)] = edges[roll.below(edges.size())];
    if (kind == 5) std::fill(row.begin(), row.end(), edges[roll.below(edges.size())]);
    if (kind == 6) std::fill_n(row.rbegin(), roll.below(columns + 1), minus_infinity);
    if (kind == 7) row[roll.below(columns)] = test::from_bits<T>(s::infinity);
    if (kind == 8) row = nearly_constant(columns, row[0], 1U << roll.below(14), roll);
    if (kind == 9) {
      row = nearly_constant(columns, test::full_range<T>(1, roll.next())[0], roll.below(3), roll);
    }
    if (kind == 10) row = test::with_exponents<T>(columns, roll.next(), 2 * s::bias, 2 * s::bias);
    x.insert(x.end(), row.begin(), row.end());
  }
  return x;
}

inline constexpr std::array<const char*, 8> function_names{
    "row_means", "row_variances", "row_norms",  "logsumexp",
    "softmax",   "log_softmax",   "layer_norm", "rms_norm"};
inline constexpr std::size_t first_mapping = 4;

/// A matrix, and the reference's results for it in row-major order.
template <class T>
struct row_case {
  std::size_t rows;
  std::size_t columns;
  std::vector<T> x;
  std::vector<T> weight = test::order_sensitive<T>(columns, 5);
  std::vector<T> bias = test::order_sensitive<T>(columns, 6);
  std::array<std::vector<T>, function_names.size()> expected{};

  row_case(std::size_t height, std::size_t width, bool is_exact, std::uint64_t seed = 1)
      : rows(height), columns(width), x(mixed_rows<T>(height, width, seed)) {
    const reference::statistics<T> of{is_exact};
    for (std::size_t i = 0; i < rows; ++i) {
      const std::vector<T> row(x.data() + i * columns, x.data() + (i + 1) * columns);
      const std::array<std::vector<T>, function_names.size()> results{
          {{of.mean(row)},
           {of.variance(row, 1)},
           {of.norm(row)},
           {of.logsumexp(row)},
           of.softmax(row),
           of.log_softmax(row),
           of.layer_norm(row, weight, bias, static_cast<T>(1e-5)),
           of.rms_norm(row, weight, T{0.25})}};
      for (std::size_t f = 0; f < results.size(); ++f) {
        expected[f].insert(expected[f].end(), results[f].begin(), results[f].end());
      }
    }
  }
};

/// The arguments of any one of the functions.
template <class T>
struct row_call {
  std::size_t function;
  sb::matrix_view<const T> x;
  std::span<const T> weight;
  std::span<const T> bias;
  std::span<T> results;
  sb::matrix_view<T> out;

  template <class Context>
  void run(const Context& ctx) const {
    if (function == 0) sb::row_means(ctx, x, results);
    if (function == 1) sb::row_variances(ctx, x, results, 1);
    if (function == 2) sb::row_norms(ctx, x, results);
    if (function == 3) sb::logsumexp(ctx, x, results);
    if (function == 4) sb::softmax(ctx, x, out);
    if (function == 5) sb::log_softmax(ctx, x, out);
    if (function == 6) sb::layer_norm(ctx, x, weight, bias, out);
    if (function == 7) sb::rms_norm(ctx, x, weight, out, 0.25);
  }
};

template <class T>
using runner = std::function<void(const row_call<T>&)>;

/// Checks the functions on the first `rows` rows of a case. Where the layouts agree and `rows` is
/// odd, they run in place. `Memory` copies a vector, and has `span()` and `read()`.
template <template <class> class Memory, class T>
void check_rows(const runner<T>& run, const row_case<T>& given, std::size_t rows, layout from,
                layout to, unsigned functions = ~0U) {
  const std::size_t columns = given.columns;
  INFO(rows, " x ", columns, " from layout ", static_cast<int>(from), " to ", static_cast<int>(to));
  const shape source{rows, columns, from};
  const shape target{rows, columns, to};
  const std::vector<T> laid_out = source.lay_out(given.x);
  Memory<T> x{laid_out};
  Memory<T> weight{given.weight};
  Memory<T> bias{given.bias};
  for (std::size_t f = 0; f < function_names.size(); ++f) {
    if ((functions >> f & 1) == 0) continue;
    INFO(std::string{function_names[f]});
    const bool maps = f >= first_mapping;
    const bool in_place = maps && from == to && rows % 2 == 1;
    const shape result = maps ? target : shape{rows, 1, layout::row_major};
    Memory<T> out{in_place ? laid_out : result.lay_out(std::vector<T>(rows * result.columns, 7))};
    run({f, source.over((in_place ? out : x).span().data()), weight.span(), bias.span(), out.span(),
         result.over(out.span().data())});
    CHECK(test::difference(out.read(), result.lay_out(given.expected[f])) == "");
  }
}

}  // namespace statistics_test
