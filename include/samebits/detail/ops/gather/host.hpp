// Copies, of all elements or of picked rows.
#pragma once

#include <cstddef>

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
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
  const Index* index = nullptr;  ///< null for a plain copy
  std::size_t row_stride = 0;
  pick_verdict verdict{};

  [[nodiscard]] bool suits_lanes() const noexcept {
    return views.step(0) == 1 && views.step(1) == 1 && (index == nullptr || views.step(2) == 0);
  }
};

/// The products' kernel takes a plane at a time, and transposes in registers.
template <real T>
void copy_planes(const executor& on, const gather_job<T>& job) {
  const walk<3>& views = job.views;
  const std::size_t columns = views[0].size;
  const auto copy_rows = [&](std::size_t first, std::size_t count) {
    for (std::size_t rows = 0; count != 0; first += rows, count -= rows) {
      const auto start = views.at(first * columns);
      rows = smaller(count, views[1].size - first % views[1].size);
      copy_block<T, T>({job.x + start.of[1],
                        {0, views[1].strides.of[1], views.step(1)},
                        job.out + start.of[0],
                        {0, views[1].strides.of[0], views.step(0)},
                        rows,
                        columns});
    }
  };
  on.for_chunks(views.size() / columns,
                divide_up(on.chunk_size(views.size(), kernel_grain), columns), copy_rows);
}

SAMEBITS_PREBUILD_LANEWISE(gather_job);

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/gather/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>
