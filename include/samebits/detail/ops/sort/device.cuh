// sort, argsort and top_k on cuda_grid. The same kernels serve every type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/sort/definition.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/sort/block.cuh>
#include <samebits/detail/prim/sort/definition.hpp>
#include <samebits/detail/prim/sort/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// How many elements a block sorts.
inline constexpr unsigned sort_tile = 8 * block_threads;

/// A block sorts `height` short rows, or the kept elements of a long one. Each row takes `run`
/// places, which is a power of two.
template <class Job>
__global__ void __launch_bounds__(block_threads, least_blocks)
    sort_tile_kernel(Job job, unsigned run, unsigned height, std::size_t first_task) {
  __shared__ place_tile<sort_tile> tile;
  __shared__ unsigned found;
  const std::size_t first_row = (first_task + blockIdx.x) * height;
  const auto count =
      static_cast<unsigned>(smaller<std::size_t>(height, job.rows.size() - first_row)) * run;
  const auto starts = [&](unsigned place) { return job.rows.at(first_row + place / run); };
  if (job.length <= run) {
    for (unsigned place = threadIdx.x; place < count; place += block_threads) {
      const unsigned i = place & (run - 1);
      key_place element;
      if (i < job.length) {
        element = {unsigned_key(job.keys.from(starts(place).of[0]).bits(i), job.format), i};
      }
      tile.set(place, element);
    }
  } else {
    const untyped_rows row = job.keys.from(starts(0).of[0]);
    const auto key_at = [&](std::size_t i) { return unsigned_key(row.bits(i), job.format); };
    for (unsigned place = threadIdx.x; place < run; place += block_threads) tile.set(place, {});
    if (threadIdx.x == 0) found = 0;
    const key_place end = end_of_least(
        static_cast<std::uint32_t>(job.length), 8 * static_cast<int>(row.bytes), key_at,
        [](key_place /*place*/) { return 1U; }, [&](std::uint64_t /*total*/) { return job.kept; });
    for (std::size_t i = threadIdx.x; i < job.length; i += block_threads) {
      const key_place element{key_at(i), static_cast<std::uint32_t>(i)};
      if (!element.is_after(end)) tile.set(atomicAdd(&found, 1U), element);
    }
  }
  tile.sort_runs(count, run);
  // A call in place must read all values before it writes one.
  for (unsigned place = threadIdx.x; place < count; place += block_threads) {
    if (job.values.data == nullptr || (place & (run - 1)) >= job.kept) continue;
    tile.keys[place] = to_uint64(job.keys.from(starts(place).of[0]).bits(tile.positions[place]));
  }
  __syncthreads();
  for (unsigned place = threadIdx.x; place < count; place += block_threads) {
    const unsigned i = place & (run - 1);
    if (i >= job.kept) continue;
    job.put(starts(place), i, static_cast<std::int64_t>(tile.keys[place]), tile.positions[place]);
  }
}

/// Long rows are sorted together, as words whose low half is an element's number among them. The
/// radix sort orders those by the high half, which is in turn each half of the key, and the row.
enum class sort_step : std::uint8_t { low_keys, high_keys, rows, read_values, write };

template <class Job>
__global__ void __launch_bounds__(block_threads)
    sort_step_kernel(Job job, sort_step step, std::size_t first_row, std::size_t count,
                     sort_arrays<std::uint64_t> arrays) {
  const auto length = static_cast<std::uint32_t>(job.length);
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) {
    const auto number =
        static_cast<std::uint32_t>(step == sort_step::low_keys ? i : arrays.entries[i]);
    const std::uint32_t row = number / length;
    const std::uint32_t position = number - row * length;
    const std::size_t place = i - row * job.length;  // once all is sorted
    if (step >= sort_step::read_values && place >= job.kept) continue;
    const auto starts = job.rows.at(first_row + row);
    if (step == sort_step::write) {
      const std::uint64_t value = job.values.data == nullptr ? 0 : arrays.spare[i];
      job.put(starts, place, static_cast<std::int64_t>(value), position);
    } else if (step == sort_step::rows) {
      arrays.entries[i] = std::uint64_t{row} << 32 | number;
    } else if (const std::int64_t bits = job.keys.from(starts.of[0]).bits(position);
               step == sort_step::read_values) {
      arrays.spare[i] = to_uint64(bits);
    } else {
      const std::uint64_t key = unsigned_key(bits, job.format);
      arrays.entries[i] = (step == sort_step::low_keys ? key : key >> 32) << 32 | number;
    }
  }
}

template <class Job, class Word = std::uint64_t>
void sort_long_rows(const cuda_executor& on, const Job& job) {
  const std::size_t height =
      smaller(job.rows.size(), larger<std::size_t>((1U << 24) / job.length, 1));
  const scratch<std::byte> memory{on, sort_bytes<Word>(on, height * job.length)};
  for (std::size_t first = 0; first < job.rows.size(); first += height) {
    const std::size_t rows = smaller(height, job.rows.size() - first);
    const std::size_t count = rows * job.length;
    auto arrays = sort_arrays_at<Word>(memory.data(), count);
    const auto take = [&](sort_step step, int bits) {
      on.launch(sort_step_kernel<Job>, blocks_for(count), job, step, first, count, arrays);
      radix_sort(on, arrays, count, 32, bits);
    };
    take(sort_step::low_keys, smaller(8 * static_cast<int>(job.keys.bytes), 32));
    if (job.keys.bytes == 8) take(sort_step::high_keys, 32);
    if (rows > 1) take(sort_step::rows, bits_below(rows));
    if (job.values.data != nullptr) take(sort_step::read_values, 0);
    take(sort_step::write, 0);
  }
}

template <std::same_as<sort_job> Job, class Key>
void run_sort(const cuda_executor& on, const Job& job, std::type_identity<Key> /*key*/) {
  const bool fits = job.length <= sort_tile;
  // One block for each of a few huge rows would leave the device idle.
  if (!fits && (job.kept > sort_tile || job.length >> 18 >= job.rows.size())) {
    return sort_long_rows(on, job);
  }
  const auto run = static_cast<unsigned>(ceil_power_of_two(fits ? job.length : job.kept));
  const unsigned height = fits ? larger(2 * block_threads / run, 1U) : 1;
  launch_each(on, sort_tile_kernel<Job>, divide_up(job.rows.size(), height), job, run, height);
}

}  // namespace samebits::SAMEBITS_DETAIL
