// What attention and its gradient both do with rows on the host: read and write them, drop weights,
// and multiply them with one head of the cache.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/team.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/kernels.hpp>
#include <samebits/detail/ops/attention/lists.hpp>
#include <samebits/detail/ops/dropout/host.hpp>
#include <samebits/detail/ops/generate/host.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/plan.hpp>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void clear_row(T* row, std::size_t count) noexcept {
  if (count != 0) std::memset(row, 0, count * sizeof(T));
}

/// How many subtrees can wait while a tree of that many leaves is built.
constexpr std::size_t tree_levels(std::size_t leaves) noexcept {
  return static_cast<std::size_t>(floor_log2(larger<std::size_t>(leaves, 1))) + 1;
}

/// What all the tasks of a call share.
template <real T>
class attention_rows {
 public:
  attention_rows(const executor& on, const attention_inputs<T>& inputs, bool is_gradient)
      : job(inputs),
        products(active_product_kernels<T>()),
        kernels(active_attention_kernels<T>()),
        numbers(on, inputs, is_gradient || inputs.streams.is_given()) {
    // A key costs as much to read as to use for 8 queries.
    std::size_t work = 0;
    for (std::size_t b = 0; b < job.batches; ++b) {
      const std::size_t keys = smaller(job.keys_of(b), 2 * static_cast<std::size_t>(job.window));
      const std::size_t rows = larger<std::size_t>(job.queries_of(b) * job.group(), 8);
      work += smaller(smaller<std::size_t>(rows, 1U << 31) * keys, std::size_t{1} << 28);
      most_keys = larger(most_keys, job.keys_of(b));
    }
    const std::size_t useful = work * job.key_heads * (job.width + job.value_width + 32) >> 17;
    if (on.is_hostile() || useful > 1) {
      team = on.is_hostile() ? on.concurrency() : smaller(useful, on.concurrency());
    }
  }

  static void read(const attention_input& x, std::size_t at, std::size_t count, T* to) {
    if (count == 0) return;
    if (x.kind == element_kind_of<T> && x.column == 1) {
      std::memcpy(to, address_of(x, at), count * sizeof(T));
    } else if (std::same_as<T, float> && x.column == 1) {
      read_block<T>(x.kind, {address_of(x, at), {0, 0, 1}, to, {0, 0, 1}, 1, count});
    } else {
      for (std::size_t j = 0; j < count; ++j) to[j] = x.real_at<T>(at + j * x.column);
    }
  }

  /// Writes sums / total * factor + 0, which may also replace the sums.
  void write(const attention_output& x, std::size_t at, T* sums, std::size_t count, T total,
             T factor) const {
    const bool is_native = x.kind == element_kind_of<T> && x.column == 1;
    kernels.finish(sums, count, total, factor,
                   is_native ? static_cast<T*>(address_of(x, at)) : sums);
    if (is_native || count == 0) return;
    write_block<T>(x.kind, {sums, {0, 0, 1}, address_of(x, at), {0, 0, x.column}, 1, count});
  }

  static void write_zeros(const attention_output& x, std::size_t at, std::size_t count) noexcept {
    const std::size_t piece = x.column == 1 ? count : 1;
    for (std::size_t j = 0; j < count; j += piece) {
      std::memset(address_of(x, at + j * x.column), 0, piece * real_bytes(x.kind));
    }
  }

  void close_holes(const key_list& list, T* row) const noexcept {
    if (list.has_holes()) kernels.close_holes(list, row);
  }

  void open_holes(const key_list& list, T* row) const noexcept {
    if (list.has_holes()) kernels.open_holes(list, row);
  }

  /// The biases of a list, without its holes, or null.
  const T* biases(const query_place& query, const key_list& list, T* room) const {
    if (!job.bias.is_given()) return nullptr;
    read(job.bias, job.bias.offset(query.b, query.h, query.i, list.first), list.end - list.first,
         room);
    close_holes(list, room);
    return room;
  }

  /// Scales up to a run of `x`, or makes it 0 where dropout drops the keys from number `first` on.
  [[gnu::noinline]] void drop(const query_place& query, std::size_t first, T* x, std::size_t count,
                              T scale) const {
    bits_t<T> dropped[run_length];
    const method_sampler<bernoulli_method<bits_t<T>>> sampler{
        {job.dropped.method.head, job.dropped.method.rest}};
    sample_tiles(job.stream_of(query.b, query.h), sampler,
                 attention_layout::draw_of(numbers.position(query.b, query.h, query.i), first),
                 range_view{&dropped[0], count});
    drop_all(x, dropped, scale, count, x);
  }

  /// Calls `run(task, memory, words)` for each task. A worker has `size` elements of memory, and
  /// words for `lists` lists. The caller holds it all, so nothing is written if there is too
  /// little.
  template <class Run>
  void share(const executor& on, std::size_t tasks, std::size_t size, std::size_t lists,
             const Run& run) const {
    const std::size_t workers = smaller(team, tasks);
    const std::size_t word_count = lists * list_words(job);
    const scratch<T> memory{on, workers * size};
    const scratch<std::uint64_t> words{on, workers * word_count};
    share_tasks(on, workers, tasks, [&](std::size_t worker, std::size_t task) {
      run(task, memory.data() + worker * size, words.data() + worker * word_count);
    });
  }

  const attention_inputs<T>& job;
  product_kernels<T> products;
  attention_kernels<T> kernels;
  query_numbers numbers;
  std::size_t most_keys = 0;  ///< of a sequence
  std::size_t team = 1;       ///< how many workers the call pays for
};

/// Gives out the pieces of a worker's memory, as offsets.
struct memory_plan {
  std::size_t size = 0;

  std::size_t take(std::size_t count) noexcept {
    size += count;
    return size - count;
  }
};

/// The keys or the values of one head, as a factor of products. They are packed into panels for
/// matmul's kernels, or for a few rows read where they lie.
template <real T>
class cache_factor {
 public:
  /// `room` is null to read them in place.
  cache_factor(const attention_rows<T>& call, const attention_input& cache, std::size_t width,
               std::size_t b, std::size_t key_head, T* room) noexcept
      : call_(call),
        cache_(cache),
        width_(width),
        b_(b),
        key_head_(key_head),
        panel_(call.products.panel),
        room_(room) {}

  static bool can_stay(const attention_rows<T>& call, const attention_input& cache,
                       std::size_t width) noexcept {
    return call.kernels.multiply_thin != nullptr && (cache.column == 1 || cache.row == 1) &&
           width <= run_length;
  }

  /// For packing a span of that many keys, in either way.
  static std::size_t room_for(const attention_rows<T>& call, std::size_t keys,
                              std::size_t width) noexcept {
    const std::size_t panel = larger(call.products.panel, line);
    return (round_up_to(keys, panel) + 2 * panel) * (round_up_to(width, panel) + 1);
  }

  /// For `multiply`: a panel holds some keys, transposed.
  void pack_turned(key_span keys) {
    if (room_ == nullptr) return;
    origin_ = keys.first & ~(panel_ - 1);
    panel_stride_ = (width_ + 1) * panel_;
    for_pieces({origin_, keys.end}, panel_, [&](key_span piece, const void* from) {
      const std::size_t column = piece.first & (panel_ - 1);
      T* const to = room_ + (piece.first - column - origin_) * (width_ + 1);
      if (column == 0 && keys.end - piece.first < panel_) clear_row(to, width_ * panel_);
      read_block<T>(cache_.kind, {from,
                                  {0, cache_.column, cache_.row},
                                  to + column,
                                  {0, panel_, 1},
                                  width_,
                                  piece.end - piece.first});
    });
  }

  /// For `sum`: a panel holds some columns.
  void pack(key_span keys) {
    if (room_ == nullptr) return;
    origin_ = keys.first;
    panel_stride_ = (keys.end - keys.first + 1) * panel_;
    for_pieces(keys, run_length, [&](key_span piece, const void* from) {
      read_block<T>(cache_.kind, {from,
                                  {0, cache_.row, cache_.column},
                                  room_ + (piece.first - origin_) * panel_,
                                  {0, panel_, 1},
                                  piece.end - piece.first,
                                  width_,
                                  panel_,
                                  panel_stride_});
    });
  }

  /// How many times the size of its result `multiply` needs.
  static std::size_t levels_for(std::size_t width) noexcept {
    return tree_levels(divide_up(width, run_length));
  }

  /// The products of rows with keys, which start at a multiple of the panel. The rows of `a` have
  /// `row_room`. The tree of a long width waits in copies of `out` that lie `level_stride` apart.
  void multiply(const T* a, std::size_t rows, key_span keys, T* out, std::size_t stride,
                std::size_t level_stride) const {
    const std::size_t a_stride = row_room<T>(width_);
    if (room_ == nullptr) {
      for_pieces(keys, std::size_t{1} << 31, [&](key_span piece, const void* from) {
        call_.kernels.multiply_thin({rows,
                                     piece.end - piece.first,
                                     width_,
                                     a,
                                     a_stride,
                                     from,
                                     cache_.kind,
                                     {0, cache_.column, cache_.row},
                                     ahead_of(piece.first, from),
                                     false,
                                     out + (piece.first - keys.first),
                                     stride});
      });
      return;
    }
    const std::size_t columns = round_up_to(keys.end - keys.first, smaller(panel_, line));
    const T* const packed = room_ + (keys.first - origin_) * (width_ + 1);
    for (std::size_t k = 0; k == 0 || k < width_; k += run_length) {
      const tree_step step = step_at(k / run_length, 1, width_ - k <= run_length);
      call_.products.multiply_block(
          {rows, columns, smaller(run_length, width_ - k), a + k, a_stride, 1, packed + k * panel_,
           panel_, panel_stride_, nullptr,
           step.joins == 0 ? nullptr : out + (step.height - 1) * level_stride, step.joins, stride,
           level_stride, out + (step.height - step.joins) * level_stride, stride});
    }
  }

  /// For each row, one chain over the keys of its list, to a row of `out` that has `row_room`. The
  /// weights start at the first of `keys`, which hold all the lists, and are 0 in the holes.
  void sum(const key_list* lists, std::size_t rows, key_span keys, T* weights, std::size_t stride,
           T* out) const {
    const std::size_t count = keys.end - keys.first;
    for (std::size_t r = 0; r < rows; ++r) {
      const std::size_t first = lists[r].count == 0 ? 0 : lists[r].first - keys.first;
      const std::size_t end = lists[r].count == 0 ? 0 : lists[r].end - keys.first;
      clear_row(weights + r * stride, first);
      clear_row(weights + r * stride + end, count - end);
    }
    add(weights, stride, rows, keys, false, out);
    // A hidden key has added 0, unless it is not finite.
    for (std::size_t r = 0; r < rows; ++r) {
      T* const sums = out + r * row_room<T>(width_);
      if (lists[r].count == count || call_.kernels.are_finite(sums, width_)) continue;
      clear_row(sums, width_);
      lists[r].for_each_span([&](key_span span) {
        add(weights + r * stride + (span.first - keys.first), stride, 1, span, true, sums);
      });
    }
  }

 private:
  static constexpr std::size_t line = cache_line / sizeof(T);

  /// How many keys are fetched while as many are used.
  static constexpr std::size_t lead = 32;

  /// Cuts at each page, and at each multiple of `most`, which is a power of two.
  template <class Use>
  void for_pieces(key_span keys, std::size_t most, const Use& use) const {
    const attention_layout& job = call_.job;
    for (std::size_t j = keys.first, end = 0; j < keys.end; j = end) {
      end = smaller((j | (most - 1)) + 1, keys.end);
      if (job.pages.is_given()) end = smaller(end, j - j % job.page_size + job.page_size);
      use(key_span{j, end}, address_of(cache_, job.key_offset(cache_, b_, key_head_, j)));
    }
  }

  /// The bytes from key j, which is at `from`, to a later one.
  [[nodiscard]] std::size_t ahead_of(std::size_t j, const void* from) const noexcept {
    const attention_layout& job = call_.job;
    const std::size_t keys = cache_.row == 1 ? 2 * lead : lead;
    if (!job.pages.is_given() || job.page_size > 2 * keys) {
      return keys * cache_.row * real_bytes(cache_.kind);
    }
    if (j + job.page_size >= job.keys_of(b_)) return 0;
    const void* const next =
        address_of(cache_, job.key_offset(cache_, b_, key_head_, j + job.page_size));
    return reinterpret_cast<std::uintptr_t>(next) - reinterpret_cast<std::uintptr_t>(from);
  }

  [[gnu::noinline]] void add(const T* weights, std::size_t stride, std::size_t rows, key_span keys,
                             bool continues, T* out) const {
    const std::size_t out_stride = row_room<T>(width_);
    if (room_ != nullptr) {
      call_.products.multiply_block({rows, width_, keys.end - keys.first, weights, stride, 1,
                                     room_ + (keys.first - origin_) * panel_, panel_, panel_stride_,
                                     continues ? out : nullptr, nullptr, 0, out_stride, 0, out,
                                     out_stride});
      return;
    }
    // Short pieces stay in the first cache while the kernel passes over their columns.
    for_pieces(keys, cache_.row == 1 ? run_length : lead, [&](key_span piece, const void* from) {
      call_.kernels.multiply_thin({rows,
                                   width_,
                                   piece.end - piece.first,
                                   weights + (piece.first - keys.first),
                                   stride,
                                   from,
                                   cache_.kind,
                                   {0, cache_.row, cache_.column},
                                   ahead_of(piece.first, from),
                                   continues || piece.first != keys.first,
                                   out,
                                   out_stride});
    });
  }

  const attention_rows<T>& call_;
  attention_input cache_;
  std::size_t width_;
  std::size_t b_;
  std::size_t key_head_;
  std::size_t panel_;
  T* room_;
  std::size_t origin_ = 0;  // the first key that is packed
  std::size_t panel_stride_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
