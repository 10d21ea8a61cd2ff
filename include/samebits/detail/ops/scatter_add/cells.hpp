// What scatter_add reads and writes on the host: values with their indices, and cells.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The cells of an output range, or of one column of a matrix.
template <class Iterator>
struct output_cells {
  using stored = std::iter_value_t<Iterator>;
  using value = working_t<stored>;

  Iterator first;
  std::size_t count;
  std::size_t stride = 1;

  [[nodiscard]] SAMEBITS_INLINE value get(std::size_t cell) const {
    return static_cast<value>(widened(stored(element_at(first, cell * stride))));
  }
  /// Asks for cells that will soon be needed, if they are far apart.
  void fetch([[maybe_unused]] const std::size_t* cells,
             [[maybe_unused]] std::size_t n) const noexcept {
    if constexpr (std::is_pointer_v<Iterator>) {
      if ((cells[n - 1] - cells[0]) * stride < 4 * n) return;
      for (std::size_t k = 0; k < n; ++k) prefetch(first + cells[k] * stride, 0);
    }
  }
  SAMEBITS_INLINE void set(std::size_t cell, plain_t<stored> result) const {
    element_at(first, cell * stride) = stored{result};
  }
  SAMEBITS_INLINE void add(std::size_t cell, value x) const {
    set(cell, narrowed<plain_t<stored>>(plus::apply(get(cell), x)));
  }
};

/// Value i is aimed at cell index[i] - least.
template <class Index, class T>
struct indexed_values {
  const Index* index;
  const T* values;
  std::size_t least;

  [[nodiscard]] SAMEBITS_INLINE std::size_t cell(std::size_t i) const noexcept {
    return to_uint64(index[i]) - least;
  }
  [[nodiscard]] SAMEBITS_INLINE T value(std::size_t i) const noexcept { return values[i]; }
};

/// Calls `use(j)` for each j below `Count`, as straight code.
template <std::size_t Count, class Use>
SAMEBITS_INLINE void unrolled(const Use& use) {
  if constexpr (Count != 0) {
    unrolled<Count - 1>(use);
    use(Count - 1);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
