// A formula of ops/statistics on the rows of a tensor, on the host. Rows that are no matrix of `T`
// are copied to one.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/norms/block.hpp>
#include <samebits/detail/ops/norms/passes.hpp>
#include <samebits/detail/ops/norms/rows.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
[[gnu::noinline]] void run_copied_rows(const executor& on, const norm_job<T>& job,
                                       const row_job<T>& whole, rows_function run,
                                       std::size_t first, std::size_t count, T* room) {
  const std::size_t length = job.positions;
  const auto copy = [&](bool back) {
    for (std::size_t done = 0; done < count;) {
      const std::size_t sample = (first + done) / job.channels;
      const std::size_t channel = (first + done) % job.channels;
      const std::size_t rows = smaller(count - done, job.channels - channel);
      T* const held = room + done * length;
      back ? write_planes<T>(held, length, rows, length, job.out.from(sample, channel))
           : read_planes(job.x.from(sample, channel), rows, length, held, length);
      done += rows;
    }
  };
  copy(false);
  const row_job<T> part = rows_in(whole, first, count, length, room);
  run(&on, &part);
  copy(true);
}

/// `function` is the address of a `rows_function`.
template <real T>
void run_tensor_rows(const executor& on, const norm_job<T>& job, const void* function) {
  constexpr std::size_t tile_size = 32768 / sizeof(T);
  const rows_function run = *static_cast<const rows_function*>(function);
  const std::size_t length = job.positions;
  const std::size_t rows = job.samples * job.channels;
  const scratch<T> weight{on, needs_copy<T>(job.weight) ? length : 0};
  const scratch<T> bias{on, needs_copy<T>(job.bias) ? length : 0};
  if (weight.size() != 0) read_vector(job.weight, 0, length, T{}, weight.data());
  if (bias.size() != 0) read_vector(job.bias, 0, length, T{}, bias.data());
  const row_job<T> whole = row_job_of(job, weight.data(), bias.data());
  if (is_matrix<T>(job)) return run(&on, &whole);
  const std::size_t share = divide_up(on.chunk_size(rows * length, kernel_grain), length);
  if (length <= tile_size) {
    const std::size_t fitting = tile_size / length;
    const std::size_t height = fitting < line_group ? fitting : fitting - fitting % line_group;
    on.for_chunks(rows, share, [&](std::size_t first, std::size_t count) {
      alignas(cache_line) T tile[tile_size];
      for (std::size_t done = 0; done < count; done += height) {
        run_copied_rows(on.alone(), job, whole, run, first + done, smaller(height, count - done),
                        tile);
      }
    });
    return;
  }
  // Memory is taken before anything is written.
  const std::size_t tasks = smaller(divide_up(rows, share), on.concurrency());
  const scratch<T> room{on, tasks * length};
  const executor within = tasks == 1 ? on : on.alone();
  const auto work = [&](std::size_t task) {
    for (std::size_t row = task; row < rows; row += tasks) {
      run_copied_rows(within, job, whole, run, row, 1, room.data() + task * length);
    }
  };
  tasks == 1 ? work(0) : on.for_each(tasks, work);
}

}  // namespace samebits::SAMEBITS_DETAIL
