// Matrix products on cuda_grid: chooses a kernel, and cuts k where the outputs cannot fill the GPU.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/memory.cuh>
#include <samebits/detail/ops/matmul/chains.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/parts.cuh>
#include <samebits/detail/ops/matmul/tiles.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class Tile>
std::size_t tiles_of(const product_shape& shape) noexcept {
  return shape.batches * divide_up(shape.m, Tile::side) * divide_up(shape.n, Tile::side);
}

/// Halves the parts, down to `least_runs`, while that leaves fewer than `wanted` of `blocks` each
/// and their sums fit the scratch memory.
template <class Job>
void cut_runs(const cuda_executor& on, Job& job, std::size_t blocks, std::size_t wanted,
              std::size_t least_runs) {
  const std::size_t room = on.scratch_left() / sizeof(typename Job::value_type) / job.outputs();
  job.part_runs = job.shape.runs();
  job.parts = 1;
  while (blocks * job.parts < wanted && job.part_runs > least_runs) {
    const std::size_t runs = floor_power_of_two(job.part_runs - 1);
    const std::size_t parts = divide_up(job.shape.runs(), runs);
    if (parts > room) return;
    job.part_runs = runs;
    job.parts = parts;
  }
}

template <class A, class B, class C>
void enqueue_chains(const cuda_executor& on, const device_product<A, B, C>& job, bool joining) {
  const std::size_t width = leaves_per_block(job.outputs(), joining ? job.parts : job.part_runs);
  const std::size_t tasks =
      divide_up(job.outputs(), block_threads / width) * (joining ? 1 : job.parts);
  on.launch(product_chain_kernel<A, B, C>, blocks_for(tasks, 1), job, joining,
            static_cast<unsigned>(width), tasks);
}

template <class Tile, class A, class B, class C>
void enqueue_tiles(const cuda_executor& on, const device_product<A, B, C>& job) {
  const std::size_t tasks = tiles_of<Tile>(job.shape) * job.parts;
  launch_each(on, product_tile_kernel<Tile, A, B, C>, tasks, job);
}

template <class A, class B, class C>
void multiply_matrices(const cuda_executor& on, const matrix_product<A, B, C>& product) {
  using T = arithmetic_t<C>;
  using small = square_tile<T, 4>;
  const product_shape& shape = product.shape;
  const std::size_t processors = on.resident_blocks(highest<std::size_t>) / 16;
  device_product<A, B, C> job{product, shape.runs(), 1, nullptr};
  if constexpr (std::same_as<T, float>) {
    using large = square_tile<T, 8>;
    // The busiest multiprocessor decides. A large tile has the area of four small ones, the
    // instructions of three and a half, and the reads of shared memory of two. It counts as three.
    const auto busiest = [&](std::size_t tiles) { return divide_up(tiles, processors); };
    if (smaller(shape.m, shape.n) > small::side && shape.k != 0 &&
        shape.runs() <= large::most_runs &&
        3 * busiest(tiles_of<large>(shape)) <= busiest(tiles_of<small>(shape))) {
      enqueue_tiles<large>(on, job);
      return;
    }
  }
  // With more tiles than this, halving them would leave the busiest one as much to do.
  cut_runs(on, job, tiles_of<small>(shape), 3 * processors / 2 + 1, 1);
  const bool tiled = smaller(shape.m, shape.n) > 4 && shape.m * shape.n > 256 && shape.k != 0 &&
                     job.part_runs <= small::most_runs;
  if (!tiled) {
    const std::size_t width = leaves_per_block(job.outputs(), shape.runs());
    cut_runs(on, job, divide_up(job.outputs(), block_threads / width), 8 * processors, width);
  }
  const scratch<T> part_sums{on, job.parts == 1 ? 0 : job.parts * job.outputs()};
  job.part_sums = part_sums.data();
  if (tiled) {
    enqueue_tiles<small>(on, job);
  } else {
    enqueue_chains(on, job, false);
  }
  if (job.parts > most_joined_parts) {
    enqueue_chains(on, job, true);
  } else if (job.parts != 1) {
    on.launch(product_join_kernel<A, B, C>, blocks_for(job.outputs()), job);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
