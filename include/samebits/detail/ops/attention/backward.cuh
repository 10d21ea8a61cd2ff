// The kernels of attention's gradients. The forward kernel has found each query's peak and total.
//
// Every gradient is a gather. A block owns some queries and goes through their lists of keys, or
// owns some keys and goes through the queries by their numbers. Either way it makes each tile's
// scores again, so nothing is kept for a pair of query and key.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/sized_launch.cuh>
#include <samebits/detail/ops/attention/definition.hpp>
#include <samebits/detail/ops/attention/forward.cuh>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/lists.cuh>
#include <samebits/detail/ops/attention/masks.cuh>
#include <samebits/detail/ops/attention/numbers.cuh>
#include <samebits/detail/ops/attention/stages.cuh>
#include <samebits/detail/ops/attention/tiles.cuh>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL::device_attention {

template <real T>
using gradient_tile = tile<T, 16 / sizeof(T)>;

/// With masks, dropout must count the keys that a query sees before a tile. Those counts are kept
/// for so many tiles of keys at a time.
inline constexpr unsigned counted_tiles = 32;

template <real T>
struct backward_job : attention_gradient_job<T> {
  findings found;
  task_grid tasks;
  row_format query_formats[2];  ///< of q, and of out's gradient
  row_format key_formats[2];    ///< of k and v
  T* tops;                      ///< each query's peak, and its total or then 1 / divisor
  T* along_out;                 ///< each query's product of out and its gradient
  unsigned* counts;             ///< or null: each query's keys up to the end of each counted tile
  std::size_t first_tile;       ///< of the keys
  unsigned k_columns;           ///< the keys' tasks have the values' columns from here on
};

/// A thread for each query.
template <real T>
struct prepare_queries {
  backward_job<T> job;

  __device__ void operator()(std::size_t row) const {
    if (job.found.is_refused()) return;
    const auto [b, h, i] = query_in(job, row);
    const attention_input& g = job.out_gradient;
    T held[24][1];
    subtree_stack<T, 1, 24> subtrees{held};
    T dot[1]{};
    for (unsigned c = 0, width = job.key_formats[1].width; c < width; ++c) {
      dot[0] = pinned::fused_multiply_add(g.real_at<T>(g.offset(b, h, i, c)),
                                          job.out.template real_at<T>(job.out.offset(b, h, i, c)),
                                          dot[0]);
      const bool is_last = c + 1 == width;
      if (is_last || (c + 1) % run_items == 0) subtrees.add(dot, c / run_items, is_last);
    }
    job.along_out[row] = dot[0];
    job.tops[2 * row + 1] = pinned::divide(T{1}, attend::divisor<T>(job.tops[2 * row + 1]));
  }
};

/// A warp for each query, and a lane for each counted tile.
template <real T>
struct count_keys {
  backward_job<T> job;

  __device__ void operator()(std::size_t thread) const {
    if (job.found.is_refused()) return;
    constexpr unsigned keys = gradient_tile<T>::rows;
    const auto [b, h, i] = query_in(job, thread / 32);
    const key_span span = job.span_of(b, i);
    const std::size_t first = (job.first_tile + own_lane()) * keys;
    unsigned count = ones(shown_bits(query_masks::of(job, b, h, i),
                                     static_cast<unsigned>(larger(first, span.first)),
                                     static_cast<unsigned>(smaller(first + keys, span.end)), 0));
    if (own_lane() == 0 && job.first_tile != 0) count += job.counts[thread + 31];
    __syncwarp();
    for (unsigned step = 1; step < 32; step *= 2) {
      const unsigned earlier = __shfl_up_sync(all_lanes, count, step);
      if (own_lane() >= step) count += earlier;
    }
    job.counts[thread] = count;
  }
};

template <real T>
struct query_facts {
  T peak;
  T inverse;
  T along_out;
  // The rest is for a block that owns keys.
  unsigned i;
  unsigned position;
  unsigned seen;    ///< a bit for each of those keys
  unsigned before;  ///< how many earlier keys the query sees
};

/// A query and a key that it sees.
template <real T>
struct score_place {
  const query_facts<T>& facts;
  const rng_identity& stream;
  std::size_t h;
  unsigned i;
  unsigned j;
  unsigned position;
  unsigned n;
};

template <real T>
struct backward_block {
  using Tile = gradient_tile<T>;
  using job_type = backward_job<T>;

  typename Tile::stages stages;
  alignas(16) T weights[Tile::rows][tile_items];
  query_lists<Tile> lists;  ///< a block that owns keys uses the task and one stream
  query_facts<T> facts[tile_items];
  const void* own_rows[2][Tile::rows];
  const void* item_rows[2][tile_items];

  __device__ SAMEBITS_INLINE query_facts<T>& learn(const job_type& job, std::size_t row) {
    return facts[threadIdx.x] = {
               job.tops[2 * row], job.tops[2 * row + 1], job.along_out[row], 0, 0, 0, 0};
  }

  /// Adds a tile's terms to `sums`: for a gradient of values the weights times out's gradient, and
  /// else the scores' gradients times the items. `place_of(row, item, n)` gives a `score_place`.
  template <bool OwnsKeys, class PlaceOf>
  __device__ SAMEBITS_INLINE void add_tile(const job_type& job, unsigned count, const sight& seen,
                                           const PlaceOf& place_of, typename Tile::stack& subtrees,
                                           T (&sums)[Tile::cells]) {
    const auto& own_formats = OwnsKeys ? job.key_formats : job.query_formats;
    const auto& item_formats = OwnsKeys ? job.query_formats : job.key_formats;
    const block_task& task = lists.task;
    const bool of_values = OwnsKeys && task.first_column >= job.k_columns;
    // The scores' products go where their weights will be, and the values' into the idle stage.
    const unsigned own = Tile::first_row() * tile_items + own_lane();
    T* const first_dot = &weights[0][0] + own;
#pragma unroll 1
    for (unsigned pair = 0; pair < (of_values ? 1 : 2); ++pair) {
      T dots[Tile::cells]{};
      Tile::multiply(stages, own_rows[pair], own_formats[pair], item_rows[pair], item_formats[pair],
                     seen, subtrees, dots);
      if (pair != 0) __syncthreads();
      T* const to = pair == 0 ? first_dot : stages.items + own;
#pragma unroll
      for (unsigned cell = 0; cell < Tile::cells; ++cell) to[32 * cell] = dots[cell];
    }
#pragma unroll 1
    for (unsigned cell = 0; cell < Tile::cells; ++cell) {
      unsigned n = 0;
      if (!seen.shows(cell, n)) continue;
      const score_place<T> at =
          place_of(Tile::first_row() + cell / 4, cell % 4 * 32 + own_lane(), n);
      T& x = first_dot[32 * cell];
      const T bias = job.bias.is_given()
                         ? job.bias.template real_at<T>(job.bias.offset(task.b, at.h, at.i, at.j))
                         : T{0};
      const T share = attend::probability<T>(pinned::fused_multiply_add(x, job.scale, bias),
                                             at.facts.peak, at.facts.inverse);
      const bool is_dropped =
          job.streams.is_given() && dropped_bits(job.dropped, at.stream, at.position, at.n, 1) != 0;
      const T factor = is_dropped ? T{0} : job.kept_scale;
      x = of_values ? pinned::multiply(share, factor)
                    : attend::score_gradient<T>(share, factor, stages.items[own + 32 * cell],
                                                at.facts.along_out);
      if (!OwnsKeys && writes_bias(job)) {
        job.bias_gradient.set(job.bias_gradient.offset(task.b, at.h, at.i, at.j),
                              attend::plus_zero<T>(x));
      }
    }
    const unsigned pair = of_values ? 1 : 0;
    Tile::template add_items<tile_items>(
        stages, item_rows[pair], item_formats[pair],
        task.first_column - (of_values ? job.k_columns : 0), count, seen,
        [&](unsigned k, bool /*has_gaps*/) { return &weights[Tile::first_row()][32 * k]; }, sums);
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE bool writes_bias(const job_type& job) const {
    return job.bias_gradient.is_given() && lists.task.first_column == 0;
  }

  /// Writes sum * scale + 0 to each row that `offset_of(row, offset)` finds in `to`.
  template <class OffsetOf>
  __device__ SAMEBITS_INLINE void write(const T (&sums)[Tile::cells], T scale,
                                        const attention_output& to, unsigned first_column,
                                        unsigned width, const OffsetOf& offset_of) {
    const unsigned columns = smaller(width - first_column, tile_columns);
    Tile::store_sums(sums, columns, &weights[0][0], tile_items);
#pragma unroll 1
    for (unsigned row = Tile::first_row(); row < Tile::first_row() + Tile::each; ++row) {
      std::size_t at = 0;
      if (!offset_of(row, at)) return;
#pragma unroll 1
      for (unsigned c = own_lane(); c < columns; c += 32) {
        to.set(at + (first_column + c) * to.column,
               attend::plus_zero<T>(pinned::multiply(weights[row][c], scale)));
      }
    }
  }
};

/// Doubles need over 128 registers.
template <real T>
inline constexpr int backward_blocks = blocks_with<backward_block<T>>(8 / sizeof(T));

/// The gradients of the queries and of the bias.
template <real T>
__global__ void __launch_bounds__(block_threads, backward_blocks<T>)
    query_gradient_kernel(const backward_job<T> job, std::size_t first_task) {
  using Tile = gradient_tile<T>;
  if (job.found.is_refused()) return;
  auto& block = block_memory<backward_block<T>>();
  auto& lists = block.lists;
  const block_task& task = lists.task;
  job.tasks.assign(job, first_task + blockIdx.x, lists.task);
  lists.list(job, job.found, job.tasks.tiles);
  if (threadIdx.x < Tile::rows) {
    const listed_query& row = lists.rows[threadIdx.x];
    block.own_rows[0][threadIdx.x] = lists.address(job, job.q, row);
    block.own_rows[1][threadIdx.x] = lists.address(job, job.out_gradient, row);
    if (row.i < job.queries) block.learn(job, lists.place(job, row));
  }
  __syncthreads();
  // The barrier in `advance` puts these zeros before the gradients that replace them.
#pragma unroll 1
  for (unsigned r = 0; r < Tile::each && block.writes_bias(job); ++r) {
    const listed_query& row = lists.rows[Tile::first_row() + r];
#pragma unroll 1
    for (std::size_t j = own_lane(); j < job.keys && row.i < job.queries; j += 32) {
      job.bias_gradient.set(job.bias_gradient.offset(task.b, row.h, row.i, j), T{0});
    }
  }
  lists.advance(job, 0);

  T held[Tile::levels][Tile::cells];
  typename Tile::stack subtrees{held};
  T sums[Tile::cells]{};
  do {
    lists.next_round(job);
    unsigned count = (lists.rounds - 1) * run_items;
    for (unsigned first = lists.keys.first; first < lists.keys.end; first += tile_items) {
      lists.locate(job, job.k, first, block.item_rows[0]);
      lists.locate(job, job.v, first, block.item_rows[1]);
      const sight seen = lists.look(job, first, count);
      if (!any_in_block(seen.word != 0)) continue;
      const auto place_of = [&](unsigned r, unsigned item, unsigned n) {
        const listed_query& row = lists.rows[r];
        return score_place<T>{block.facts[r], row.stream,   row.h, row.i,
                              first + item,   row.position, n};
      };
      block.template add_tile<false>(job, lists.items_from(first), seen, place_of, subtrees, sums);
    }
    subtrees.add(sums, lists.rounds - 1, lists.keys.is_last);
  } while (!lists.keys.is_last);
  block.write(sums, job.scale, job.q_gradient, task.first_column, job.query_formats[0].width,
              [&](unsigned r, std::size_t& at) {
                at = job.q_gradient.offset(task.b, lists.rows[r].h, lists.rows[r].i);
                return lists.rows[r].i < job.queries;
              });
}

struct query_span {
  unsigned first;
  unsigned end;
};

/// No other queries have any of keys [first, end) in their spans.
__device__ SAMEBITS_INLINE query_span queries_near(const attention_layout& job, std::size_t b,
                                                   unsigned first, unsigned end) {
  if (first >= job.keys_of(b)) return {0, 0};
  const auto queries = static_cast<std::int64_t>(job.queries_of(b));
  const std::int64_t offset =
      job.has_offset ? job.offset : static_cast<std::int64_t>(job.keys_of(b)) - queries;
  const auto query_at = [&](std::int64_t own) {
    return static_cast<unsigned>(smaller(larger<std::int64_t>(own - offset, 0), queries));
  };
  return {query_at(first - (job.causal ? 0 : job.window - 1)), query_at(end + job.window - 1)};
}

/// The gradients of the keys, and in other blocks of the values.
template <real T>
__global__ void __launch_bounds__(block_threads, backward_blocks<T>)
    key_gradient_kernel(const backward_job<T> job, std::size_t first_task) {
  using Tile = gradient_tile<T>;
  if (job.found.is_refused()) return;
  auto& block = block_memory<backward_block<T>>();
  const block_task& task = block.lists.task;
  rng_identity& stream = block.lists.rows[0].stream;
  job.tasks.assign(job, first_task + blockIdx.x, block.lists.task);
  const auto first_key = static_cast<unsigned>((job.first_tile + task.tile) * Tile::rows);
  const auto end_key =
      static_cast<unsigned>(smaller<std::size_t>(first_key + Tile::rows, job.keys));
  if (threadIdx.x < Tile::rows) {
    const unsigned j = smaller(first_key + threadIdx.x, end_key - 1);
    block.own_rows[0][threadIdx.x] = address_of(job.k, job.k.offset(task.b, task.key_head, j));
    block.own_rows[1][threadIdx.x] = address_of(job.v, job.v.offset(task.b, task.key_head, j));
  }

  // Thread t takes the query with number `first` + t, and returns which of the keys that sees.
  const auto meet = [&](std::size_t h, unsigned first, unsigned count) {
    if (threadIdx.x >= tile_items) return 0U;
    const std::size_t head = task.b * job.heads + h;
    const unsigned i = job.found.query(head, first + smaller(threadIdx.x, count - 1));
    block.item_rows[0][threadIdx.x] = address_of(job.q, job.q.offset(task.b, h, i));
    block.item_rows[1][threadIdx.x] =
        address_of(job.out_gradient, job.out_gradient.offset(task.b, h, i));
    block.facts[threadIdx.x].seen = 0;
    const key_span span = job.span_of(task.b, i);
    const unsigned from = larger(first_key, static_cast<unsigned>(span.first));
    const unsigned to = smaller(end_key, static_cast<unsigned>(span.end));
    if (threadIdx.x >= count || from >= to) return 0U;
    const unsigned shown = job.has_masks()
                               ? shown_bits(query_masks::of(job, task.b, h, i), from, to, 0)
                               : low_bits(to - from);
    const std::size_t row = head * job.queries + i;
    query_facts<T>& facts = block.learn(job, row);
    facts.i = i;
    facts.seen = shown << (from - first_key);
    if (job.streams.is_given()) {
      facts.position = job.found.start(head) + first + threadIdx.x;
      facts.before = job.counts == nullptr
                         ? from - static_cast<unsigned>(span.first)
                         : job.counts[row * counted_tiles + task.tile] - ones(shown);
    }
    return shown;
  };

  T held[Tile::levels][Tile::cells];
  typename Tile::stack subtrees{held};
  T sums[Tile::cells]{};
  const auto group = static_cast<unsigned>(job.group());
  for (unsigned member = 0; member < group; ++member) {
    const std::size_t h = task.key_head * group + member;
    const query_span nearby = queries_near(job, task.b, first_key, end_key);
    unsigned first = job.found.number(task.b * job.heads + h, nearby.first);
    const unsigned end = job.found.number(task.b * job.heads + h, nearby.end);
    // The runs before the first one still shape the tree.
#pragma unroll 1
    for (unsigned left = first < end ? ones(first / run_items) : 0; left != 0; --left) {
      subtrees.push(sums);
    }
    while (first < end) {
      const unsigned count =
          smaller(smaller(end - first, tile_items), run_items - first % run_items);
      if (job.streams.is_given() && threadIdx.x == block_threads - 1) {
        stream = job.stream_of(task.b, h).identity();
      }
      if (any_in_block(meet(h, first, count) != 0)) {
        sight seen{
            0, 0,
            own_lane() >= Tile::cells || first_key + Tile::first_row() + own_lane() / 4 >= end_key};
#pragma unroll
        for (unsigned cell = 0; cell < Tile::cells; ++cell) {
          const unsigned keys = block.facts[cell % 4 * 32 + own_lane()].seen >> Tile::first_row();
          const unsigned word = lanes_where((keys >> (cell / 4) & 1) != 0);
          if (own_lane() == cell) seen.word = word;
        }
        const auto place_of = [&](unsigned r, unsigned item, unsigned /*n*/) {
          const query_facts<T>& facts = block.facts[item];
          return score_place<T>{facts,
                                stream,
                                h,
                                facts.i,
                                first_key + r,
                                facts.position,
                                facts.before + ones(facts.seen & low_bits(r))};
        };
        block.template add_tile<true>(job, count, seen, place_of, subtrees, sums);
      }
      first += count;
      if (first == end || first % run_items == 0) {
        subtrees.add(sums, (first - 1) / run_items, first == end);
      }
    }
    subtrees.add(sums, member, member + 1 == group);
  }
  const bool of_values = task.first_column >= job.k_columns;
  const attention_output to = of_values ? job.v_gradient : job.k_gradient;
  block.write(sums, of_values ? T{1} : job.scale, to,
              task.first_column - (of_values ? job.k_columns : 0),
              job.key_formats[of_values ? 1 : 0].width, [&](unsigned r, std::size_t& at) {
                at = to.offset(task.b, task.key_head, first_key + r);
                return first_key + r < end_key;
              });
}

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
