// Attention on the host. The rows of a key head are its queries, with the heads of its group side
// by side. A task takes a block of rows through their runs: each row's first, then each row's
// second, and so on. Rows that differ in their lists share a product, with zeros for hidden keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/kernels.hpp>
#include <samebits/detail/ops/attention/lists.hpp>
#include <samebits/detail/ops/attention/rows.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class attention_work {
 public:
  /// The job has some output.
  attention_work(const executor& on, const attention_job<T>& job)
      : job_(job),
        call_(on, job, false),
        rows_(job.queries * job.group()),
        subtree_(row_room<T>(job.value_width)) {
    divide(on.is_hostile());
    // Without masks, the runs of neighbouring queries start at most one key apart.
    const std::size_t keys =
        job.has_masks() ? call_.most_keys : smaller(call_.most_keys, run_length + block_);
    const std::size_t score_row = row_room<T>(keys + call_.products.panel);
    packs_keys_ = block_ > few_rows || !factor::can_stay(call_, job.k, job.width);
    packs_values_ = block_ > few_rows || !factor::can_stay(call_, job.v, job.value_width);
    memory_.take(block_ * row_room<T>(job.width));
    subtrees_at_ = memory_.take(tree_levels(part_runs_) * block_ * subtree_);
    scores_at_ = memory_.take(factor::levels_for(job.width) * smaller(block_, strip) * score_row);
    bias_at_ = memory_.take(score_row);
    keys_at_ = memory_.take(packs_keys_ ? factor::room_for(call_, keys, job.width) : 0);
    values_at_ = memory_.take(packs_values_ ? factor::room_for(call_, keys, job.value_width) : 0);
  }

  void run(const executor& on) {
    const std::size_t heads = job_.batches * job_.key_heads;
    const scratch<T> parts{on, parts_ == 1 ? 0 : heads * rows_ * parts_ * subtree_};
    part_sums_ = parts.data();
    // The last queries see the most keys, so they go first.
    call_.share(on, heads * blocks_ * parts_, memory_.size, block_,
                [&](std::size_t task, T* memory, std::uint64_t* words) {
                  attend(task % heads, blocks_ - 1 - task / heads / parts_, task / heads % parts_,
                         memory, words);
                });
    if (parts_ != 1) in_default_mode([&] { join_parts(); });
  }

 private:
  using factor = cache_factor<T>;

  static constexpr std::size_t most_rows = 384;  // of a block, which pay for packing its keys
  static constexpr std::size_t strip = 12;       // whose scores stay in the first cache
  static constexpr std::size_t few_rows = 8;     // for which packing does not pay

  /// Makes tasks for the team: first more blocks, and then parts of the lists. With `finely`, even
  /// a small call gets many.
  void divide(bool finely) noexcept {
    const std::size_t heads = job_.batches * job_.key_heads;
    const std::size_t tasks = call_.team == 1 ? 1 : 4 * call_.team;
    block_ = finely ? 13 : most_rows;
    while (block_ > 4 * strip && heads * divide_up(rows_, block_) < tasks) block_ /= 2;
    block_ = smaller(block_, rows_);
    blocks_ = divide_up(rows_, block_);
    const std::size_t keys = smaller(call_.most_keys, 2 * static_cast<std::size_t>(job_.window));
    const std::size_t runs = divide_up(keys, run_length);
    part_runs_ = larger<std::size_t>(runs, 1);
    while (part_runs_ > 1 && (finely ? parts_ < 3 : heads * blocks_ * parts_ < tasks)) {
      part_runs_ = floor_power_of_two(part_runs_ - 1);
      parts_ = divide_up(runs, part_runs_);
    }
  }

  /// One part of the lists of one block. `head` counts the key heads of all sequences.
  [[gnu::noinline]] void attend(std::size_t head, std::size_t block, std::size_t part, T* memory,
                                std::uint64_t* words) const {
    const std::size_t rows = smaller(block_, rows_ - block * block_);
    const std::size_t query_row = row_room<T>(job_.width);
    const std::size_t first_slot = (head * rows_ + block * block_) * parts_ + part;
    query_place queries[most_rows];
    key_list rest[most_rows];
    queries[0] = place_of(head, block * block_);
    list_rows(queries, rest, rows, words);
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t skipped = 0; skipped < part * part_runs_; ++skipped) rest[r].take_run();
      const auto [b, h, i] = queries[r];
      call_.read(job_.q, job_.q.offset(b, h, i), job_.width, memory + r * query_row);
      if (rest[r].count != 0) continue;
      T* const nothing = memory + subtrees_at_;
      clear_row(nothing, subtree_);
      nothing[subtree_ - 1] = scalar::attend::least_peak<T>();
      deliver(queries[r], first_slot + r * parts_, nothing);
    }

    const std::size_t key_head = head % job_.key_heads;
    factor keys{call_,        job_.k,   job_.width,
                queries[0].b, key_head, packs_keys_ ? memory + keys_at_ : nullptr};
    factor values{call_,        job_.v,   job_.value_width,
                  queries[0].b, key_head, packs_values_ ? memory + values_at_ : nullptr};
    const std::size_t level = block_ * subtree_;
    for (std::size_t run = 0; run < part_runs_; ++run) {
      key_list runs[most_rows];
      for (std::size_t r = 0; r < rows; ++r) runs[r] = rest[r].take_run();
      const key_span all = span_around(runs, rows);
      if (all.end == 0) return;
      keys.pack_turned(all);
      values.pack(all);
      const tree_step step = step_at(run, 1, false);
      for (std::size_t top = 0; top < rows; top += strip) {
        const std::size_t end = smaller(top + strip, rows);
        const key_span span = span_around(runs + top, end - top);
        if (span.end == 0) continue;
        const std::size_t origin = span.first & ~(call_.products.panel - 1);
        const std::size_t stride = row_room<T>(span.end - origin);
        T* const scores = memory + scores_at_;
        T* const newest = memory + subtrees_at_ + step.height * level;
        keys.multiply(memory + top * query_row, end - top, {origin, span.end}, scores, stride,
                      (end - top) * stride);
        for (std::size_t r = top; r < end; ++r) {
          if (runs[r].count == 0) continue;
          weigh(queries[r], runs[r], part * part_runs_ + run,
                scores + (r - top) * stride + (runs[r].first - origin), memory + bias_at_,
                newest + r * subtree_);
        }
        values.sum(runs + top, end - top, span, scores + (span.first - origin), stride,
                   newest + top * subtree_);
        for (std::size_t r = top; r < end; ++r) {
          if (runs[r].count == 0) continue;
          const bool is_last = rest[r].count == 0 || run + 1 == part_runs_;
          T* subtree = newest + r * subtree_;
          for (std::size_t n = is_last ? step.height : step.joins; n != 0; --n, subtree -= level) {
            call_.kernels.merge(subtree - level, subtree, job_.value_width);
          }
          if (is_last) deliver(queries[r], first_slot + r * parts_, subtree);
        }
      }
    }
  }

  [[nodiscard]] query_place place_of(std::size_t head, std::size_t row) const noexcept {
    const std::size_t group = job_.group();
    return {head / job_.key_heads, head % job_.key_heads * group + row % group, row / group};
  }

  /// From the first of `queries` on. The heads of a query share its list, if the masks allow.
  void list_rows(query_place* queries, key_list* lists, std::size_t rows,
                 std::uint64_t* words) const noexcept {
    const std::size_t group = job_.group();
    const std::size_t first_head = queries[0].h / group * group;
    const bool heads_agree = job_.mask.head == 0 && job_.bias.head == 0;
    query_place next = queries[0];
    for (std::size_t r = 0; r < rows; ++r) {
      queries[r] = next;
      lists[r] = r != 0 && next.h != first_head && heads_agree
                     ? lists[r - 1]
                     : list_of(job_, next.b, next.h, next.i, words + r * list_words(job_));
      if (++next.h == first_head + group) next = {next.b, first_head, next.i + 1};
    }
  }

  /// Turns the products of run `number` into weights, and gives its subtree a total and a peak.
  void weigh(const query_place& query, const key_list& run, std::size_t number, T* s, T* bias_room,
             T* subtree) const {
    call_.close_holes(run, s);
    const T peak =
        call_.kernels.score_run(s, run.count, call_.biases(query, run, bias_room), job_.scale);
    subtree[subtree_ - 2] = call_.kernels.weigh_run(s, run.count, peak, s);
    subtree[subtree_ - 1] = peak;
    if (job_.streams.is_given()) call_.drop(query, number * run_length, s, run.count, 1);
    call_.open_holes(run, s);
  }

  void write(const query_place& query, T* whole) const {
    call_.write(job_.out, job_.out.offset(query.b, query.h, query.i), whole, job_.value_width,
                whole[subtree_ - 2], job_.kept_scale);
  }

  void deliver(const query_place& query, std::size_t slot, T* subtree) const {
    if (parts_ == 1) return write(query, subtree);
    std::memcpy(part_sums_ + slot * subtree_, subtree, subtree_ * sizeof(T));
  }

  void join_parts() const {
    for (std::size_t row = 0; row < job_.batches * job_.key_heads * rows_; ++row) {
      T* const first = part_sums_ + row * parts_ * subtree_;
      for (std::size_t width = 1; width < parts_; width *= 2) {
        for (std::size_t left = 0; left + width < parts_; left += 2 * width) {
          call_.kernels.merge(first + left * subtree_, first + (left + width) * subtree_,
                              job_.value_width);
        }
      }
      write(place_of(row / rows_, row % rows_), first);
    }
  }

  const attention_job<T>& job_;
  attention_rows<T> call_;
  std::size_t rows_;
  std::size_t subtree_;  // the elements of one
  std::size_t block_ = 0;
  std::size_t blocks_ = 0;
  std::size_t part_runs_ = 0;  // a power of two, if there are several parts
  std::size_t parts_ = 1;
  T* part_sums_ = nullptr;
  bool packs_keys_;
  bool packs_values_;
  memory_plan memory_;  // which starts with the block's queries
  std::size_t subtrees_at_;
  std::size_t scores_at_;
  std::size_t bias_at_;
  std::size_t keys_at_;
  std::size_t values_at_;
};

}  // namespace samebits::SAMEBITS_DETAIL
