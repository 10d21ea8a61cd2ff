// Recognises the arrays of other libraries by their members, so that none of them is included.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/detail/prim/strided_iterator.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Pointer>
concept raw_pointer = std::is_pointer_v<Pointer>;

/// A dense Eigen array or expression.
template <class Array>
concept eigen_dense = requires {
  Array::IsVectorAtCompileTime;
  Array::InnerStrideAtCompileTime;
};

/// One that has its elements in memory: a matrix, a map, a reference, or a block or the transpose
/// of those.
template <class Array>
concept eigen_stored =
    eigen_dense<Array> && (Array::Flags & 0x40) != 0 &&  // Eigen::DirectAccessBit
    requires(Array& array) {
      { array.data() } -> raw_pointer;
    };

template <class Array>
concept eigen_vector = eigen_stored<Array> && Array::IsVectorAtCompileTime != 0;

/// An mdspan of the standard, of libcu++ or of Kokkos.
template <class Array>
concept any_mdspan = requires(const Array& array) {
  Array::rank();
  array.data_handle();
  array.mapping();
};

/// One whose elements are plain memory, evenly spaced along each axis.
template <class Array, std::size_t Rank>
concept strided_mdspan =
    any_mdspan<Array> && Array::rank() == Rank && Array::is_always_strided() &&
    std::is_empty_v<typename Array::accessor_type> &&
    std::same_as<typename Array::data_handle_type, typename Array::element_type*> &&
    std::is_lvalue_reference_v<typename Array::reference>;

/// A span or vector whose iterators hide that they are pointers: libcu++'s and Thrust's.
template <class Range>
concept contiguous_container = requires(Range& range) {
  { range.data() } -> raw_pointer;
} && (requires(Range& range) { range.subspan(0); } || requires(Range& range) {
  range.capacity();
  range.get_allocator();
});

/// The address of an mdspan's first element.
template <class Array, class... Zeros>
auto* origin_of(const Array& array, Zeros... zeros) {
  return array.size() == 0 ? array.data_handle() : array.data_handle() + array.mapping()(zeros...);
}

/// The first element of a range: a pointer wherever the type promises contiguous elements.
template <class Range>
  requires eigen_vector<Range> || strided_mdspan<Range, 1> ||
           requires(Range& range) { *std::begin(range); }
auto begin_of(Range& range) {
  if constexpr (eigen_vector<Range>) {
    if constexpr (Range::InnerStrideAtCompileTime == 1) {
      return range.data();
    } else {
      return strided_iterator{range.data(), range.innerStride()};
    }
  } else if constexpr (strided_mdspan<Range, 1>) {
    if constexpr (Range::is_always_exhaustive() && Range::is_always_unique()) {
      return origin_of(range, 0);
    } else {
      return strided_iterator{origin_of(range, 0), static_cast<std::ptrdiff_t>(range.stride(0))};
    }
  } else if constexpr (contiguous_container<Range>) {
    return range.data();
  } else {
    return std::begin(range);
  }
}

template <class T>
struct matrix_parts {
  T* data;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
};

template <class T, class... Sizes>
matrix_parts<T> make_parts(T* data, Sizes... sizes) noexcept {
  return {data, static_cast<std::ptrdiff_t>(sizes)...};
}

template <class Matrix>
concept foreign_matrix = eigen_stored<Matrix> || strided_mdspan<Matrix, 2>;

template <foreign_matrix Matrix>
auto parts_of(Matrix& m) {
  if constexpr (eigen_stored<Matrix>) {
    return make_parts(m.data(), m.rows(), m.cols(), m.rowStride(), m.colStride());
  } else {
    return make_parts(origin_of(m, 0, 0), m.extent(0), m.extent(1), m.stride(0), m.stride(1));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
