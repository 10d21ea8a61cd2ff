// Padding and nearest resampling on the host, which copy bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/resample/definition.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

/// Item i is `offsets[i]` bytes past `from`. It has from `Word` to twice as many bytes, and `Exact`
/// says that it has no more than `Word`.
template <std::size_t Word, bool Exact>
void copy_items(const std::byte* from, const std::size_t* offsets, std::size_t count,
                std::size_t bytes, std::byte* to, std::size_t step) noexcept {
  for (std::size_t i = 0; i < count; ++i) {
    const std::byte* const item = from + offsets[i];
    __builtin_memcpy(to + i * step, item, Word == 0 ? bytes : Word);
    if constexpr (!Exact) __builtin_memcpy(to + i * step + bytes - Word, item + bytes - Word, Word);
  }
}

inline auto item_copier(std::size_t bytes) noexcept {
  if (bytes == 1) return copy_items<1, true>;
  if (bytes == 2) return copy_items<2, true>;
  if (bytes == 4) return copy_items<4, true>;
  if (bytes == 8) return copy_items<8, true>;
  return bytes > 8 && bytes <= 16 ? copy_items<8, false> : copy_items<0, true>;
}

/// A line is the innermost axis, or the one before it if that is short, contiguous and unchanged.
/// Lines are cut into pieces, and tasks take one piece of many lines.
class line_copier {
 public:
  explicit line_copier(const map_job& job) noexcept : job_(job), axis_(job.rank - 1) {
    const mapped_axis& inner = job.axes[axis_];
    if (axis_ != 0 && inner.map.changes_nothing() && inner.from_stride == 1 &&
        inner.to_stride == 1 && inner.map.output <= 2048 / job.bytes) {
      item_ *= inner.map.output;
      --axis_;
    }
    piece_ = smaller(smaller(most_items, most_bytes / item_), job.axes[axis_].map.output);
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
  static constexpr std::size_t most_items = 2048;
  static constexpr std::size_t most_bytes = 16384;

  /// Goes through the lines, and knows where each lies and comes from.
  struct line_cursor {
    const map_job& job;
    std::size_t rank;
    std::size_t index[max_rank]{};
    std::size_t from[max_rank + 1]{};  ///< the offset by the axes before each, or `no_source`
    std::size_t to[max_rank + 1]{};

    void locate(std::size_t changed) noexcept {
      for (std::size_t i = changed; i < rank; ++i) {
        const std::size_t source = source_of(job.axes[i].map, index[i]);
        from[i + 1] = source == no_source || from[i] == no_source
                          ? no_source
                          : from[i] + source * job.axes[i].from_stride;
        to[i + 1] = to[i] + index[i] * job.axes[i].to_stride;
      }
    }

    void next() noexcept {
      std::size_t i = rank - 1;
      for (; ++index[i] == job.axes[i].map.output; --i) index[i] = 0;
      locate(i);
    }
  };

  void copy_piece(std::size_t start, std::size_t first_line, std::size_t lines) const noexcept {
    const mapped_axis& axis = job_.axes[axis_];
    const std::size_t count = smaller(piece_, axis.map.output - start);
    const std::size_t step = axis.to_stride * job_.bytes;
    const bool is_dense = step == item_;
    const auto copy = item_copier(item_);

    // The items from `low` to `high` are not padding.
    const position_span kept = axis.map.pads() ? unpadded(axis.map) : position_span{0, no_source};
    const std::size_t low = smaller(kept.first - smaller(kept.first, start), count);
    const std::size_t high = smaller(kept.end - smaller(kept.end, start), count);
    const bool is_straight = axis.map.pads() && is_dense && axis.from_stride == axis.to_stride;
    std::size_t offsets[most_items];
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t source = source_of(axis.map, start + i);
      offsets[i] = source == no_source ? 0 : source * axis.from_stride * job_.bytes;
      if (is_straight && i == low && high > low) i = high - 1;
    }
    std::byte filling[most_bytes];
    std::size_t filled = job_.bytes;
    __builtin_memcpy(filling, &job_.fill, sizeof job_.fill);

    line_cursor line{job_, axis_};
    for (std::size_t i = axis_; i-- > 0; first_line /= job_.axes[i].map.output) {
      line.index[i] = first_line % job_.axes[i].map.output;
    }
    line.locate(0);
    const std::byte* earlier = nullptr;
    std::size_t earlier_source = no_source;
    for (;; line.next()) {
      const std::size_t source = line.from[axis_];
      std::byte* const to =
          static_cast<std::byte*>(job_.to.data) + line.to[axis_] * job_.bytes + start * step;
      const auto fill_up = [&](std::size_t bytes) {
        for (; filled < bytes; filled *= 2) __builtin_memcpy(filling + filled, filling, filled);
      };
      if (source == no_source || axis.map.input == 0) {
        fill_up(count * item_);
        for (std::size_t i = 0; i < (is_dense ? 1 : count); ++i) {
          __builtin_memcpy(to + i * step, filling, (is_dense ? count : 1) * item_);
        }
      } else if (source == earlier_source && is_dense) {
        __builtin_memcpy(to, earlier, count * item_);
      } else {
        const std::byte* const from =
            static_cast<const std::byte*>(job_.from.data) + source * job_.bytes;
        const bool is_constant = axis.map.rule == map_rule::constant;
        if (is_constant) fill_up(item_);
        const std::byte* const edges = is_constant ? filling : from;
        if (low != 0) copy(edges, offsets, low, item_, to, step);
        if (high > low && is_straight) {
          __builtin_memcpy(to + low * step, from + offsets[low], (high - low) * item_);
        } else if (high > low) {
          copy(from, offsets + low, high - low, item_, to + low * step, step);
        }
        if (high != count) copy(edges, offsets + high, count - high, item_, to + high * step, step);
      }
      earlier = to;
      earlier_source = source;
      if (--lines == 0) return;
    }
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
