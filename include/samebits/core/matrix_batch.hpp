#pragma once

#include <cstddef>

#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/footprint.hpp>

namespace samebits {

/// `count` matrices shaped like `first`, each `stride` elements after the one before. Without a
/// stride they follow each other directly, padding included.
template <class T>
class matrix_batch {
 public:
  using element_type = T;

  template <integer Count>
  SAMEBITS_API matrix_batch(const matrix_view<T>& first, Count count)
      : matrix_batch(first, count,
                     detail::larger(extent(first.rows(), first.row_stride()),
                                    extent(first.columns(), first.column_stride()))) {}

  template <integer Count, integer Stride>
  SAMEBITS_API matrix_batch(const matrix_view<T>& first, Count count, Stride stride)
      : first_(first),
        count_(detail::checked_size(call, "the count", count)),
        stride_(detail::checked_size(call, "the stride", stride)) {
    if (count_ == 0 || first.empty()) return;
    constexpr std::size_t limit = detail::most_elements<T>;
    const std::size_t span = detail::footprint_of(first).reach() / sizeof(T) + 1;
    if (!detail::fits(0, count_, first.size(), limit) ||
        !detail::fits(span, count_ - 1, stride_, limit)) {
      detail::fail(call, "the size overflows: ", count_, " matrices of ", first.rows(), " x ",
                   first.columns(), " with stride ", stride_);
    }
  }

  [[nodiscard]] SAMEBITS_API const matrix_view<T>& first() const noexcept { return first_; }
  [[nodiscard]] SAMEBITS_API std::size_t count() const noexcept { return count_; }
  [[nodiscard]] SAMEBITS_API std::size_t stride() const noexcept { return stride_; }

  /// The index is not checked.
  template <integer Index>
  SAMEBITS_API matrix_view<T> operator[](Index i) const noexcept {
    return first_.empty() ? first_ : first_.over(first_.data() + detail::to_uint64(i) * stride_);
  }

  /// The batch of each matrix's transposed view.
  [[nodiscard]] SAMEBITS_API matrix_batch transposed() const {
    return {first_.transposed(), count_, stride_};
  }

 private:
  static constexpr const char* call = "matrix_batch";

  /// The stride of a single row or column is never used, so it does not count.
  SAMEBITS_API static std::size_t extent(std::size_t count, std::size_t stride) noexcept {
    return count == 1 ? 1 : count * stride;
  }

  matrix_view<T> first_;
  std::size_t count_;
  std::size_t stride_;
};

namespace SAMEBITS_DETAIL {

template <class T>
footprint footprint_of(const matrix_batch<T>& batch) noexcept {
  if (batch.count() == 0) return {};
  footprint whole = footprint_of(batch.first());
  whole.axes[2] = {batch.count() - 1, batch.stride() * sizeof(T)};
  return whole;
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
