// Cuts a norm's job into blocks, and shares them out.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/norms/block.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/norms/passes.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The size of a block. A block's samples, or its rows if they have weights, are a subtree of the
/// parameters' gradients.
inline plane_range block_for(const executor& on, const norm_layout& job, bool across,
                             std::size_t bytes) {
  constexpr std::size_t most_planes = 2048;
  const std::size_t size = job.samples * job.channels * job.positions;
  const std::size_t share = on.chunk_size(size, kernel_grain);
  const std::size_t budget = smaller((std::size_t{1} << 17) / bytes, share);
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

/// Tasks take whole blocks. Where those are too few to share out, the threads share each pass.
template <real T>
void run_norm_job(const executor& on, const norm_job<T>& job) {
  const bool has_weighted_rows = job.is_of_rows() && !job.is_softmax();
  const bool across = !has_weighted_rows && job.suits_crossing();
  const std::size_t size = job.samples * job.channels * job.positions;
  const std::size_t share = on.chunk_size(size, kernel_grain);
  plane_range block = block_for(on, job, across, sizeof(T));
  std::size_t bands = divide_up(job.channels, block.channels);
  std::size_t count = divide_up(job.samples, block.samples) * bands;
  const std::size_t team = share == size ? 1 : on.concurrency();
  const bool is_even = count % team == 0 && job.channels % block.channels == 0;
  const bool is_one_pass = job.is_inference && !job.has_parameter_gradients();
  if (is_one_pass || (!on.is_hostile() && !is_even && count < 4 * team)) {
    block = {0, job.samples, 0, job.channels};
    bands = count = 1;
  }

  const std::size_t length = job.is_of_rows() ? job.positions : job.channels;
  const std::size_t parts = !job.has_parameter_gradients() ? 0
                            : job.is_of_rows()             ? count
                                                           : count / bands;
  const scratch<T> memory{
      on, (2 * (parts > 1 ? parts + 1 : parts) + (has_weighted_rows ? 1 : 0)) * length};
  T* const weights = has_weighted_rows ? memory.data() + memory.size() - length : nullptr;
  if (has_weighted_rows) read_vector(job.weight, 0, length, T{1}, weights);

  const executor within = count == 1 ? on : on.alone();
  const auto run = [&](std::size_t first, std::size_t blocks) {
    for (std::size_t i = first; i < first + blocks; ++i) {
      const std::size_t sample = i / bands * block.samples;
      const std::size_t channel = i % bands * block.channels;
      norm_block<T> sets{within,
                         job,
                         {sample, smaller(block.samples, job.samples - sample), channel,
                          smaller(block.channels, job.channels - channel)},
                         across,
                         weights};
      if (job.is_softmax()) {
        sets.differentiate_softmax();
      } else if (job.dy.is_given()) {
        const std::size_t part =
            job.is_of_rows() ? 2 * i * length : i / bands * 2 * length + channel;
        sets.differentiate(parts == 0 ? nullptr : memory.data() + part, length);
      } else {
        sets.normalize();
      }
    }
  };
  if (count == 1) {
    run(0, 1);
  } else {
    on.for_chunks(count, divide_up(share, size / count), run);
  }

  if (parts == 0) return;
  T* const sums = memory.data() + (parts > 1 ? 2 * parts * length : 0);
  if (parts > 1) sum_lines(on, memory.data(), {2 * length, parts, 1, 2 * length}, sums);
  for (std::size_t i = 0; i < length; ++i) {
    job.bias_gradient.set_if_given(i, sums[i]);
    job.weight_gradient.set_if_given(i, sums[length + i]);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
