// The least keys of a panel's lines on the host.
#pragma once

#include <cstddef>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/panels.hpp>
#include <samebits/detail/ops/extremes/kernel.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/axes/extremes.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <number T>
class panel_ranks {
  using key = bits_t<T>;

 public:
  using state = ranked_place;
  static constexpr std::size_t shortest_along = 24;

  panel_ranks(const extreme_goal& goal, const axis_plan& plan, std::size_t width, std::size_t first,
              std::size_t /*last*/) noexcept
      : order_{static_cast<key>(goal.flip)},
        width_(width),
        first_(first),
        locates_(goal.locates),
        across_(plan.across) {
    const std::size_t bytes = divide_up(width * sizeof(key), cache_line) * cache_line;
    __builtin_memset(keys_, 0xff, opaque_bits(bytes));
    __builtin_memset(places_, 0, opaque_bits(bytes));
  }

  void add(const tile_view<T>& tile, std::size_t first, std::size_t count) {
    if (across_) {
      SAMEBITS_DISPATCH(rank_columns(tile.data, tile.pitch, width_, count, order_.flip,
                                     first - first_, keys_, locates_ ? places_ : nullptr));
    }
    for (std::size_t j = 0; j < width_; ++j) {
      const T* const line = tile.data + j * tile.pitch;
      std::size_t best = count;  // only the part that holds the least key is searched
      for (std::size_t i = 0; i < count; i += axis_tile<T>) {
        const key least = least_key(line + i, smaller(axis_tile<T>, count - i), order_);
        if (least < keys_[j]) best = i;
        keys_[j] = smaller(keys_[j], least);
      }
      if (!locates_ || best == count) continue;
      best += find_key(line + best, count - best, order_, keys_[j]);
      places_[j] = static_cast<key>(first - first_ + best);
    }
  }

  [[nodiscard]] const state* results() noexcept {
    for (std::size_t j = 0; j < width_; ++j) results_[j] = {keys_[j], first_ + places_[j]};
    return results_;
  }

  static state joined(const state& left, const state& right) noexcept {
    return left.or_better(right);
  }

  static void write(const extreme_goal& goal, const axis_layout& job, const line_panel& panel,
                    const state* bests) {
    if (goal.locates) {
      axis_integer places[panel_width<T>];
      for (std::size_t j = 0; j < panel.width; ++j) places[j] = bests[j].place;
      write_results(job, panel, static_cast<const axis_integer*>(places));
    } else {
      const ranking<T> order{static_cast<key>(goal.flip)};
      T values[panel_width<T>];
      for (std::size_t j = 0; j < panel.width; ++j) {
        values[j] = order.value_of(static_cast<key>(bests[j].key));
      }
      write_results(job, panel, static_cast<const T*>(values));
    }
  }

 private:
  alignas(cache_line) key keys_[panel_width<T>];
  alignas(cache_line) key places_[panel_width<T>];
  state results_[panel_width<T>];
  ranking<T> order_;
  std::size_t width_;
  std::size_t first_;
  bool locates_;
  bool across_;
};

}  // namespace samebits::SAMEBITS_DETAIL
