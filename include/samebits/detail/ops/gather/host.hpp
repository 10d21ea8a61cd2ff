// Copies of picked rows.
#pragma once

#include <cstddef>

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>
#include <samebits/detail/prim/picks.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T, integer Index = std::size_t>
struct gather_job {
  using value_type = T;
  static constexpr std::size_t cost = 1;

  walk<3> views;  ///< out, x within the picked row, and the index
  T* out;
  const T* x;
  const Index* index;
  std::size_t row_stride;
  pick_verdict verdict;

  [[nodiscard]] bool suits_lanes() const noexcept {
    return views.step(0) == 1 && views.step(1) == 1 && views.step(2) == 0;
  }
};

SAMEBITS_PREBUILD_LANEWISE(gather_job);

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/gather/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>
