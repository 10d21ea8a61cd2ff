// Cuts a norm's job into blocks, and shares them out.
#pragma once

#include <atomic>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/norms/block.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/norms/passes.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Of a block that has numbers of their own, unless one group has more.
inline constexpr std::size_t most_planes = 2048;

/// A block that stays in the cache.
inline plane_range block_for(const executor& on, const norm_layout& job, bool across,
                             std::size_t bytes) {
  const std::size_t size = job.samples * job.channels * job.positions;
  const std::size_t share = on.chunk_size(size, kernel_grain);
  const std::size_t held = job.dy.is_given() && !job.is_softmax() ? 2 : 1;
  const std::size_t budget = smaller((std::size_t{1} << 18) / (held * bytes), share);
  const std::size_t of_channel = (job.pools() ? job.samples : 1) * job.positions;
  // Channels that lie side by side need runs that are long enough to be prefetched.
  std::size_t least = across ? 2048 / bytes : smaller(divide_up(1024, job.positions), line_group);
  if (job.is_of_rows() && job.has_parameter_gradients()) least = line_group;
  if (on.is_hostile()) least = smaller(least, line_group);
  const std::size_t wanted =
      floor_power_of_two(smaller(larger(budget / of_channel, least), most_planes));
  const std::size_t channels =
      smaller(divide_up(wanted, job.group_size) * job.group_size, job.channels);
  if (job.pools()) return {0, job.samples, 0, channels};
  const std::size_t samples = smaller(budget / job.positions, most_planes) / channels;
  const std::size_t fewest = job.positions < 4 ? 4 : 1;  // or the parts outgrow the tensors
  return {0, smaller(floor_power_of_two(larger(samples, fewest)), job.samples), 0, channels};
}

/// Tasks take whole blocks. Where those are too few to share out, there is one, and the threads
/// share each pass.
inline block_grid blocks_on_host(const executor& on, const norm_layout& job, bool across,
                                 std::size_t bytes) {
  const block_grid cached{job, block_for(on, job, across, bytes)};
  const std::size_t size = job.samples * job.channels * job.positions;
  const std::size_t team = on.chunk_size(size, kernel_grain) == size ? 1 : on.concurrency();
  const bool is_even = cached.count % team == 0 && job.channels % cached.first.channels == 0;
  const bool is_one_pass = job.is_inference && !job.has_parameter_gradients();
  if ((is_one_pass && job.channels <= most_planes) ||
      (!on.is_hostile() && !is_even && cached.count < 4 * team)) {
    return {job, {0, job.samples, 0, job.channels}};
  }
  return cached;
}

/// All memory is taken before anything is written.
template <real T>
void run_norm_job(const executor& on, const norm_job<T>& job) {
  const bool has_weighted_rows = job.is_of_rows() && !job.is_softmax();
  const bool across = !has_weighted_rows && job.suits_crossing();
  const block_grid blocks = blocks_on_host(on, job, across, sizeof(T));
  const std::size_t length = job.parameters();
  const std::size_t parts = blocks.parts;
  const scratch<T> memory{
      on, (2 * (parts > 1 ? parts + 1 : parts) + (has_weighted_rows ? 1 : 0)) * length};
  T* const weights = has_weighted_rows ? memory.data() + memory.size() - length : nullptr;
  if (has_weighted_rows) read_vector(job.weight, 0, length, T{1}, weights);

  const std::size_t size = job.samples * job.channels * job.positions;
  const std::size_t chunk = divide_up(on.chunk_size(size, kernel_grain), size / blocks.count);
  const std::size_t tasks = smaller(divide_up(blocks.count, chunk), on.concurrency());
  const executor within = blocks.count == 1 ? on : on.alone();
  const std::size_t room = norm_block<T>::room_for(within, job, blocks.first, across);
  const scratch<T> rooms{on, tasks * room};
  std::atomic<std::size_t> taken{0};
  const auto work = [&](std::size_t task) {
    for (std::size_t first = 0; (first = taken.fetch_add(chunk)) < blocks.count;) {
      for (std::size_t i = first; i < smaller(first + chunk, blocks.count); ++i) {
        norm_block<T> sets{within, job, blocks[i], across, weights, rooms.data() + task * room};
        if (job.is_softmax()) {
          sets.differentiate_softmax();
        } else if (job.dy.is_given()) {
          sets.differentiate(parts == 0 ? nullptr : &memory[blocks.place_in_parts(i, 2 * length)],
                             length);
        } else {
          sets.normalize();
        }
      }
    }
  };
  tasks == 1 ? work(0) : on.for_each(tasks, work);

  if (parts == 0) return;
  T* const sums = memory.data() + (parts > 1 ? 2 * parts * length : 0);
  const auto join = [&](const executor& team) {
    sum_lines(team, memory.data(), {2 * length, parts, 1, 2 * length}, sums);
  };
  if (parts > 1) unless_out_of_memory([&] { join(on); }, [&] { join(on.alone()); });
  for (std::size_t i = 0; i < length; ++i) {
    job.bias_gradient.set_if_given(i, sums[i]);
    job.weight_gradient.set_if_given(i, sums[length + i]);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
