// The kernels of attention's result.
//
// In each round a block puts its queries' scores in shared memory, by their numbers in the run,
// turns them into weights there, and adds up the values. A long list may be cut into parts, which
// are whole subtrees of runs; a second kernel then merges those.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/sized_launch.cuh>
#include <samebits/detail/ops/attention/definition.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/lists.cuh>
#include <samebits/detail/ops/attention/numbers.cuh>
#include <samebits/detail/ops/attention/stages.cuh>
#include <samebits/detail/ops/attention/tiles.cuh>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL::device_attention {

namespace attend = scalar::attend;

inline constexpr unsigned most_parts = 128;

template <real T>
struct forward_job : attention_job<T> {
  findings found;
  task_grid tasks;
  row_format q_format;
  row_format k_format;
  row_format v_format;
  std::size_t most_seen;  ///< by the window
  T* part_sums;           ///< or null, to write `out`

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t part_size() const noexcept {
    return this->value_width + 2;
  }

  /// A part's peak, its total, and then its sums.
  [[nodiscard]] __device__ SAMEBITS_INLINE T* part_of(std::size_t row, unsigned part) const {
    return part_sums + (row * tasks.parts + part) * part_size();
  }

  /// The runs in a part follow the sequence's own length, which the host cannot see.
  [[nodiscard]] __device__ SAMEBITS_INLINE unsigned part_runs(std::size_t b) const {
    const auto runs =
        static_cast<unsigned>(divide_up(smaller(this->keys_of(b), most_seen), run_length));
    return static_cast<unsigned>(ceil_power_of_two((runs + tasks.parts - 1) / tasks.parts));
  }

  __device__ SAMEBITS_INLINE void write(std::size_t at, T sum, T total) const {
    this->out.set(at, attend::result<T>(sum, attend::divisor<T>(total), this->kept_scale));
  }
};

/// How the total and the sums of two subtrees merge.
template <real T>
struct merger {
  T factor;
  bool left_is_less;

  /// `peak` is the right one's, and becomes that of both.
  __device__ SAMEBITS_INLINE static merger of(T left_peak, T& peak) {
    const merger how{attend::merge_factor<T>(left_peak, peak), rank(left_peak) < rank(peak)};
    if (!how.left_is_less) peak = left_peak;
    return how;
  }

  __device__ SAMEBITS_INLINE T operator()(T left, T right) const {
    return pinned::fused_multiply_add(left_is_less ? left : right, factor,
                                      left_is_less ? right : left);
  }
};

/// A NaN may be ignored. One instruction, which fast math leaves alone.
template <real T>
__device__ SAMEBITS_INLINE T higher(T a, [[maybe_unused]] T b) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4) {
    asm("max.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  } else {
    asm("max.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
  }
#endif
  return a;
}

template <class Tile>
struct forward_block {
  using T = typename Tile::value_type;
  using job_type = forward_job<T>;

  typename Tile::stages stages;
  alignas(16) T scores[Tile::rows][run_items];
  query_lists<Tile> lists;
  const void* q_rows[Tile::rows];
  const void* key_rows[tile_items];
  T tops[Tile::rows][2];  ///< the peak and the total of each row's run
  unsigned part_runs;

  /// Returns how many keys the run of this lane's row has.
  __device__ SAMEBITS_INLINE unsigned score(const job_type& job, typename Tile::stack& subtrees) {
    unsigned count = 0;
    for (unsigned first = lists.keys.first; first < lists.keys.end; first += tile_items) {
      lists.locate(job, job.k, first, key_rows);
      const sight seen = lists.look(job, first, count);
      if (job.bias.is_given()) place_biases(job, first, seen);
      if (!any_in_block(seen.word != 0)) continue;
      T dots[Tile::cells]{};
      Tile::multiply(stages, q_rows, job.q_format, key_rows, job.k_format, seen, subtrees, dots);
      const auto place = [&](unsigned cell, unsigned n) {
        T& to = scores[Tile::first_row() + cell / 4][n];
        to = pinned::fused_multiply_add(dots[cell], job.scale, job.bias.is_given() ? to : T{0});
      };
      if (lanes_where(seen.word != 0) == 0) continue;
      if (lanes_where(seen.has_gaps()) != 0) {
#pragma unroll
        for (unsigned cell = 0; cell < Tile::cells; ++cell) {
          if (unsigned n = 0; seen.shows(cell, n)) place(cell, n);
        }
        continue;
      }
#pragma unroll
      for (unsigned cell = 0; cell < Tile::cells; cell += 4) {
        const unsigned n = from_lane(seen.before, cell) + own_lane();
#pragma unroll
        for (unsigned k = 0; k < 4; ++k) place(cell + k, n + 32 * k);
      }
    }
    __syncwarp();
    return count;
  }

  /// Turns the scores into weights, and sets `tops`.
  __device__ SAMEBITS_INLINE void weigh(const job_type& job, unsigned counts) {
    using eight = neighbours<T, 8>;
    const T none = from_bits<T>(float_format<T>::sign | float_format<T>::infinity);
    const unsigned first = 8 * own_lane();
#pragma unroll 1
    for (unsigned r = 0; r < Tile::each; ++r) {
      const unsigned count = from_lane(counts, 4 * r);
      T(&top)[2] = tops[Tile::first_row() + r];
      if (own_lane() == 0) {
        top[0] = attend::least_peak<T>();
        top[1] = 0;
      }
      if (count == 0) continue;
      T* const own = &scores[Tile::first_row() + r][first];
      eight x = eight::load(own);
      if (count != run_items) {
#pragma unroll
        for (unsigned k = 0; k < 8; ++k) x.at[k] = first + k < count ? x.at[k] : none;
      }
      T peak = attend::least_peak<T>();
#pragma unroll
      for (const T s : x.at) peak = higher(peak, s);
      peak = attend::plus_zero<T>(across_lanes(peak, [](T a, T b) { return higher(a, b); }));
#pragma unroll
      for (T& s : x.at) s = attend::weight<T>(s, peak);
      x.store(own);
      const auto add = [](T a, T b) { return pinned::add(a, b); };
      const T total = across_lanes(add(add(add(x.at[0], x.at[1]), add(x.at[2], x.at[3])),
                                       add(add(x.at[4], x.at[5]), add(x.at[6], x.at[7]))),
                                   add);
      if (own_lane() == 0) {
        top[0] = peak;
        top[1] = total;
      }
      if (job.streams.is_given() && job.value_width != 0 && first < count) {
        const listed_query& row = lists.rows[Tile::first_row() + r];
        const unsigned run = lists.task.part * part_runs + lists.rounds - 1;
        unsigned bits =
            dropped_bits(job.dropped, row.stream, row.position, run * run_items + first, 8);
        for (; bits != 0; bits &= bits - 1) own[lowest_bit(bits)] = 0;
      }
    }
    __syncwarp();
  }

  __device__ SAMEBITS_INLINE void add_values(const job_type& job, T (&sums)[Tile::cells]) {
    unsigned count = 0;
    for (unsigned first = lists.keys.first; first < lists.keys.end; first += tile_items) {
      lists.locate(job, job.v, first, key_rows);
      const sight seen = lists.look(job, first, count);
      if (!any_in_block(seen.word != 0)) continue;
      const auto weights_by_key = [&](unsigned k, bool has_gaps) {
        T* const weights = stages.owned + Tile::first_row() * Tile::pitch;
        if (has_gaps) {
#pragma unroll 1
          for (unsigned r = 0; r < Tile::each; ++r) {
            if (unsigned n = 0; seen.shows(4 * r + k, n)) {
              weights[r * Tile::pitch + own_lane()] = scores[Tile::first_row() + r][n];
            }
          }
        } else {
          T own[Tile::each];  // all loads go first, as a store might change them
#pragma unroll
          for (unsigned r = 0; r < Tile::each; ++r) {
            own[r] = scores[Tile::first_row() + r][from_lane(seen.before, 4 * r + k) + own_lane()];
          }
#pragma unroll
          for (unsigned r = 0; r < Tile::each; ++r) weights[r * Tile::pitch + own_lane()] = own[r];
        }
        __syncwarp();
        return weights;
      };
      Tile::template add_items<Tile::pitch>(stages, key_rows, job.v_format, lists.task.first_column,
                                            lists.items_from(first), seen, weights_by_key, sums);
    }
  }

  __device__ SAMEBITS_INLINE void write(const job_type& job, const T (&top)[2],
                                        const T (&sums)[Tile::cells]) {
    const block_task& task = lists.task;
    const unsigned columns = smaller(job.v_format.width - task.first_column, tile_columns);
    Tile::store_sums(sums, columns, &scores[0][0], run_items);
#pragma unroll 1
    for (unsigned r = 0; r < Tile::each; ++r) {
      const listed_query& row = lists.rows[Tile::first_row() + r];
      if (row.i >= job.queries) return;
      const T* const own = scores[Tile::first_row() + r];
      if (job.part_sums == nullptr) {
        const T total = from_lane(top[1], 4 * r);
        const std::size_t at = job.out.offset(task.b, row.h, row.i, task.first_column);
#pragma unroll 1
        for (unsigned c = own_lane(); c < columns; c += 32) {
          job.write(at + c * job.out.column, own[c], total);
        }
        continue;
      }
      T* const part = job.part_of(lists.place(job, row), task.part);
      if (own_lane() == 4 * r && task.first_column == 0) {
        part[0] = top[0];
        part[1] = top[1];
      }
#pragma unroll 1
      for (unsigned c = own_lane(); c < columns; c += 32) part[2 + task.first_column + c] = own[c];
    }
  }

 private:
  /// While the cache still holds what `look` has read. The same lane will read each one.
  __device__ SAMEBITS_INLINE void place_biases(const job_type& job, unsigned first,
                                               const sight& seen) {
#pragma unroll 1
    for (unsigned r = 0; r < Tile::each; ++r) {
      const listed_query& row = lists.rows[Tile::first_row() + r];
      std::size_t at = job.bias.offset(lists.task.b, row.h, row.i, first + own_lane());
#pragma unroll 1
      for (unsigned cell = 4 * r; cell < 4 * r + 4; ++cell, at += 32 * job.bias.column) {
        unsigned n = 0;
        if (seen.shows(cell, n))
          scores[Tile::first_row() + r][n] = job.bias.template real_at<T>(at);
      }
    }
  }
};

/// With few rows the time goes to loads, which more blocks keep under way.
template <class Tile>
inline constexpr int forward_blocks = blocks_with<forward_block<Tile>>(Tile::each == 1   ? 1
                                                                       : Tile::each == 2 ? 3
                                                                                         : 2);

template <class Tile>
__global__ void __launch_bounds__(block_threads, forward_blocks<Tile>)
    forward_kernel(const forward_job<typename Tile::value_type> job, std::size_t first_task) {
  using T = typename Tile::value_type;
  if (job.found.is_refused()) return;
  auto& block = block_memory<forward_block<Tile>>();
  auto& lists = block.lists;
  job.tasks.assign(job, first_task + blockIdx.x, lists.task);
  lists.list(job, job.found, job.tasks.tiles);
  if (threadIdx.x < Tile::rows) {
    block.q_rows[threadIdx.x] = lists.address(job, job.q, lists.rows[threadIdx.x]);
  }
  if (threadIdx.x == block_threads - 1) block.part_runs = job.part_runs(lists.task.b);
  __syncthreads();
  lists.advance(job, lists.task.part * block.part_runs * run_items);

  T held_sums[Tile::levels][Tile::cells];
  T held_tops[Tile::levels][2];
  typename Tile::stack subtrees{held_sums};
  for (;;) {
    lists.next_round(job);
    const unsigned count = block.score(job, subtrees);
    block.weigh(job, count);
    T sums[Tile::cells]{};
    if (job.value_width != 0) block.add_values(job, sums);

    // Lanes 4 r to 4 r + 3 stand for row r.
    const T(&of_run)[2] = block.tops[Tile::first_row() + own_lane() / 4 % Tile::each];
    T top[] = {of_run[0], of_run[1]};
    const bool is_last = lists.keys.is_last || lists.rounds == block.part_runs;
#pragma unroll 1
    for (unsigned joins = joins_of(lists.rounds - 1, is_last); joins != 0; --joins) {
      const T* const left = subtrees.pop();
      const auto merge = merger<T>::of(held_tops[subtrees.height][0], top[0]);
      top[1] = merge(held_tops[subtrees.height][1], top[1]);
      const unsigned sides = lanes_where(merge.left_is_less);
#pragma unroll
      for (unsigned cell = 0; cell < Tile::cells; cell += 4) {
        const merger<T> of_row{from_lane(merge.factor, cell), (sides >> cell & 1) != 0};
#pragma unroll
        for (unsigned c = cell; c < cell + 4; ++c) sums[c] = of_row(left[c], sums[c]);
      }
    }
    if (is_last) {
      block.write(job, top, sums);
      return;
    }
    held_tops[subtrees.height][0] = top[0];
    held_tops[subtrees.height][1] = top[1];
    subtrees.push(sums);
  }
}

/// One element's share of a subtree.
template <real T>
struct part_sum {
  T peak;
  T total;
  T sum;
};

template <real T>
__device__ __noinline__ part_sum<T> merged(part_sum<T> left, part_sum<T> right) {
  const auto merge = merger<T>::of(left.peak, right.peak);
  return {right.peak, merge(left.total, right.total), merge(left.sum, right.sum)};
}

/// Each element of the result has a thread for each four parts, or for both. Warps are whole.
template <real T>
struct merge_parts {
  forward_job<T> job;
  std::size_t elements;

  [[nodiscard]] SAMEBITS_HOST_DEVICE unsigned team() const noexcept {
    return larger(job.tasks.parts / 4, 1U);
  }

  __device__ void operator()(std::size_t thread) const {
    if (job.found.is_refused()) return;
    const std::size_t element = smaller(thread / team(), elements - 1);
    const std::size_t row = element / job.value_width;
    const std::size_t column = element % job.value_width;
    const unsigned first = own_lane() % team() * 4;
    part_sum<T> parts[4];
#pragma unroll
    for (unsigned p = 0; p < 4; ++p) {
      const T* const part = job.part_of(row, smaller(first + p, job.tasks.parts - 1));
      parts[p] = {part[0], part[1], part[2 + column]};
    }
    part_sum<T> all = merged(parts[0], parts[1]);
    if (job.tasks.parts != 2) all = merged(all, merged(parts[2], parts[3]));
    for (unsigned step = 1; step < team(); step *= 2) {
      const unsigned other = own_lane() ^ step;
      all = merged(all, {from_lane(all.peak, other), from_lane(all.total, other),
                         from_lane(all.sum, other)});
    }
    if (thread != element * team()) return;
    const auto [b, h, i] = query_in(job, row);
    job.write(job.out.offset(b, h, i, column), all.sum, all.total);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
