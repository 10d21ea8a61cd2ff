// Convolution on cuda_grid: chooses a kernel, and cuts the sums where the result cannot fill the
// GPU.
//
// Groups with up to 8 result channels take one thread for every four sums, and the others tiles.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/convolution/kernels.cuh>
#include <samebits/detail/ops/convolution/places.cuh>
#include <samebits/detail/ops/matmul/tiles.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void run_convolution(const cuda_executor& on, const convolution_job& given, T /*type*/) {
  using small = square_tile<T, 4>;
  std::size_t phases = 1;
  std::size_t positions = given.samples;
  std::size_t taps = given.channels;
  for (const convolution_axis& axis : given.axes) {
    phases *= axis.phases();
    positions *= divide_up(axis.positions, axis.spread);
    taps *= divide_up(axis.taps, axis.tap_step);
  }
  const std::size_t rows = given.gives_weights ? taps : positions;
  const std::size_t runs =
      larger<std::size_t>(divide_up(given.gives_weights ? positions : taps, run_length), 1);
  device_convolution<T> job{given, rows, runs, 1, nullptr, given.factor(), given.result()};
  const auto tiles = [&](std::size_t side) {
    return job.groups * divide_up(rows, side) * divide_up(job.columns, side);
  };
  const std::size_t processors = on.resident_blocks(highest<std::size_t>) / 16;
  if constexpr (std::same_as<T, float>) {
    using large = square_tile<T, 8>;
    if (smaller(rows, job.columns) > small::side && runs <= large::most_runs &&
        phases * tiles(large::side) >= processors) {
      launch_each(on, convolution_tile_kernel<large, T>, phases * tiles(large::side), job);
      return;
    }
  }

  const std::size_t channels = job.groups * job.columns;
  const bool tiled = job.columns > 8 && rows > 4;
  const std::size_t blocks =
      tiled ? tiles(small::side)
            : divide_up(rows * divide_up(channels, chain_channels), block_threads);
  const std::size_t elements = phases * rows * channels;
  const std::size_t room = on.scratch_left() / sizeof(T) / elements;
  while (job.part_runs > 1) {
    const std::size_t fewer = floor_power_of_two(job.part_runs - 1);
    const std::size_t parts = divide_up(runs, fewer);
    const bool is_full = phases * blocks * job.parts >= (tiled ? 2 : 8) * processors;
    if (job.part_runs <= small::most_runs && (is_full || parts > room)) break;
    job.part_runs = fewer;
    job.parts = parts;
  }
  const scratch<T> part_sums{on, job.parts == 1 ? 0 : job.parts * elements};
  job.part_sums = part_sums.data();
  if (tiled) {
    launch_each(on, convolution_tile_kernel<small, T>, phases * job.parts * blocks, job);
  } else {
    launch_each(on, convolution_chain_kernel<T>, phases * job.parts * blocks, job, blocks);
  }
  if (job.parts == 1) return;
  const std::size_t each = ceil_power_of_two(larger<std::size_t>(divide_up(job.parts, 32), 4));
  const std::size_t width = ceil_power_of_two(divide_up(job.parts, each));
  const std::size_t joining = divide_up(rows * channels * width, block_threads);
  launch_each(on, convolution_join_kernel<T>, phases * joining, job, joining,
              static_cast<unsigned>(width), each);
}

}  // namespace samebits::SAMEBITS_DETAIL
