// The host kernels of scatter_add: sums down the layers of cells, and of rows that are picked.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Cells that have few values each, laid out in one pass and without a sort. Cell k < `span` has
/// counts[k] values, of which number r is values[r * pitch + k]. Both arrays are in whole vectors.
template <class T>
struct layered_cells {
  std::size_t span;
  std::size_t pitch;
  const bits_t<T>* counts;
  T* values;
};

inline constexpr std::size_t most_layers = 32;

/// The most columns whose estimates are made together.
inline constexpr std::size_t picked_strip = 128;

/// Item i is the `columns` elements from data[numbers[i] * stride] on.
template <class T>
struct picked_rows {
  const T* data;
  std::size_t stride;
  std::size_t columns;
  const std::size_t* numbers;
  std::size_t pitch;           // of rows of scratch memory: `columns` or more, in whole vectors
  const T* padding = nullptr;  // a row that changes no sum

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE const T* row(std::size_t i) const noexcept {
    return data + numbers[i] * stride;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/scatter_add/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Adds the trees to `out`, if that is not null, as far as the instruction set can, and returns how
/// far. The other trees replace the first layer.
template <real T>
std::size_t add_layers(const layered_cells<T>& cells, T* out) {
  SAMEBITS_DISPATCH(fold_layers(cells, out));
}

template <class T, class... Arguments>
void add_trees_of_picked(const picked_rows<T>& from, Arguments... arguments) {
  SAMEBITS_DISPATCH(add_picked_trees(from, arguments...));
}

template <class... Arguments>
void add_rows_in_place(std::size_t columns, Arguments... arguments) {
  if (columns < 8) return scalar::add_each_row(columns, arguments...);  // masked stores are slow
  SAMEBITS_DISPATCH(add_each_row(columns, arguments...));
}

template <stored_real T, class... Arguments>
void copy_of_picked(const picked_rows<T>& from, Arguments... arguments) {
  SAMEBITS_DISPATCH(copy_picked(from, arguments...));
}

template <class... Arguments>
bool estimate_picked_floats(Arguments... arguments) {
  SAMEBITS_DISPATCH(estimate_floats(arguments...));
}

template <class... Arguments>
bool add_rows_if_certain(Arguments... arguments) {
  SAMEBITS_DISPATCH(add_if_certain(arguments...));
}

}  // namespace samebits::SAMEBITS_DETAIL
