// Attention and its gradient on cuda_grid: chooses the tiles, and cuts the lists of keys where the
// queries cannot fill the GPU.
//
// A block takes 64 queries, or 16 on compute capability 7.5, which has too little shared memory. In
// decoding it takes up to 16, and up to 128 blocks share a list of keys. Doubles always take 8.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/sized_launch.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/attention/backward.cuh>
#include <samebits/detail/ops/attention/forward.cuh>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/lists.cuh>
#include <samebits/detail/ops/attention/numbers.cuh>
#include <samebits/detail/ops/attention/stages.cuh>
#include <samebits/detail/ops/attention/tiles.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {
namespace device_attention {

/// Enqueues the check of the indices and the numbering of the queries, and holds their memory.
template <real T>
class first_kernels {
 public:
  first_kernels(const cuda_executor& on, const attention_inputs<T>& job, bool numbers_queries)
      : found_{{nullptr}, nullptr, job.queries},
        check_(checked(on, attention_rule{job})),
        numbers_(on, numbers_queries ? job.batches * job.heads * found_.numbers_per_head() : 0) {
    if (check_) found_.verdict = check_->verdict();
    found_.numbers = numbers_.data();
    if (numbers_queries) number_queries(on, job, found_);
  }

  [[nodiscard]] const findings& found() const noexcept { return found_; }

 private:
  static std::optional<device_check> checked(const cuda_executor& on, const attention_rule& rule) {
    if (rule.size() == 0) return std::nullopt;
    return device_check{on, rule.size(), rule};
  }

  findings found_;
  std::optional<device_check> check_;
  scratch<unsigned> numbers_;
};

/// Only repeated elements, or millions of heads for one of the keys, can reach these limits.
inline void check_depth(const cuda_executor& on, const attention_layout& job, int levels,
                        int most_levels) {
  const std::size_t width = larger(job.width, job.value_width);
  if (width > most_positions / 2 || levels + levels_for(width) > most_levels) {
    fail(on.call(), "the sums over ", job.group(), " heads, ", job.queries, " queries, ", job.keys,
         " keys and a width of ", width, " are too long for the GPU");
  }
}

template <class Tile>
std::size_t query_tiles(const attention_layout& job) noexcept {
  return divide_up(job.group() * job.queries, Tile::rows);
}

/// Doubles the parts while there are fewer than `wanted` blocks, and their sums fit the scratch
/// memory.
template <class Tile, real T>
void enqueue_forward(const cuda_executor& on, forward_job<T>& job, std::size_t wanted) {
  job.tasks = {query_tiles<Tile>(job), column_blocks_for(job.value_width), 1};
  const std::size_t rows = job.batches * job.heads * job.queries;
  const std::size_t room = on.scratch_left() / sizeof(T) / job.part_size() / rows;
  unsigned& parts = job.tasks.parts;
  while (job.part_sums == nullptr && job.tasks.size(job) < wanted &&
         parts * run_length < job.most_seen &&
         2 * parts <= smaller<std::size_t>(room, most_parts)) {
    parts *= 2;
  }
  const scratch<T> part_sums{on, parts == 1 ? 0 : rows * parts * job.part_size()};
  if (parts != 1) job.part_sums = part_sums.data();
  launch_with_memory<forward_block<Tile>>(on, forward_kernel<Tile>, job.tasks.size(job), job);
  if (parts == 1) return;
  const merge_parts<T> merge{job, rows * job.value_width};
  run_indices(on, 0, 32 * divide_up(merge.elements * merge.team(), 32), 1, merge);
}

/// With `tops`, there are no values, and each query's peak and total go there.
template <real T>
void run_forward(const cuda_executor& on, const attention_job<T>& call, const findings& found,
                 T* tops) {
  const auto reach = static_cast<std::size_t>(call.causal ? call.window : 2 * call.window - 1);
  forward_job<T> job{call,
                     found,
                     {},
                     row_format::of(call.q, call.width),
                     row_format::of(call.k, call.width),
                     row_format::of(call.v, call.value_width),
                     smaller(call.keys, reach),
                     tops};
  const std::size_t processors = on.resident_blocks(highest<std::size_t>) / 16;
  if constexpr (std::same_as<T, float>) {
    using large = tile<T, 8>;
    const std::size_t cuts = tops == nullptr ? divide_up(job.most_seen, run_length) : 1;
    if (job.group() * job.queries > large::rows / 2 &&
        job.batches * job.key_heads * query_tiles<large>(job) * cuts >= processors &&
        levels_for(job.most_seen) + levels_for(job.width) <= large::levels &&
        sizeof(forward_block<large>) <= most_block_memory(on)) {
      enqueue_forward<large>(on, job, 2 * processors);
      return;
    }
  }
  using small = tile<T, 8 / sizeof(T)>;
  static_assert(sizeof(forward_block<small>) <= least_block_memory);
  enqueue_forward<small>(on, job, 6 * processors);
}

}  // namespace device_attention

template <real T>
void run_attention(const cuda_executor& on, const attention_job<T>& job) {
  using namespace device_attention;
  check_depth(on, job, levels_for(job.keys), tile<T, 8 / sizeof(T)>::levels);
  const first_kernels<T> first{on, job, job.streams.is_given()};
  if (job.batches * job.heads * job.queries * job.value_width == 0) return;
  run_forward<T>(on, job, first.found(), nullptr);
}

template <real T>
void run_attention(const cuda_executor& on, const attention_gradient_job<T>& call) {
  using namespace device_attention;
  using Tile = gradient_tile<T>;
  using memory = backward_block<T>;
  static_assert(sizeof(memory) <= least_block_memory);
  const int query_levels =
      floor_log2(larger<std::size_t>(call.group(), 1)) + levels_for(call.queries);
  check_depth(on, call, larger(levels_for(call.keys), query_levels), Tile::levels);
  const first_kernels<T> first{on, call, true};
  const std::size_t rows = call.batches * call.heads * call.queries;
  const scratch<T> by_query{on, 3 * rows};
  const scratch<unsigned> counts{
      on, call.has_masks() && call.streams.is_given() ? rows * counted_tiles : 0};
  backward_job<T> job{
      call,
      first.found(),
      {query_tiles<Tile>(call), column_blocks_for(call.width), 1},
      {row_format::of(call.q, call.width), row_format::of(call.out_gradient, call.value_width)},
      {row_format::of(call.k, call.width), row_format::of(call.v, call.value_width)},
      by_query.data(),
      by_query.data() + 2 * rows,
      counts.data(),
      0,
      column_blocks_for(call.width) * tile_columns};
  if (rows != 0) {
    attention_job<T> scores_alone{call, {}};
    scores_alone.value_width = 0;
    run_forward(on, scores_alone, job.found, job.tops);
    run_indices(on, 0, rows, 1, prepare_queries<T>{job});
    launch_with_memory<memory>(on, query_gradient_kernel<T>, job.tasks.size(job), job);
  }
  job.tasks.column_blocks += column_blocks_for(call.value_width);
  for (const std::size_t tiles = divide_up(call.keys, Tile::rows); job.first_tile < tiles;
       job.first_tile += job.tasks.tiles) {
    job.tasks.tiles = tiles - job.first_tile;
    if (job.counts != nullptr) {
      job.tasks.tiles = smaller<std::size_t>(job.tasks.tiles, counted_tiles);
      run_indices(on, 0, counts.size(), 1, count_keys<T>{job});
    }
    launch_with_memory<memory>(on, key_gradient_kernel<T>, job.tasks.size(job), job);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
