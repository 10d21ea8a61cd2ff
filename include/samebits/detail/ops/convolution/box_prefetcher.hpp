// Asks for the memory that the next copy will read, a little with each register tile, so that
// it arrives while the multiply-adds run.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct move_axis {
  std::size_t count;
  std::size_t stride;  ///< in the tensor
  std::size_t pitch;   ///< in a panel
};

/// Evenly spaced stretches of memory.
class box_prefetcher {
 public:
  /// For the box of `axes` and `channels` from `first` on, as far as it has that form, in `calls`
  /// calls of `advance`.
  [[gnu::noinline]] void aim(const void* first, std::size_t bytes, const move_axis (&axes)[4],
                             const move_axis& channels, std::size_t calls) noexcept {
    move_axis sorted[5];
    std::size_t rank = 0;
    for (const move_axis& axis : {axes[3], axes[2], axes[1], channels, axes[0]}) {
      if (axis.count <= 1) continue;
      std::size_t i = rank++;
      for (; i != 0 && sorted[i - 1].stride > axis.stride; --i) sorted[i] = sorted[i - 1];
      sorted[i] = axis;
    }
    std::size_t length = bytes;
    std::size_t i = 0;
    for (; i < rank && sorted[i].stride * bytes < length + cache_line; ++i) {
      length += (sorted[i].count - 1) * sorted[i].stride * bytes;
    }
    stride_ = i < rank ? sorted[i].stride * bytes : 0;
    stretches_ = 1;
    for (; i < rank && sorted[i].stride * bytes == stretches_ * stride_; ++i) {
      stretches_ *= sorted[i].count;
    }
    const std::size_t skew = (reinterpret_cast<std::uintptr_t>(first) | stride_) % cache_line;
    start_ = first;
    lines_ = divide_up(length, cache_line) + (skew == 0 ? 0 : 1);
    line_ = 0;
    pace_ = smaller<std::size_t>(divide_up(stretches_ * lines_, calls), 32);
  }

  [[gnu::noinline]] void advance() noexcept {
    if (stretches_ == 0) return;
    std::size_t line = line_;
    for (std::size_t left = pace_; left != 0; --left) {
      __builtin_prefetch(past(start_, line * cache_line), 0, 2);
      if (++line != lines_) continue;
      line = 0;
      start_ = past(start_, stride_);
      if (--stretches_ == 0) break;
    }
    line_ = line;
  }

 private:
  const void* start_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t stretches_ = 0;  // that are left
  std::size_t lines_ = 0;      // of each
  std::size_t line_ = 0;
  std::size_t pace_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
