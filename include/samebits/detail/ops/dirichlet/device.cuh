// Dirichlet draws on cuda_grid: a thread for each gamma draw, and then part of a warp for each row.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/dirichlet/definition.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Some rows of a job, and scratch memory for their draws.
template <real T>
struct drawn_rows {
  std::size_t first;
  std::size_t count;
  T* values;
  T* powers;
};

template <engine Engine, real T>
__global__ void __launch_bounds__(block_threads)
    split_gamma_kernel(rng<Engine> stream, const dirichlet_job<T> job, check_verdict verdict,
                       drawn_rows<T> rows) {
  if (verdict.failed()) return;
  for (std::size_t i = grid_thread(); i < rows.count * job.size; i += grid_threads()) {
    const std::size_t number = rows.first * job.size + i;
    const auto draw = draw_split_gamma(job.concentration(number), stream, job.first + number);
    rows.values[i] = draw.value;
    rows.powers[i] = draw.power;
  }
}

/// `team` is a power of two. No share is negative, so zeros can fill a row up to whole teams.
template <real T>
__global__ void __launch_bounds__(block_threads)
    normalise_kernel(const dirichlet_job<T> job, check_verdict verdict, drawn_rows<T> rows,
                     unsigned team, std::size_t first_block) {
  const std::size_t row = ((first_block + blockIdx.x) * block_threads + threadIdx.x) / team;
  if (verdict.failed() || row >= rows.count) return;
  T* const values = rows.values;
  const T* const powers = rows.powers;
  const unsigned member = threadIdx.x % team;
  const unsigned members = 0xffffffff >> (32 - team) << (threadIdx.x % 32 - member);
  const std::size_t mine = row * job.size + member;
  const std::size_t end = (row + 1) * job.size;

  T least = from_bits<T>(float_format<T>::infinity);
  for (std::size_t i = mine; i < end; i += team) least = scalar::lesser(least, powers[i]);
  for (unsigned apart = 1; apart < team; apart *= 2) {
    least = scalar::lesser(least, __shfl_xor_sync(members, least, static_cast<int>(apart)));
  }
  for (std::size_t i = mine; i < end; i += team) {
    values[i] = scalar::sampling::share_of<T>(values[i], powers[i], least);
  }
  T total;
  for (;;) {
    total = tree_of_shares<T>(divide_up(job.size, team), [&](std::size_t turn) {
      T sum = mine + turn * team < end ? values[mine + turn * team] : T{0};
      for (unsigned apart = 1; apart < team; apart *= 2) {
        sum = pinned::add(sum, __shfl_xor_sync(members, sum, static_cast<int>(apart)));
      }
      return sum;
    });
    if (is_finite(total)) break;
    for (std::size_t i = mine; i < end; i += team) {
      values[i] = pinned::multiply(values[i], T{share_shrink<T>});
    }
  }
  for (std::size_t i = mine; i < end; i += team) {
    job.out.set(job.places.at(rows.first * job.size + i).of[1], pinned::divide(values[i], total));
  }
}

/// Takes as many rows at once as have about `draws` elements.
template <engine Engine, real T>
void run_dirichlet(const cuda_executor& on, const rng<Engine>& stream, const dirichlet_job<T>& job,
                   std::size_t draws = std::size_t{1} << 22) {
  const std::size_t most = smaller(divide_up(draws, job.size), job.rows);
  const scratch<T> memory{on, 2 * most * job.size};
  const device_check check{on, job.rows * job.size, job};
  const std::size_t team = ceil_power_of_two(smaller<std::size_t>(job.size, 32));
  for (std::size_t first = 0; first < job.rows; first += most) {
    const drawn_rows<T> rows{first, smaller(most, job.rows - first), memory.data(),
                             memory.data() + most * job.size};
    on.launch(split_gamma_kernel<Engine, T>, blocks_for(rows.count * job.size), stream, job,
              check.verdict(), rows);
    launch_each(on, normalise_kernel<T>, divide_up(rows.count * team, block_threads), job,
                check.verdict(), rows, static_cast<unsigned>(team));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
