// Hands tensors of any strides and storage to a loop that knows only arrays.
//
// The elements are cut into blocks of lines. An operand whose lines are arrays of the right type is
// used where it lies. Any other passes through a tile on the stack, and short lines become one.
// The cheapest kernels would mostly wait for that pass, so they read common lines as they are
// stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/lanewise/staging.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Operand 0 is the output.
inline constexpr std::size_t most_operands = 4;

/// The most elements of a piece that has an operand in a tile.
inline constexpr std::size_t piece_limit = 2048;

/// The shortest line that is taken as it is stored: four of the widest vectors.
inline constexpr std::size_t least_stored_line = 64;

struct element_job {
  /// Without `data` it is the number in the first bytes of `constant`.
  struct operand {
    void* data;
    std::uint64_t constant;
    element_kind kind;
  };

  /// The caller fills in the first `used` operands.
  template <class... Strides>
  element_job(std::size_t used, const per_axis<>& shape, const Strides&... strides) noexcept
      : views(walk_order::memory, shape, strides...), count(used) {}

  walk<most_operands> views;
  std::size_t count;
  operand operands[most_operands];
};

/// Lines that are arrays of the types that are worked on, unless they are `as_stored`.
struct piece {
  struct lines {
    void* first;
    std::size_t row_bytes;
    bool repeats;  ///< each line is one element, which stands for all
  };

  lines of[most_operands];
  std::size_t rows;
  std::size_t columns;
  const void* details;
  const element_job* as_stored;  ///< null, or it has the lines' kinds and steps

  template <class T>
  [[nodiscard]] T* array(std::size_t operand) const noexcept {
    return static_cast<T*>(of[operand].first);
  }
};

struct piece_work {
  void (*kernel)(const piece&);  ///< null for a copy of operand 1
  const void* details;
  const staging* stagings[most_operands];
  std::size_t grain = kernel_grain;
  /// Otherwise a piece has one row, and nothing repeats.
  bool takes_planes = false;
  bool reads_output = false;
  /// Whether the pieces must follow the output's memory.
  bool keeps_order = false;
  /// Whether it also takes planes of lines that `suit_as_stored`.
  bool takes_stored = false;
};

/// A block is up to `rows` lines that follow each other along one axis, by up to `columns`.
struct block_plan {
  std::size_t stack_axis = 0;
  walk<most_operands>::axis stack{1, {}};
  std::size_t rows = 1;
  std::size_t columns = 1;
  std::size_t across = 1;
  std::size_t down = 1;
  std::size_t blocks = 1;
  bool merges = false;  ///< whether a block's lines become one
  bool as_stored = false;
};

/// Whether each line is contiguous, or as an input one repeated real or every second float.
inline bool suit_as_stored(const element_job& job) noexcept {
  bool all = job.views.step(0) == 1;
  for (std::size_t k = 1; k < job.count; ++k) {
    const element_kind kind = job.operands[k].kind;
    const std::size_t step = job.views.step(k);
    all &= kind == element_kind::flag ? step == 1 : step <= (kind == element_kind::float32 ? 2 : 1);
  }
  return all && job.views[0].size >= least_stored_line;
}

/// An axis along which an input that is not contiguous along the lines is, or 0.
inline std::size_t transposed_axis(const element_job& job) noexcept {
  for (std::size_t k = 1; k < job.count; ++k) {
    for (std::size_t i = 1; job.views.step(k) > 1 && i < job.views.rank(); ++i) {
      if (job.views[i].strides.of[k] == 1) return i;
    }
  }
  return 0;
}

inline block_plan plan_blocks(const element_job& job, const piece_work& work,
                              std::size_t chunk) noexcept {
  const walk<most_operands>& views = job.views;
  const std::size_t length = views[0].size;
  block_plan plan;
  const std::size_t turned = work.keeps_order ? 0 : transposed_axis(job);
  if (views.rank() > 1) {
    plan.stack_axis = larger<std::size_t>(turned, 1);
    // A tiny plane would not repay the work of a block.
    if (!work.keeps_order && length * views[plan.stack_axis].size < 32) {
      for (std::size_t i = 1; i < views.rank(); ++i) {
        if (views[i].size > views[plan.stack_axis].size) plan.stack_axis = i;
      }
    }
    plan.stack = views[plan.stack_axis];
    bool only_rows_repeat = work.kernel != nullptr;
    for (std::size_t k = 0; k < job.count; ++k) {
      const std::size_t stride = plan.stack.strides.of[k];
      only_rows_repeat &= stride == 0 || (stride == length && views.step(k) == 1);
    }
    only_rows_repeat &= plan.stack.size * length >= 2 * piece_limit;  // or staging is not repaid
    plan.merges = length < (only_rows_repeat ? 128 : work.takes_planes ? 16 : 64);
  }
  bool is_staged = plan.merges || turned != 0;
  std::size_t widest = 4;
  for (std::size_t k = 0; k < job.count; ++k) {
    const bool is_array = views.step(k) == 1 || (views.step(k) == 0 && work.takes_planes);
    is_staged |= work.kernel != nullptr && (!is_array || work.stagings[k]->read != nullptr);
    widest = larger(widest, work.stagings[k]->worked_bytes);
  }
  plan.as_stored = is_staged && work.takes_stored && !plan.merges && suit_as_stored(job);
  is_staged &= !plan.as_stored;
  const std::size_t tile =
      widest == 4 && (turned != 0 || plan.merges) ? piece_limit : piece_limit / 2;
  const std::size_t limit = is_staged ? smaller(chunk, tile) : chunk;
  plan.rows = plan.stack.size;
  plan.columns = length;
  if (length * plan.rows > limit) {
    const std::size_t wide = turned == 0 || plan.as_stored
                                 ? limit
                                 : larger<std::size_t>(limit / plan.rows / 16 * 16, tile / 16);
    plan.columns = smaller(length, smaller(wide, limit));
    const std::size_t fitting = limit / plan.columns;
    plan.rows = smaller(plan.rows, is_staged && fitting > 16 ? fitting / 16 * 16 : fitting);
    plan.across = divide_up(length, plan.columns);
    plan.down = divide_up(plan.stack.size, plan.rows);
    plan.blocks = plan.across * plan.down;
  }
  for (std::size_t i = 1; i < views.rank(); ++i)
    plan.blocks *= i == plan.stack_axis ? 1 : views[i].size;
  return plan;
}

/// One task's tiles.
class block_worker {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the tiles are written before use
  block_worker(const element_job& job, const piece_work& work, const block_plan& plan) noexcept
      : job_(job), work_(work), plan_(plan) {
    for (held& each : held_) each.rows = 0;
  }

  void run(std::size_t first, std::size_t count) {
    const walk<most_operands>& views = job_.views;
    for (std::size_t block = first; block < first + count; ++block) {
      std::size_t rest = block;
      const std::size_t column = take(rest, plan_.across) * plan_.columns;
      const std::size_t row = take(rest, plan_.down) * plan_.rows;
      walk<most_operands>::offsets start{};
      for (std::size_t i = 1; rest != 0; ++i) {
        const std::size_t index = i == plan_.stack_axis ? 0 : take(rest, views[i].size);
        for (std::size_t k = 0; k < job_.count; ++k) start.of[k] += index * views[i].strides.of[k];
      }
      strided_block blocks[most_operands];
      for (std::size_t k = 0; k < job_.count; ++k) {
        const element_job::operand& x = job_.operands[k];
        void* const data = x.data != nullptr ? x.data : const_cast<std::uint64_t*>(&x.constant);
        const std::size_t stride = plan_.stack.strides.of[k];
        const std::size_t at = start.of[k] + row * stride + column * views.step(k);
        blocks[k] = {shifted(data, at * work_.stagings[k]->bytes), stride, views.step(k)};
      }
      work_on(blocks, smaller(plan_.rows, plan_.stack.size - row),
              smaller(plan_.columns, views[0].size - column));
    }
  }

 private:
  /// The lowest digit of `number`, which loses it.
  static std::size_t take(std::size_t& number, std::size_t base) noexcept {
    if (base == 1) return 0;
    const std::size_t whole = number;
    number = whole < base ? 0 : whole / base;
    return whole - number * base;
  }

  static void* shifted(void* address, std::size_t bytes) noexcept {
    return static_cast<unsigned char*>(address) + bytes;
  }

  void work_on(const strided_block* blocks, std::size_t rows, std::size_t columns) {
    if (work_.kernel == nullptr) {
      work_.stagings[0]->move({blocks[1], blocks[0], rows, columns});
      return;
    }
    piece next;
    next.rows = plan_.merges ? 1 : rows;
    next.columns = plan_.merges ? rows * columns : columns;
    next.details = work_.details;
    // A block that is too short for that is the end of one line, and so fits the tiles.
    next.as_stored = plan_.as_stored && columns >= least_stored_line ? &job_ : nullptr;
    for (std::size_t k = 0; k < job_.count; ++k) {
      const strided_block& x = blocks[k];
      next.of[k] = next.as_stored != nullptr
                       ? piece::lines{x.first, x.row_stride * work_.stagings[k]->bytes, x.step == 0}
                       : lines_of(k, x, rows, columns);
    }
    const bool is_staged = next.of[0].first == tiles_[0];
    const std::size_t calls = work_.takes_planes ? 1 : next.rows;
    if (!work_.takes_planes) next.rows = 1;
    work_.kernel(next);
    for (std::size_t i = 1; i < calls; ++i) {
      for (std::size_t k = 0; k < job_.count; ++k)
        next.of[k].first = shifted(next.of[k].first, next.of[k].row_bytes);
      work_.kernel(next);
    }
    if (is_staged) transfer(0, blocks[0], rows, columns, false);
  }

  /// What repeats is staged once, and stays in its tile while blocks need the same elements.
  piece::lines lines_of(std::size_t k, const strided_block& x, std::size_t rows,
                        std::size_t columns) {
    const staging& how = *work_.stagings[k];
    const bool repeats = x.step == 0 && work_.takes_planes && (!plan_.merges || x.row_stride == 0);
    if (repeats) columns = 1;
    if (x.row_stride == 0 && (repeats || !plan_.merges)) rows = 1;
    if (how.read == nullptr && (x.step == 1 || repeats) &&
        (!plan_.merges || rows == 1 || x.row_stride == columns)) {
      return {x.first, x.row_stride * how.bytes, repeats};
    }
    held& last = held_[k];
    if ((k != 0 || work_.reads_output) &&
        (last.rows < rows || last.first != x.first || last.columns != columns)) {
      last = {x.first, rows, columns};
      transfer(k, x, rows, columns, true);
    }
    return {tiles_[k], rows == 1 ? 0 : columns * how.worked_bytes, repeats};
  }

  /// Between a block and its operand's tile.
  [[gnu::noinline]] void transfer(std::size_t k, strided_block x, std::size_t rows,
                                  std::size_t columns, bool reads) {
    const staging& how = *work_.stagings[k];
    const bool has_arrays = x.step == 1 || columns == 1;
    const bool is_flat = has_arrays && (rows == 1 || x.row_stride == columns);
    const bool moves = how.read == nullptr || !has_arrays || (!is_flat && columns < 32);
    const strided_block packed{how.read == nullptr ? tiles_[k] : unconverted_, columns, 1};
    if (moves && reads) how.move({x, packed, rows, columns});
    if (how.read != nullptr) {
      const bool is_whole = moves || is_flat;
      const std::size_t length = is_whole ? rows * columns : columns;
      for (std::size_t i = 0; i < (is_whole ? 1 : rows); ++i) {
        void* const stored = moves ? packed.first : shifted(x.first, i * x.row_stride * how.bytes);
        void* const worked = tiles_[k] + i * columns * how.worked_bytes;
        reads ? how.read(stored, length, worked, false) : how.write(worked, length, stored, false);
      }
    }
    if (moves && !reads) how.move({packed, x, rows, columns});
  }

  struct held {
    const void* first;
    std::size_t rows;
    std::size_t columns;
  };

  alignas(cache_line) unsigned char tiles_[most_operands][4 * piece_limit];
  unsigned char unconverted_[2 * piece_limit];
  const element_job& job_;
  const piece_work& work_;
  const block_plan& plan_;
  held held_[most_operands];
};

/// `Caller` is void for the library's kernels. A user's callable may throw, and so stays in its
/// file.
template <class Caller>
void run_blocks(const element_job& job, const piece_work& work, const block_plan& plan,
                std::size_t first, std::size_t count) {
  SAMEBITS_UNLESS_PREBUILT(run_blocks, (Caller), job, work, plan, first, count) {
    block_worker{job, work, plan}.run(first, count);
  }
}
SAMEBITS_PREBUILD(run_blocks, every<types<void>>);

template <class Caller = void>
[[gnu::noinline]] void run_pieces(const executor& on, const element_job& job,
                                  const piece_work& work) {
  const std::size_t size = job.views.size();
  if (size == 0) return;
  const std::size_t chunk = on.chunk_size(size, work.grain);
  const block_plan plan = plan_blocks(job, work, chunk);
  on.for_chunks(
      plan.blocks, chunk >= size ? plan.blocks : divide_up(plan.blocks, divide_up(size, chunk)),
      [&](std::size_t first, std::size_t n) { run_blocks<Caller>(job, work, plan, first, n); });
}

/// Operand 0 gets `converted` of operand 1, or within one type its bits.
template <class From, class To>
void run_conversion(const executor& on, const element_job& job, types<From, To> /*types*/) {
  piece_work work{nullptr, nullptr, {&staging_of<To, To>, &staging_of<From, From>}};
  if constexpr (!std::is_same_v<From, To>) {
    work.kernel = [](const piece& x) {
      convert_array<From, To>(x.of[1].first, x.columns, x.of[0].first, true);
    };
  }
  run_pieces(on, job, work);
}

}  // namespace samebits::SAMEBITS_DETAIL
