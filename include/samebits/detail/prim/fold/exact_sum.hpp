// Adds arrays to a wide_sum, on the host.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/fold/exact_term.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t exact_tile = 1024;  // at most 2048, or the integer totals overflow

inline constexpr auto lines_in_order = [] {
  std::array<std::size_t, exact_tile * sizeof(double) / cache_line> offsets{};
  for (std::size_t k = 0; k < offsets.size(); ++k) offsets[k] = k * cache_line;
  return offsets;
}();

/// The cache lines to fetch while a tile is added: as many as the tile has.
struct later_lines {
  const void* first;
  const std::size_t* offsets = lines_in_order.data();
};

template <real T, class... Factor>
[[gnu::noinline]] void add_one_by_one(wide_sum<T>& sum, std::size_t count, const T* x,
                                      const Factor*... y) noexcept {
  for (std::size_t i = 0; i < count; ++i) sum.add(x[i], y[i]...);
}

namespace scalar {

template <real T, class... Factor>
SAMEBITS_ENTRY void add_tiles(wide_sum<T>& sum, std::size_t count, const T* x,
                              const Factor*... y) noexcept {
  add_one_by_one(sum, count, x, y...);
}

}  // namespace scalar
}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/fold/exact_sum.inl>
#include <samebits/detail/simd/each_vector_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Adds x[0..count), or with `y` the unrounded products. It needs the default floating-point mode.
template <real T, std::same_as<T>... Factor>
void add_exactly(wide_sum<T>& sum, std::size_t count, const T* x, const Factor*... y) {
  SAMEBITS_UNLESS_PREBUILT(add_exactly, (T, Factor...), sum, count, x, y...) {
    SAMEBITS_DISPATCH(add_tiles(sum, count, x, y...));
  }
}
SAMEBITS_PREBUILD(add_exactly, every<reals>, types<types<float, float>, types<double, double>>);

}  // namespace samebits::SAMEBITS_DETAIL
