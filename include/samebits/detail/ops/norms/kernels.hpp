// The host's kernels for the norms, and the plain data that describes their work.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/statistics/kernel.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <plane_term Term>
inline constexpr bool is_pair = Term >= plane_term::moments;

/// `lines` runs of `width` neighbouring elements.
template <real T>
struct plane_tile {
  const T* x;
  std::size_t x_pitch;
  const T* dy;
  std::size_t dy_pitch;
  T* out;
  std::size_t out_pitch;
  std::size_t lines;
  std::size_t width;
  const T* numbers;  ///< an array for each member of `plane_numbers`, padded by a vector
  std::size_t numbers_pitch;
  const T* weights;  ///< for each position

  /// Moves the inputs on by so many planes.
  void skip(std::size_t planes) noexcept {
    x += planes * x_pitch;
    dy += planes * dy_pitch;
    numbers += planes;
  }
};

template <real T>
struct plane_sum_kernels {
  std::size_t (*along)(const plane_tile<T>&, std::size_t) noexcept;
  /// Several short lines at once, or null
  void (*sideways)(const plane_tile<T>&, std::size_t) noexcept;
  void (*across)(const plane_tile<T>&, std::size_t, std::size_t) noexcept;
  /// `across`, where each line has numbers of its own
  void (*down_rows)(const plane_tile<T>&, std::size_t, std::size_t) noexcept;
  bool is_pair;
  bool reads_dy;
};

template <real T>
using plane_map_kernel = void (*)(const plane_tile<T>&) noexcept;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/norms/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <plane_term Term, real T>
plane_sum_kernels<T> active_sum_kernels() {
  SAMEBITS_DISPATCH(kernels_for_sums<Term, T>());
}

template <real T>
void weigh_sums(T* sums, const T* weights, std::size_t count) {
  SAMEBITS_DISPATCH(multiply_by(sums, weights, count));
}

template <plane_map Map, real T>
plane_map_kernel<T> active_map_kernel(bool across) {
  SAMEBITS_DISPATCH(kernel_for_map<Map, T>(across));
}

}  // namespace samebits::SAMEBITS_DETAIL
