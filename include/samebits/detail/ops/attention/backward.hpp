// Attention's gradient on the host. The gradients of a key head are one tree, whose leaves are the
// runs of queries of each head in its group, padded to a power of two. A task takes a subtree. It
// goes through each run in blocks of queries, and holds a block's scores for all keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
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
class attention_gradient_work {
 public:
  attention_gradient_work(const executor& on, const attention_gradient_job<T>& job)
      : job_(job),
        call_(on, job, true),
        query_row_(row_room<T>(job.width)),
        value_row_(row_room<T>(job.value_width)),
        score_row_(row_room<T>(call_.most_keys)),
        key_row_(query_row_ + value_row_),
        key_sums_(call_.most_keys * key_row_),
        block_(smaller(most_rows, larger<std::size_t>(job.queries, 1))),
        head_leaves_(ceil_power_of_two(divide_up(job.queries, run_length))),
        part_leaves_(ceil_power_of_two(job.group()) * head_leaves_) {
    const std::size_t tasks = call_.team == 1 ? 1 : 4 * call_.team;
    while (part_leaves_ > 1 &&
           (on.is_hostile() ? parts_ < 3 : job.batches * job.key_heads * parts_ < tasks)) {
      part_leaves_ /= 2;
      parts_ = larger<std::size_t>(divide_up(job.group() * head_leaves_, part_leaves_), 1);
    }
    const std::size_t keys = call_.most_keys;
    const std::size_t scores = block_ * larger(score_row_, row_room<T>(block_));
    memory_.take(tree_levels(part_leaves_) * key_sums_);
    turned_keys_at_ = memory_.take(factor::room_for(call_, keys, job.width));
    turned_values_at_ = memory_.take(factor::room_for(call_, keys, job.value_width));
    keys_at_ = memory_.take(factor::room_for(call_, keys, job.width));
    q_at_ = memory_.take(block_ * query_row_);
    g_at_ = memory_.take(block_ * value_row_);
    out_at_ = memory_.take(block_ * value_row_);
    turned_out_at_ = memory_.take(factor::room_for(call_, block_, job.value_width));
    weights_at_ = memory_.take(factor::levels_for(job.width) * scores);
    gradients_at_ = memory_.take(factor::levels_for(job.value_width) * scores);
    bias_at_ = memory_.take(score_row_);
    q_sums_at_ = memory_.take(tree_levels(divide_up(keys, run_length)) * block_ * query_row_);
  }

  void run(const executor& on) const {
    const std::size_t heads = job_.batches * job_.key_heads;
    const scratch<T> parts{on, parts_ == 1 ? 0 : heads * parts_ * key_sums_};
    // The last queries see the most keys, so they go first.
    call_.share(on, heads * parts_, memory_.size, block_,
                [&](std::size_t task, T* memory, std::uint64_t* words) {
                  const std::size_t head = task % heads;
                  const std::size_t part = parts_ - 1 - task / heads;
                  sum_part(head, part, memory, words);
                  if (parts_ == 1) return write_keys(head, {0, job_.keys}, memory);
                  if (key_sums_ == 0) return;
                  std::memcpy(parts.data() + (head * parts_ + part) * key_sums_, memory,
                              key_sums_ * sizeof(T));
                });
    if (parts_ == 1) return;
    const std::size_t pieces = divide_up(job_.keys, run_length);
    on.for_each(heads * pieces, [&](std::size_t task) {
      const std::size_t first = task % pieces * run_length;
      write_keys(task / pieces, {first, smaller(first + run_length, job_.keys)},
                 parts.data() + task / pieces * parts_ * key_sums_);
    });
  }

 private:
  using factor = cache_factor<T>;

  static constexpr std::size_t most_rows = 48;

  struct task_state {
    T* memory;
    factor turned_keys;
    factor turned_values;
    factor keys;
  };

  /// Queries of one head that see keys.
  struct query_block {
    std::size_t rows;
    query_place queries[most_rows];
    key_list lists[most_rows];
  };

  /// For each key, the sums for it and for its value. Those outside `keys` count as 0 and are not
  /// stored, so that under a window the time does not grow with queries times keys.
  struct key_subtree {
    T* sums;
    key_span keys;
    std::size_t leaf;  // its first
  };

  /// Makes it store `keys` too.
  void widen(key_subtree& x, key_span keys) const noexcept {
    const key_span old = x.keys.end == 0 ? key_span{keys.first, keys.first} : x.keys;
    x.keys = {smaller(old.first, keys.first), larger(old.end, keys.end)};
    clear_row(x.sums + x.keys.first * key_row_, (old.first - x.keys.first) * key_row_);
    clear_row(x.sums + old.end * key_row_, (x.keys.end - old.end) * key_row_);
  }

  /// Leaves a subtree's sums for all keys at the start of `memory`.
  [[gnu::noinline]] void sum_part(std::size_t head, std::size_t part, T* memory,
                                  std::uint64_t* words) const {
    const std::size_t b = head / job_.key_heads;
    const std::size_t key_head = head % job_.key_heads;
    task_state task{memory,
                    {call_, job_.k, job_.width, b, key_head, memory + turned_keys_at_},
                    {call_, job_.v, job_.value_width, b, key_head, memory + turned_values_at_},
                    {call_, job_.k, job_.width, b, key_head, memory + keys_at_}};
    task.turned_keys.pack_turned({0, job_.keys_of(b)});
    task.turned_values.pack_turned({0, job_.keys_of(b)});
    task.keys.pack({0, job_.keys_of(b)});

    // Empty leaves are left out. Two subtrees join when a leaf comes that is further from the
    // second than the first is.
    key_subtree waiting[64];
    waiting[0] = {memory, {0, 0}, 0};
    std::size_t height = 0;
    const auto join_before = [&](std::size_t leaf) {
      for (; height > 1; --height) {
        key_subtree& left = waiting[height - 2];
        const key_subtree& right = waiting[height - 1];
        if ((left.leaf ^ right.leaf) > (right.leaf ^ leaf)) return;
        widen(left, right.keys);
        const std::size_t at = right.keys.first * key_row_;
        call_.kernels.add_row(left.sums + at, right.sums + at, right.keys.end * key_row_ - at);
      }
    };
    const std::size_t end = smaller((part + 1) * part_leaves_, job_.group() * head_leaves_);
    for (std::size_t leaf = part * part_leaves_; leaf < end; ++leaf) {
      const std::size_t h = key_head * job_.group() + leaf / head_leaves_;
      const std::size_t first = leaf % head_leaves_ * run_length;
      if (first == 0) write_blind_queries(b, h);
      if (first >= call_.numbers.of(b, h)[job_.queries]) continue;
      join_before(leaf);
      waiting[height] = {memory + height * key_sums_, {0, 0}, leaf};
      sum_run(task, b, h, first, words, waiting[height++]);
    }
    join_before(std::size_t{1} << 63);
    widen(waiting[0], {0, call_.most_keys});
  }

  /// Those that see no key.
  void write_blind_queries(std::size_t b, std::size_t h) const noexcept {
    const std::uint32_t* const numbers = call_.numbers.of(b, h);
    for (std::size_t i = 0; i < job_.queries; ++i) {
      if (numbers[i] != numbers[i + 1]) continue;
      call_.write_zeros(job_.q_gradient, job_.q_gradient.offset(b, h, i), job_.width);
      if (!job_.bias_gradient.is_given()) continue;
      call_.write_zeros(job_.bias_gradient, job_.bias_gradient.offset(b, h, i), job_.keys);
    }
  }

  /// The run of a head's queries from number `first` on.
  void sum_run(const task_state& task, std::size_t b, std::size_t h, std::size_t first,
               std::uint64_t* words, key_subtree& leaf) const {
    const std::uint32_t* const numbers = call_.numbers.of(b, h);
    const std::size_t end = smaller<std::size_t>(first + run_length, numbers[job_.queries]);
    query_block block;
    block.rows = 0;
    for (std::size_t i = first; numbers[i] < end; ++i) {
      if (numbers[i] < first || numbers[i] == numbers[i + 1]) continue;
      block.queries[block.rows] = {b, h, i};
      block.lists[block.rows] = list_of(job_, b, h, i, words + block.rows * list_words(job_));
      if (++block.rows < block_ && numbers[i + 1] < end) continue;
      sum_block(task, block, leaf);
      block.rows = 0;
    }
  }

  [[gnu::noinline]] void sum_block(const task_state& task, query_block& block,
                                   key_subtree& leaf) const {
    const std::size_t rows = block.rows;
    T* const q = task.memory + q_at_;
    T* const g = task.memory + g_at_;
    T* const weights = task.memory + weights_at_;
    T* const gradients = task.memory + gradients_at_;
    T along_out[most_rows];
    const bool is_finite = read_block(task.memory, block, along_out);

    const key_span span = span_around(block.lists, rows);
    const std::size_t origin = span.first & ~(call_.products.panel - 1);
    const std::size_t stride = row_room<T>(span.end - origin);
    for (std::size_t j = origin; j < span.end; j += run_length) {
      const key_span tile{j, smaller(j + run_length, span.end)};
      task.turned_keys.multiply(q, rows, tile, weights + (j - origin), stride, rows * stride);
      task.turned_values.multiply(g, rows, tile, gradients + (j - origin), stride, rows * stride);
    }
    for (std::size_t r = 0; r < rows; ++r) {
      const key_list& list = block.lists[r];
      const std::size_t at = r * stride + (list.first - origin);
      differentiate(block.queries[r], list, weights + at, gradients + at, along_out[r],
                    task.memory + bias_at_);
      for (T* const row : {weights + r * stride, gradients + r * stride}) {
        clear_row(row, list.first - origin);
        clear_row(row + (list.end - origin), span.end - list.end);
      }
    }

    widen(leaf, span);
    const auto add_to_keys = [&](std::size_t r, std::size_t count, key_span keys) {
      const std::size_t at = r * stride + (keys.first - origin);
      T* const to = leaf.sums + keys.first * key_row_;
      call_.products.multiply_block({keys.end - keys.first, job_.width, count, gradients + at, 1,
                                     stride, q + r * query_row_, query_row_, call_.products.panel,
                                     to, nullptr, 0, key_row_, 0, to, key_row_});
      call_.products.multiply_block({keys.end - keys.first, job_.value_width, count, weights + at,
                                     1, stride, g + r * value_row_, value_row_,
                                     call_.products.panel, to + query_row_, nullptr, 0, key_row_, 0,
                                     to + query_row_, key_row_});
    };
    // A query adds 0 to the keys that it does not see, unless it is not finite.
    if (is_finite) add_to_keys(0, rows, span);
    for (std::size_t r = 0; !is_finite && r < rows; ++r) {
      block.lists[r].for_each_span([&](key_span keys) { add_to_keys(r, 1, keys); });
    }
    write_queries(task, block, origin, stride);
  }

  /// Reads the queries and the gradients of their results, and says whether all are finite.
  bool read_block(T* memory, const query_block& block, T* along_out) const {
    bool is_finite = true;
    for (std::size_t r = 0; r < block.rows; ++r) {
      const auto [b, h, i] = block.queries[r];
      T* const q = memory + q_at_ + r * query_row_;
      T* const g = memory + g_at_ + r * value_row_;
      call_.read(job_.q, job_.q.offset(b, h, i), job_.width, q);
      call_.read(job_.out_gradient, job_.out_gradient.offset(b, h, i), job_.value_width, g);
      call_.read(job_.out, job_.out.offset(b, h, i), job_.value_width,
                 memory + out_at_ + r * value_row_);
      is_finite = is_finite && call_.kernels.are_finite(q, job_.width) &&
                  call_.kernels.are_finite(g, job_.value_width);
    }
    // A row's chain would wait for itself, so these are the diagonal of a product.
    const attention_input rows{{memory + out_at_, element_kind_of<T>}, 0, 0, value_row_, 1};
    factor results{call_, rows, job_.value_width, 0, 0, memory + turned_out_at_};
    results.pack_turned({0, block.rows});
    T* const square = memory + gradients_at_;
    for (std::size_t first = 0; first < block.rows; first += call_.products.panel) {
      const std::size_t count = smaller(call_.products.panel, block.rows - first);
      const std::size_t stride = row_room<T>(count);
      results.multiply(memory + g_at_ + first * value_row_, count, {first, first + count}, square,
                       stride, count * stride);
      for (std::size_t r = 0; r < count; ++r) along_out[first + r] = square[r * stride + r];
    }
    return is_finite;
  }

  /// Turns a query's products with keys into the weights of values, and its products with values
  /// into the gradients of scores.
  void differentiate(const query_place& query, const key_list& list, T* s, T* gradients,
                     T along_out, T* bias_room) const {
    constexpr std::size_t subtree = row_room<T>(0);
    alignas(cache_line) T subtrees[32 * subtree];
    alignas(cache_line) T spare[run_length];
    call_.close_holes(list, s);
    call_.close_holes(list, gradients);
    const T* const bias = call_.biases(query, list, bias_room);
    for (std::size_t n = 0; n < list.count; n += run_length) {
      const std::size_t count = smaller(run_length, list.count - n);
      const tree_step step = step_at(n / run_length, 1, n + count == list.count);
      T* top = subtrees + step.height * subtree;
      top[subtree - 1] =
          call_.kernels.score_run(s + n, count, bias == nullptr ? nullptr : bias + n, job_.scale);
      top[subtree - 2] = call_.kernels.weigh_run(s + n, count, top[subtree - 1], spare);
      for (std::size_t joins = step.joins; joins != 0; --joins, top -= subtree) {
        call_.kernels.merge(top - subtree, top, 0);
      }
    }
    const bool drops = job_.streams.is_given();
    for (std::size_t n = 0; n < list.count; n += run_length) {
      const std::size_t count = smaller(run_length, list.count - n);
      if (drops) {
        for (T& one : spare) one = 1;
        call_.drop(query, n, spare, count, job_.kept_scale);
      }
      call_.kernels.differentiate(s + n, gradients + n, drops ? spare : nullptr, count,
                                  subtrees + subtree - 2, along_out);
    }
    call_.open_holes(list, s);
    call_.open_holes(list, gradients);

    const attention_output& x = job_.bias_gradient;
    if (!x.is_given()) return;
    const std::size_t at = x.offset(query.b, query.h, query.i);
    call_.write_zeros(x, at, list.first);
    call_.write(x, at + list.first * x.column, gradients, list.end - list.first, 1, 1);
    call_.write_zeros(x, at + list.end * x.column, job_.keys - list.end);
  }

  /// Uses up the block's lists, and the room of its weights.
  void write_queries(const task_state& task, query_block& block, std::size_t origin,
                     std::size_t stride) const {
    // Where one query's run reaches into another's next one, the product needs a copy of each.
    bool are_level = true;
    for (std::size_t r = 0; r < block.rows; ++r) {
      are_level =
          are_level && !block.lists[r].has_holes() && block.lists[r].first == block.lists[0].first;
    }
    T* const sums = task.memory + q_sums_at_;
    const std::size_t level = block.rows * query_row_;
    for (std::size_t run = 0, rest = 1; rest != 0; ++run) {
      key_list runs[most_rows];
      rest = 0;
      for (std::size_t r = 0; r < block.rows; ++r) {
        runs[r] = block.lists[r].take_run();
        rest += block.lists[r].count;
      }
      const key_span span = span_around(runs, block.rows);
      T* const gradients = task.memory + gradients_at_ + (span.first - origin);
      T* const alone = are_level ? gradients : task.memory + weights_at_;
      for (std::size_t r = 0; !are_level && r < block.rows; ++r) {
        if (runs[r].count == 0) continue;
        const std::size_t at = r * stride + (runs[r].first - span.first);
        std::memcpy(alone + at, gradients + at, (runs[r].end - runs[r].first) * sizeof(T));
      }
      const tree_step step = step_at(run, 1, rest == 0);
      T* top = sums + step.height * level;
      task.keys.sum(runs, block.rows, span, alone, stride, top);
      for (std::size_t joins = step.joins; joins != 0; --joins, top -= level) {
        call_.kernels.add_row(top - level, top, level);
      }
    }
    for (std::size_t r = 0; r < block.rows; ++r) {
      const auto [b, h, i] = block.queries[r];
      call_.write(job_.q_gradient, job_.q_gradient.offset(b, h, i), sums + r * query_row_,
                  job_.width, 1, job_.scale);
    }
  }

  /// From the subtrees of all the parts.
  [[gnu::noinline]] void write_keys(std::size_t head, key_span keys, T* sums) const {
    const std::size_t b = head / job_.key_heads;
    for (std::size_t j = keys.first; j < keys.end; ++j) {
      const std::size_t k_at = job_.k_gradient.offset(b, head % job_.key_heads, j);
      const std::size_t v_at = job_.v_gradient.offset(b, head % job_.key_heads, j);
      if (j >= job_.keys_of(b)) {
        call_.write_zeros(job_.k_gradient, k_at, job_.width);
        call_.write_zeros(job_.v_gradient, v_at, job_.value_width);
        continue;
      }
      T* const row = sums + j * key_row_;
      for (std::size_t width = 1; width < parts_; width *= 2) {
        for (std::size_t left = 0; left + width < parts_; left += 2 * width) {
          call_.kernels.add_row(row + left * key_sums_, row + (left + width) * key_sums_, key_row_);
        }
      }
      call_.write(job_.k_gradient, k_at, row, job_.width, 1, job_.scale);
      call_.write(job_.v_gradient, v_at, row + query_row_, job_.value_width, 1, 1);
    }
  }

  const attention_gradient_job<T>& job_;
  attention_rows<T> call_;
  std::size_t query_row_;
  std::size_t value_row_;
  std::size_t score_row_;
  std::size_t key_row_;
  std::size_t key_sums_;  // the elements of a subtree
  std::size_t block_;
  std::size_t head_leaves_;
  std::size_t part_leaves_;
  std::size_t parts_ = 1;
  memory_plan memory_;  // which starts with the subtrees
  std::size_t turned_keys_at_;
  std::size_t turned_values_at_;
  std::size_t keys_at_;
  std::size_t q_at_;
  std::size_t g_at_;
  std::size_t out_at_;
  std::size_t turned_out_at_;
  std::size_t weights_at_;
  std::size_t gradients_at_;
  std::size_t bias_at_;
  std::size_t q_sums_at_;
};

}  // namespace samebits::SAMEBITS_DETAIL
