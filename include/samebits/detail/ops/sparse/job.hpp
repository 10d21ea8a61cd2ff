// The sparse product: the checks before an executor gets its job, and the rule for the structure.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/csr_view.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A row start or a column that is out of range. Values are held modulo 2^64.
struct structure_fault {
  bool is_column;
  bool is_negative;
  std::size_t position;
  std::uint64_t value;
  std::size_t limit;
  std::uint64_t other;  // a column's row, or the row start before

  [[noreturn]] void raise(const char* call) const {
    const auto negative = static_cast<std::int64_t>(value);
    if (is_column && is_negative) {
      fail(call, "columns[", position, "], in row ", other, ", is negative: ", negative);
    }
    if (is_column) {
      fail(call, "columns[", position, "], in row ", other, ", is ", value, ", but the width is ",
           limit);
    }
    if (is_negative) fail(call, "row_starts[", position, "] is negative: ", negative);
    if (value > limit) {
      fail(call, "row_starts[", position, "] is ", value, ", but there are ", limit, " values");
    }
    fail(call, "row_starts[", position, "] is ", value, ", below row_starts[", position - 1,
         "], which is ", other, "; row starts must not decrease");
  }
};

/// An array of integers of either signedness, so that one kernel serves both.
template <std::unsigned_integral Word>
struct index_array {
  const Word* words;
  bool is_signed;

  /// Element i modulo 2^64.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::uint64_t operator[](std::size_t i) const noexcept {
    return is_signed ? to_uint64(static_cast<std::make_signed_t<Word>>(words[i])) : words[i];
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_negative_at(std::size_t i) const noexcept {
    return is_signed && static_cast<std::make_signed_t<Word>>(words[i]) < 0;
  }

  /// `limit`, or less, so that the word of a negative element is not below it.
  [[nodiscard]] std::size_t word_limit(std::size_t limit) const noexcept {
    return is_signed ? smaller(limit, std::size_t{1} << (bit_count<Word> - 1)) : limit;
  }
};

template <integer Index>
index_array<std::make_unsigned_t<Index>> index_array_of(const Index* first) noexcept {
  return {reinterpret_cast<const std::make_unsigned_t<Index>*>(first), std::is_signed_v<Index>};
}

/// The places that it checks are the row starts and then the columns, of which it skips those
/// before the first row and after the last.
template <class Start, class Index>
struct sparse_structure {
  index_array<Start> starts;
  index_array<Index> columns;
  std::size_t rows;
  std::size_t entries;
  std::size_t width;

  [[nodiscard]] std::size_t places() const noexcept { return rows + 1 + entries; }

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t i) const noexcept {
    if (i <= rows) return starts[i] > entries || (i != 0 && starts[i] < starts[i - 1]);
    const std::size_t k = i - rows - 1;
    return k >= starts[0] && k < starts[rows] && columns[k] >= width;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE structure_fault fault_at(std::size_t i) const noexcept {
    if (i <= rows) {
      return {false, starts.is_negative_at(i), i, starts[i], entries, i == 0 ? 0 : starts[i - 1]};
    }
    const std::size_t k = i - rows - 1;
    std::size_t row = 0;
    for (std::size_t end = rows; end - row > 1;) {
      const std::size_t middle = row + (end - row) / 2;
      (starts[middle] <= k ? row : end) = middle;
    }
    return {true, columns.is_negative_at(k), k, columns[k], width, row};
  }
};

template <real T, class Start, class Index>
struct sparse_job {
  using value_type = T;
  using products = product_terms<stored_terms<T>, picked_terms<stored_terms<T>, Index>>;

  sparse_structure<Start, Index> structure;
  const T* values;
  const T* x;

  /// The products of the entries from `first` on.
  [[nodiscard]] products terms(std::size_t first = 0) const noexcept {
    return {{values + first}, {{x}, structure.columns.words + first}};
  }
};

template <class Reduction, class Executor, class Start, class Index, class T, indexed_range X,
          writable_range Y>
void run_sparse_product(const Executor& on, const csr_view<Start, Index, T>& a, X& x, Y& y) {
  using value = plain_t<T>;
  static_assert(allowed_reduction<Reduction>());
  static_assert(
      std::same_as<plain_t<element_t<X>>, value> && std::same_as<plain_t<element_t<Y>>, value>,
      "samebits: a sparse matrix and its two vectors are all of float or all of double; convert "
      "the others first, with samebits::transform");
  if (std::same_as<Executor, executor> && a.is_device_only()) {
    fail(on.call(),
         "the matrix is in device memory, but the context runs on the host; use a context with "
         "samebits::cuda_grid, or copy the matrix to the host");
  }
  const auto from = plain_view(on.view(x, "x"));
  const auto to = plain_view(on.view(y, "y"));
  if (from.size() != a.width() || to.size() != a.rows()) {
    fail(on.call(), "the matrix is ", a.rows(), " x ", a.width(), ", x has ", from.size(),
         " elements and y has ", to.size());
  }
  check_apart(on.call(), "y", to, "x", from);
  const auto checked = [&](const auto& array, const char* name) {
    const auto view = on.view(array, name);
    check_apart(on.call(), "y", to, name, view);
    return plain_view(view).begin();
  };
  sparse_job<value, std::make_unsigned_t<Start>, std::make_unsigned_t<Index>> job{
      {index_array_of(checked(a.row_starts(), "row_starts")),
       index_array_of(checked(a.columns(), "columns")), a.rows(), a.values().size(), a.width()},
      checked(a.values(), "values"),
      nullptr};
  const held_terms vector{on, terms_of<value>(from), from.size()};
  job.x = vector.data();
  multiply_sparse(on, std::type_identity<group_policy_t<Reduction, value>>{}, job, to);
}

}  // namespace samebits::SAMEBITS_DETAIL
