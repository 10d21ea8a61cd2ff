#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// Eigen's SparseMatrix, a map of one, or some of its rows.
template <class Matrix>
concept eigen_sparse = requires(const Matrix& m) {
  Matrix::IsRowMajor;
  m.isCompressed();
  m.outerIndexPtr();
};

/// The row starts of a block count from the first entry of its whole matrix.
template <eigen_sparse Matrix>
auto stored_entries(const Matrix& m) {
  if constexpr (requires { m.nestedExpression(); }) {
    return stored_entries(m.nestedExpression());
  } else {
    return m.nonZeros();
  }
}

template <indexed_range Range>
std::span<const element_t<Range>> csr_array(Range& range) {
  const auto view = view_of(range);
  static_assert(std::is_pointer_v<decltype(view.begin())>,
                "samebits: the arrays of a csr_view are contiguous; copy the range first");
  return {view.begin(), view.size()};
}

}  // namespace SAMEBITS_DETAIL

/// A sparse matrix in compressed rows, in host or device memory that it does not own. Row i has the
/// entries k from row_starts[i] to below row_starts[i + 1], each with values[k] in column
/// columns[k]. A row's columns may come in any order, and repeat.
///
/// Only the sizes are checked here. The contents may change, and each call checks those it reads.
template <class Start, class Index, class T>
class csr_view {
  static_assert(integer<Start> && integer<Index>,
                "samebits: row starts and columns are integers; the order is row_starts, columns, "
                "values, width");
  static_assert(real<detail::plain_t<T>>,
                "samebits: the values of a csr_view are float, double or strict<T>");

 public:
  using value_type = T;

  template <indexed_range Starts, indexed_range Columns, indexed_range Values, integer Width>
  SAMEBITS_API csr_view(Starts&& row_starts, Columns&& columns, Values&& values, Width width)
      : row_starts_(detail::csr_array(row_starts)),
        columns_(detail::csr_array(columns)),
        values_(detail::csr_array(values)),
        width_(detail::checked_size("csr_view", "the width", width)),
        device_only_(detail::reaches_device_memory<detail::begin_t<Starts>>() ||
                     detail::reaches_device_memory<detail::begin_t<Columns>>() ||
                     detail::reaches_device_memory<detail::begin_t<Values>>()) {
    if (row_starts_.empty()) {
      detail::fail("csr_view", "row_starts is empty; it has an element for each row, and one more");
    }
    detail::check_same_size("csr_view", "columns", columns_.size(), "values", values_.size());
  }

  /// The entries of a row-major Eigen matrix.
  template <detail::eigen_sparse Matrix>
  SAMEBITS_API explicit csr_view(const Matrix& m)
      : csr_view(range_view{m.outerIndexPtr(), m.outerSize() + 1},
                 range_view{m.innerIndexPtr(), detail::stored_entries(m)},
                 range_view{m.valuePtr(), detail::stored_entries(m)}, m.cols()) {
    static_assert(Matrix::IsRowMajor != 0,
                  "samebits: this sparse matrix is stored by columns; give it Eigen::RowMajor");
    static_assert(
        Matrix::IsVectorAtCompileTime == 0,
        "samebits: a sparse vector has no row starts; give a SparseMatrix, or its middleRows");
    if (!m.isCompressed()) {
      detail::fail("csr_view", "the matrix has gaps between its rows; call its makeCompressed()");
    }
  }

  [[nodiscard]] SAMEBITS_API std::span<const Start> row_starts() const noexcept {
    return row_starts_;
  }
  [[nodiscard]] SAMEBITS_API std::span<const Index> columns() const noexcept { return columns_; }
  [[nodiscard]] SAMEBITS_API std::span<const T> values() const noexcept { return values_; }
  [[nodiscard]] SAMEBITS_API std::size_t rows() const noexcept { return row_starts_.size() - 1; }
  [[nodiscard]] SAMEBITS_API std::size_t width() const noexcept { return width_; }

  /// Whether an array is a Thrust range in device memory, so that host contexts refuse it.
  [[nodiscard]] SAMEBITS_API bool is_device_only() const noexcept { return device_only_; }

 private:
  std::span<const Start> row_starts_;
  std::span<const Index> columns_;
  std::span<const T> values_;
  std::size_t width_;
  bool device_only_;
};

template <indexed_range Starts, indexed_range Columns, indexed_range Values, integer Width>
csr_view(Starts&&, Columns&&, Values&&, Width)
    -> csr_view<element_t<Starts>, element_t<Columns>, element_t<Values>>;

template <detail::eigen_sparse Matrix>
csr_view(const Matrix&) -> csr_view<typename Matrix::StorageIndex, typename Matrix::StorageIndex,
                                    typename Matrix::Scalar>;

}  // namespace samebits
