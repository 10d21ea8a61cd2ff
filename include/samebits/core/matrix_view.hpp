// Views of matrices. A view cannot know how large the array behind its pointer is. An mdspan's
// accessor must be stateless and give plain references through a pointer, as the default does.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/prim/footprint.hpp>
#include <samebits/detail/prim/foreign.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// A Thrust pointer, which is what `device_vector::data()` gives.
template <class Pointer>
concept wrapped_pointer = requires(const Pointer& pointer) {
  { pointer.get() } -> raw_pointer;
  pointer + 1;
};

/// Whether `count` steps of `stride`, after `start`, are at most `limit`.
SAMEBITS_HOST_DEVICE constexpr bool fits(std::size_t start, std::size_t count, std::size_t stride,
                                         std::size_t limit) noexcept {
  const auto product = multiply_wide(std::uint64_t{count}, std::uint64_t{stride});
  return product.high == 0 && start <= limit && product.low <= limit - start;
}

/// The most elements that one array can have.
template <class T>
inline constexpr std::size_t most_elements = std::size_t{highest<std::int64_t>} / sizeof(T);

}  // namespace SAMEBITS_DETAIL

template <class T>
class tensor_view;

/// A matrix in host or device memory that it does not own. Element (i, j) is
/// `data[i * row_stride + j * column_stride]`; without strides the matrix is row-major.
///
/// Sizes and strides are counted in elements, in any integer type, and are not negative. A stride
/// of 0 repeats a row or column of an input.
template <class T>
class matrix_view {
 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;

  SAMEBITS_API matrix_view() = default;

  template <integer Rows, integer Columns>
  SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view(T* data, Rows rows, Columns columns)
      : matrix_view(data, rows, columns, columns, 1) {}

  template <integer Rows, integer Columns, integer RowStride, integer ColumnStride>
  SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view(T* data, Rows rows, Columns columns,
                                                RowStride row_stride, ColumnStride column_stride)
      : data_(data),
        rows_(detail::checked_size("matrix_view", "the number of rows", rows)),
        columns_(detail::checked_size("matrix_view", "the number of columns", columns)),
        row_stride_(detail::checked_size("matrix_view", "the row stride", row_stride)),
        column_stride_(detail::checked_size("matrix_view", "the column stride", column_stride)) {
    check_extent();
  }

  template <detail::wrapped_pointer Pointer, integer... Sizes>
    requires(sizeof...(Sizes) == 2 || sizeof...(Sizes) == 4)
  SAMEBITS_API matrix_view(const Pointer& data, Sizes... sizes)
      : matrix_view(data.get(), sizes...) {
    device_only_ = detail::reaches_device_memory<Pointer>();
  }

  /// The elements of an Eigen matrix, map or block, or of an mdspan of rank 2.
  template <class Matrix>
    requires detail::foreign_matrix<std::remove_reference_t<Matrix>>
  SAMEBITS_API explicit matrix_view(
      Matrix&& matrix)  // NOLINT(bugprone-forwarding-reference-overload)
      : matrix_view(detail::parts_of(matrix)) {}

  /// A view for reading only.
  template <class Mutable>
    requires(std::same_as<const Mutable, T> && !std::same_as<Mutable, T>)
  SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view(const matrix_view<Mutable>& other) noexcept
      : matrix_view(other.template over<T>(other.data())) {}

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE T* data() const noexcept { return data_; }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t rows() const noexcept {
    return rows_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t columns() const noexcept {
    return columns_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t row_stride() const noexcept {
    return row_stride_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t column_stride() const noexcept {
    return column_stride_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t size() const noexcept {
    return rows_ * columns_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE bool empty() const noexcept {
    return size() == 0;
  }

  /// Whether it was made from a Thrust pointer to device memory, so that host contexts refuse it.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE bool is_device_only() const noexcept {
    return device_only_;
  }

  /// The indices are not checked.
  template <integer Row, integer Column>
  SAMEBITS_API SAMEBITS_HOST_DEVICE T& operator()(Row i, Column j) const noexcept {
    return data_[detail::to_uint64(i) * row_stride_ + detail::to_uint64(j) * column_stride_];
  }

  /// The same elements with rows and columns exchanged. Nothing is copied.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view transposed() const noexcept {
    matrix_view view = *this;
    view.rows_ = columns_;
    view.columns_ = rows_;
    view.row_stride_ = column_stride_;
    view.column_stride_ = row_stride_;
    return view;
  }

  /// `count` rows, starting at row `first`.
  template <integer First, integer Count>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view row_slice(First first,
                                                                        Count count) const {
    return slice("matrix_view::row_slice", first, count);
  }

  /// `count` columns, starting at column `first`.
  template <integer First, integer Count>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view column_slice(First first,
                                                                           Count count) const {
    return transposed().slice("matrix_view::column_slice", first, count).transposed();
  }

  /// The same shape and strides over other elements of the same size, in the same kind of memory.
  template <class Other>
    requires(sizeof(Other) == sizeof(T))
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view<Other> over(
      Other* data) const noexcept {
    matrix_view<Other> view;
    view.data_ = data;
    view.rows_ = rows_;
    view.columns_ = columns_;
    view.row_stride_ = row_stride_;
    view.column_stride_ = column_stride_;
    view.device_only_ = device_only_;
    return view;
  }

 private:
  template <class Other>
  friend class matrix_view;
  friend class tensor_view<T>;

  template <class Element>
  SAMEBITS_API explicit matrix_view(const detail::matrix_parts<Element>& parts)
      : matrix_view(parts.data, parts.rows, parts.columns, parts.row_stride, parts.column_stride) {}

  SAMEBITS_API SAMEBITS_HOST_DEVICE void check_extent() const {
    constexpr std::size_t limit = detail::most_elements<T>;
    if (rows_ == 0 || columns_ == 0) return;
    if (!detail::fits(0, rows_, columns_, limit) ||
        !detail::fits(1, rows_ - 1, row_stride_, limit) ||
        !detail::fits(1 + (rows_ - 1) * row_stride_, columns_ - 1, column_stride_, limit)) {
      detail::fail_anywhere("matrix_view", "the size overflows", ": ", rows_, " x ", columns_,
                            " with strides ", row_stride_, " and ", column_stride_);
    }
    if (data_ == nullptr) {
      detail::fail_anywhere("matrix_view", "the pointer is null", " for ", rows_, " x ", columns_,
                            " elements");
    }
  }

  template <integer First, integer Count>
  SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view slice(const char* call, First first,
                                                      Count count) const {
    const std::size_t start = detail::checked_size(call, "first", first);
    matrix_view view = *this;
    view.rows_ = detail::checked_size(call, "count", count);
    if (!detail::fits(start, view.rows_, 1, rows_)) {
      detail::fail_anywhere(call, "the slice passes the end", ": ", view.rows_, " from ", start,
                            " of ", rows_);
    }
    if (!view.empty()) view.data_ += start * row_stride_;
    return view;
  }

  T* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t row_stride_ = 0;
  std::size_t column_stride_ = 1;
  bool device_only_ = false;
};

template <detail::wrapped_pointer Pointer, integer... Sizes>
matrix_view(Pointer, Sizes...)
    -> matrix_view<std::remove_pointer_t<decltype(std::declval<Pointer>().get())>>;

template <class Matrix>
  requires detail::foreign_matrix<std::remove_reference_t<Matrix>>
matrix_view(Matrix&& matrix)
    -> matrix_view<std::remove_pointer_t<decltype(detail::parts_of(matrix).data)>>;

namespace SAMEBITS_DETAIL {

template <class T>
inline constexpr bool is_matrix_view = false;
template <class T>
inline constexpr bool is_matrix_view<matrix_view<T>> = true;

}  // namespace SAMEBITS_DETAIL

/// A `matrix_view`, or what one can be made from.
template <class Matrix>
concept any_matrix = detail::is_matrix_view<std::remove_cvref_t<Matrix>> ||
                     detail::foreign_matrix<std::remove_reference_t<Matrix>>;

namespace SAMEBITS_DETAIL {

/// The view that kernels are built for: CUDA's 16-bit types become the library's.
template <class T>
matrix_view<own_t<T>> as_own(const matrix_view<T>& view) noexcept {
  return view.over(as_own(view.data()));
}

template <class T>
matrix_view<const T> read_only(const matrix_view<T>& view) noexcept {
  return view;
}

template <std::size_t Axes>
basic_footprint<Axes> footprint_of(const basic_footprint<Axes>& memory) noexcept {
  return memory;
}

template <class T>
footprint footprint_of(const matrix_view<T>& view) noexcept {
  if (view.empty()) return {};
  return {reinterpret_cast<std::uintptr_t>(view.data()),
          sizeof(T),
          {{{view.columns() - 1, view.column_stride() * sizeof(T)},
            {view.rows() - 1, view.row_stride() * sizeof(T)},
            {}}}};
}

template <class T>
void check_shape(const char* call, const char* name, const matrix_view<T>& view, std::size_t rows,
                 std::size_t columns) {
  if (view.rows() != rows || view.columns() != columns) {
    fail(call, name, " is ", view.rows(), " x ", view.columns(), " but must be ", rows, " x ",
         columns);
  }
}

/// An output needs a place of its own for each element.
template <class T>
void check_distinct_elements(const char* call, const char* name, const matrix_view<T>& out) {
  if (overlaps_itself(footprint_of(out))) {
    fail(call, "elements of ", name, " share memory: it is ", out.rows(), " x ", out.columns(),
         " with strides ", out.row_stride(), " and ", out.column_stride());
  }
}

/// Each of `out` and `in` is a `matrix_view`, a `range_view` or a footprint.
template <class Out, class In>
void check_apart(const char* call, const char* out_name, const Out& out, const char* in_name,
                 const In& in, const char* rule = "they must be apart") {
  const auto written = footprint_of(out);
  const auto read = footprint_of(in);
  if (overlap(written, read)) {
    fail(call, out_name, " overlaps ", in_name, " at a distance of ",
         static_cast<std::int64_t>(written.first - read.first), " bytes; ", rule);
  }
}

/// For two views of one shape, where element (i, j) of `out` may replace that of `in`.
template <class In, class Out>
void check_in_place_or_apart(const char* call, const char* name, const matrix_view<In>& in,
                             const matrix_view<Out>& out) {
  const bool in_place = sizeof(In) == sizeof(Out) &&
                        static_cast<const void*>(in.data()) == out.data() &&
                        (in.rows() <= 1 || in.row_stride() == out.row_stride()) &&
                        (in.columns() <= 1 || in.column_stride() == out.column_stride());
  if (!in_place) check_apart(call, "out", out, name, in, "it must be the same elements or apart");
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
