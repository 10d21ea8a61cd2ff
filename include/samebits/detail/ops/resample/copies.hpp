// Padding and nearest resampling on the host, which copy bytes.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/resample/definition.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

/// The same items of each of some lines. Sizes, steps and offsets count bytes.
struct line_piece {
  static constexpr std::size_t most_items = 2048;
  static constexpr std::size_t most_bytes = 16384;

  struct shape_type {
    std::size_t count;
    std::size_t item;
    std::size_t step;
    position_span kept;  ///< the items that are not padding
    bool is_straight;    ///< those are one block, and only the first has an offset
    bool is_constant;
  } shape;
  std::size_t offsets[most_items];
  std::byte filling[most_bytes];
};

/// Without a source, the line is all filling.
struct line_ends {
  const std::byte* from;
  std::byte* to;
};

/// `Item` is the size, or 0 for any.
template <std::size_t Item>
[[gnu::noinline]] void copy_lines(const line_piece& piece, const line_ends* lines,
                                  std::size_t count) noexcept {
  const line_piece::shape_type shape = piece.shape;
  const std::size_t item = Item == 0 ? shape.item : Item;
  for (std::size_t line = 0; line < count; ++line) {
    const std::byte* const from = lines[line].from;
    std::byte* const to = lines[line].to;
    const auto copy = [&](const std::byte* source, std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        __builtin_memcpy(to + i * shape.step, source + piece.offsets[i], item);
      }
    };
    const bool repeats = line != 0 && from == lines[line - 1].from;
    if (shape.step == item && (from == nullptr || repeats)) {
      __builtin_memcpy(to, from == nullptr ? piece.filling : lines[line - 1].to,
                       shape.count * item);
    } else if (from == nullptr) {
      for (std::size_t i = 0; i < shape.count; ++i) {
        __builtin_memcpy(to + i * shape.step, piece.filling, item);
      }
    } else {
      const std::byte* const edges = shape.is_constant ? piece.filling : from;
      copy(edges, 0, shape.kept.first);
      if (shape.is_straight) {
        __builtin_memcpy(to + shape.kept.first * item, from + piece.offsets[shape.kept.first],
                         shape.kept.size() * item);
      } else {
        copy(from, shape.kept.first, shape.kept.end);
      }
      copy(edges, shape.kept.end, shape.count);
    }
  }
}

/// A line is the innermost axis, or the one before it if that is short, contiguous and unchanged.
/// Lines are cut into pieces, and a task takes one piece of many lines.
class line_copier {
 public:
  explicit line_copier(const map_job& job) noexcept : job_(job), axis_(job.rank - 1) {
    const mapped_axis& inner = job.axes[axis_];
    if (axis_ != 0 && inner.map.changes_nothing() && inner.from_stride == 1 &&
        inner.to_stride == 1 && inner.map.output <= 2048 / job.bytes) {
      item_ *= inner.map.output;
      --axis_;
    }
    piece_ = smaller(smaller(line_piece::most_items, line_piece::most_bytes / item_),
                     job.axes[axis_].map.output);
    for (std::size_t i = 0; i < axis_; ++i) lines_ *= job.axes[i].map.output;
  }

  void run(const executor& on) const {
    const std::size_t count = lines_ * divide_up(job_.axes[axis_].map.output, piece_);
    const std::size_t grain = divide_up(4 * kernel_grain, piece_ * item_);
    on.for_chunks(count, on.chunk_size(count, grain), [&](std::size_t first, std::size_t n) {
      for (std::size_t taken = 0; n != 0; first += taken, n -= taken) {
        taken = smaller(n, lines_ - first % lines_);
        copy_piece(first / lines_ * piece_, first % lines_, taken);
      }
    });
  }

 private:
  void describe(std::size_t start, line_piece& piece) const noexcept {
    const mapped_axis& axis = job_.axes[axis_];
    const std::size_t count = smaller(piece_, axis.map.output - start);
    const std::size_t step = axis.to_stride * job_.bytes;
    const position_span all = axis.map.pads() ? unpadded(axis.map) : position_span{0, no_source};
    const position_span kept{smaller(all.first - smaller(all.first, start), count),
                             smaller(all.end - smaller(all.end, start), count)};
    const bool is_straight =
        axis.map.pads() && kept.size() != 0 && step == item_ && axis.from_stride == axis.to_stride;
    piece.shape = {count, item_, step, kept, is_straight, axis.map.rule == map_rule::constant};
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t source = source_of(axis.map, start + i);
      piece.offsets[i] = source == no_source ? 0 : source * axis.from_stride * job_.bytes;
      if (is_straight && i == kept.first) i = kept.end - 1;
    }
    __builtin_memcpy(piece.filling, &job_.fill, sizeof job_.fill);
    for (std::size_t filled = job_.bytes; filled < count * item_; filled *= 2) {
      __builtin_memcpy(piece.filling + filled, piece.filling, filled);
    }
  }

  /// The ends of a line, but for its place on the axis before the line's.
  [[nodiscard]] line_ends sheet_of(std::size_t number) const noexcept {
    std::size_t from = 0;
    std::size_t to = 0;
    bool has_source = job_.axes[axis_].map.input != 0;
    for (std::size_t i = larger<std::size_t>(axis_, 1) - 1; i-- > 0;) {
      const mapped_axis& axis = job_.axes[i];
      const std::size_t at = i == 0 ? number : number % axis.map.output;
      const std::size_t source = source_of(axis.map, at);
      has_source = has_source && source != no_source;
      from += source * axis.from_stride;
      to += at * axis.to_stride;
      number /= axis.map.output;
    }
    return {
        has_source ? static_cast<const std::byte*>(job_.from.data) + from * job_.bytes : nullptr,
        static_cast<std::byte*>(job_.to.data) + to * job_.bytes};
  }

  void copy_piece(std::size_t start, std::size_t first_line, std::size_t count) const noexcept {
    line_piece piece;
    describe(start, piece);
    const auto copy = item_ == 4    ? copy_lines<4>
                      : item_ == 2  ? copy_lines<2>
                      : item_ == 8  ? copy_lines<8>
                      : item_ == 1  ? copy_lines<1>
                      : item_ == 12 ? copy_lines<12>
                                    : copy_lines<0>;
    const mapped_axis rows = axis_ == 0 ? mapped_axis{} : job_.axes[axis_ - 1];
    const position_span kept = rows.map.pads() ? unpadded(rows.map) : position_span{0, 0};
    const std::size_t shift = to_uint64(rows.map.before);
    const std::size_t from_step = rows.from_stride * job_.bytes;
    const std::size_t to_step = rows.to_stride * job_.bytes;
    constexpr std::size_t batch = 64;
    line_ends lines[batch];
    std::size_t listed = 0;
    std::size_t row = first_line % rows.map.output;
    for (std::size_t number = first_line / rows.map.output; count != 0; ++number, row = 0) {
      const line_ends sheet = sheet_of(number);
      const std::size_t end = smaller(rows.map.output, row + count);
      for (count -= end - row; row < end; ++row) {
        const std::size_t source =
            row - kept.first < kept.size() ? row - shift : source_of(rows.map, row);
        lines[listed++] = {sheet.from == nullptr || source == no_source
                               ? nullptr
                               : sheet.from + source * from_step,
                           sheet.to + row * to_step + start * piece.shape.step};
        if (listed != batch) continue;
        copy(piece, lines, batch);
        listed = 0;
      }
    }
    copy(piece, lines, listed);
  }

  const map_job& job_;
  std::size_t axis_;
  std::size_t item_ = job_.bytes;
  std::size_t piece_ = 1;
  std::size_t lines_ = 1;
};

}  // namespace resampling

inline void copy_in_lines(const executor& on, const map_job& job) {
  resampling::line_copier{job}.run(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
