// Scans on a host schedule. With several tasks, a first pass finds the subtree of each task's
// chunk but the last, and a second scans each chunk from the subtrees on its left. All memory is
// taken before the second pass, so that a lack of it leaves `out` as it was.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/scan/definition.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/narrow.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The subtrees left of `position`, the greatest first. An exclusive scan's `init` precedes them.
template <number T>
struct scan_carries {
  T subtrees[65];
  std::size_t depth = 0;
  std::size_t position = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/scan/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Scans the next `count` elements, and moves `carries` on. `out` may be `x`. Either their position
/// is a multiple of 256, as `count` is if more are to follow, or they lie in one subtree that
/// starts there.
template <pinned_operator Op, number T>
void scan_array(scan_carries<T>& carries, bool exclusive, const T* x, std::size_t count, T* out) {
  SAMEBITS_UNLESS_PREBUILT(scan_array, (Op, T), carries, exclusive, x, count, out) {
    if constexpr (sizeof(T) >= 4) {
      SAMEBITS_DISPATCH(scan_groups<Op>(carries, exclusive, x, count, out));
    } else {
      T total = identity<Op, T>();
      for (std::size_t k = 0; k < carries.depth; ++k) total = Op::apply(total, carries.subtrees[k]);
      for (std::size_t i = 0; i < count; ++i) {
        const T before = total;
        total = Op::apply(total, x[i]);
        out[i] = exclusive ? before : total;
      }
      carries.subtrees[0] = total;
      carries.depth = 1;
    }
  }
}
SAMEBITS_PREBUILD(scan_array, every<sums_and_extremes, reals>, every<types<multiplies>, reals>,
                  every<types<plus>, whole_numbers>);

/// Scans `count` terms from `first` on with a kernel, through a tile on the stack if need be.
template <class Terms, pinned_operator Op, class T, class Out>
[[gnu::noinline]] void scan_chunk(const Terms& terms, const Op& /*op*/, std::size_t first,
                                  std::size_t count, bool exclusive, scan_carries<T>& carries,
                                  const range_view<Out>& out) {
  carries.position = first;
  if constexpr (are_stored<Terms> && std::same_as<Out, T*>) {
    scan_array<Op>(carries, exclusive, terms.data + first, count, out.begin() + first);
  } else {
    alignas(cache_line) T tile[stack_tile];
    for (const std::size_t last = first + count; first < last; first += stack_tile) {
      const std::size_t n = smaller(stack_tile, last - first);
      copy_terms(terms, first, n, tile);
      if constexpr (std::same_as<Out, T*>) {
        scan_array<Op>(carries, exclusive, tile, n, out.begin() + first);
      } else {
        scan_array<Op>(carries, exclusive, tile, n, tile);
        if constexpr (std::is_pointer_v<Out> && real16<std::iter_value_t<Out>>) {
          narrow(tile, n, out.begin() + first);
        } else {
          for (std::size_t i = 0; i < n; ++i) {
            out[first + i] = host_cast<std::iter_value_t<Out>>(tile[i]);
          }
        }
      }
    }
  }
}

/// The memory of one task with a user's operator.
template <class T>
struct scan_room {
  static constexpr std::size_t tile_size = 64;

  struct slot {  // not std::vector<bool>
    T value;
  };

  std::vector<T> left;  // the carries, and then the subtrees left of the tile
  std::vector<slot> tile;
};

/// The same for a user's operator, which sees nothing but the nodes of the prefixes' trees. Within
/// a tile the operations of one level are independent, so the processor can overlap them.
template <class Terms, class Op, class T, class Out>
  requires(!pinned_operator<Op>)
[[gnu::noinline]] void scan_chunk(const Terms& terms, const Op& op, std::size_t first,
                                  std::size_t count, bool exclusive, scan_room<T> room,
                                  const range_view<Out>& out) {
  constexpr std::size_t tile_size = scan_room<T>::tile_size;
  auto& left = room.left;
  auto& tile = room.tile;
  const auto join_to = [&](T subtree, std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < to; ++i) {
      tile[i].value = combine<T>(op, subtree, std::move(tile[i].value));
    }
  };
  std::optional<T> before;
  for (std::size_t k = exclusive ? left.size() : 0; k-- != 0;) {
    before = before ? combine<T>(op, left[k], std::move(*before)) : T(left[k]);
  }
  for (const std::size_t last = first + count; first < last; first += tile_size) {
    const std::size_t n = smaller(tile_size, last - first);
    const bool is_last = first + n == last;
    const std::size_t used = exclusive && is_last ? n - 1 : n;
    tile.clear();
    for (std::size_t i = 0; i < used; ++i) tile.push_back({term_at(terms, first + i)});
    for (std::size_t half = 1; half < used; half *= 2) {
      for (std::size_t i = half; i < used; i += 2 * half) {
        join_to(tile[i - 1].value, i, smaller(i + half, used));
      }
    }
    std::optional<T> total;
    if (!is_last) total = tile.back().value;
    for (std::size_t k = left.size(); k-- != 0;) join_to(left[k], 0, used);
    for (std::size_t i = 0; i < n; ++i) {
      T& prefix = !exclusive ? tile[i].value : i == 0 && before ? *before : tile[i - 1].value;
      out[first + i] = host_cast<std::iter_value_t<Out>>(std::move(prefix));
    }
    if (!total) return;
    if (exclusive) before = std::move(tile.back().value);
    for (std::size_t pairs = first / tile_size; pairs % 2 == 1; pairs /= 2) {
      total = combine<T>(op, left.back(), std::move(*total));
      left.pop_back();
    }
    left.push_back(std::move(*total));
  }
}

/// A scan of one or more terms from the start of a subtree that holds them all. Making it reads the
/// terms and takes the memory, and `write_after` allocates nothing.
template <class Terms, class Op, class Out>
class prepared_scan {
  using value = typename Terms::value_type;

 public:
  prepared_scan(const executor& on, const Terms& terms, const Op& op, std::size_t most_carries,
                const range_view<Out>& out)
      : on_(on),
        terms_(terms),
        op_(op),
        out_(out),
        chunk_(on.output_chunk_size(out, fold_grain<Terms, Op>)),
        subtrees_(on, last_task()),
        rooms_(on, pinned_operator<Op> ? 0 : subtrees_.size() + 1) {
    find_subtrees();
    if constexpr (!pinned_operator<Op>) {
      for (scan_room<value>& room : std::span{rooms_.data(), rooms_.size()}) {
        room.left.reserve(most_carries + static_cast<std::size_t>(floor_log2(out.size())) + 1);
        room.tile.reserve(smaller(scan_room<value>::tile_size, chunk_));
      }
    }
  }

  /// Each prefix joins the `carries`, the last one first: an exclusive scan's init, followed by the
  /// subtrees on the left.
  void write_after(std::span<const value> carries, bool exclusive) {
    const std::size_t last = subtrees_.size();
    on_.for_chunks(last + 1, 1, [&](std::size_t task, std::size_t /*one*/) {
      const std::size_t k = backwards() ? last - task : task;
      const std::size_t count = k == last ? out_.size() - k * chunk_ : chunk_;
      const auto for_each_on_the_left = [&](const auto& use) {
        for (const value& carry : carries) use(carry);
        for (std::size_t end = 0; end != k;) {
          end += floor_power_of_two(k - end);
          use(*subtrees_[end - 1]);
        }
      };
      if constexpr (pinned_operator<Op>) {
        scan_carries<value> left;
        for_each_on_the_left([&](value subtree) { left.subtrees[left.depth++] = subtree; });
        scan_chunk(terms_, op_, k * chunk_, count, exclusive, left, out_);
      } else {
        for_each_on_the_left([&](const value& subtree) { rooms_[k].left.push_back(subtree); });
        scan_chunk(terms_, op_, k * chunk_, count, exclusive, std::move(rooms_[k]), out_);
      }
    });
  }

 private:
  // The first pass is spared the last chunk, so that one grows to a thread's whole share, and must
  // then start first. Where a task can throw, the tasks keep their order instead.
  static constexpr bool cannot_throw =
      are_stored<Terms> && pinned_operator<Op> && std::same_as<Out, value*>;
  [[nodiscard]] bool backwards() const noexcept { return cannot_throw && !on_.is_hostile(); }

  [[nodiscard]] std::size_t last_task() const {
    const std::size_t count = out_.size();
    const std::size_t last = divide_up(count, chunk_) - 1;
    if (!backwards() || last == 0) return last;
    return smaller(last, divide_up(count - count / on_.concurrency(), chunk_));
  }

  void find_subtrees() {
    if (subtrees_.size() == 0) return;
    on_.for_chunks(subtrees_.size() * chunk_, chunk_, [&](std::size_t first, std::size_t n) {
      subtrees_[first / chunk_].emplace(tree_of_terms(terms_, first, n, op_));
    });
    in_default_mode([&] {
      for (std::size_t k = 1; k <= subtrees_.size(); ++k) {
        for (std::size_t half = 1; k % (2 * half) == 0; half *= 2) {
          subtrees_[k - 1] = combine<value>(op_, *subtrees_[k - 1 - half], *subtrees_[k - 1]);
        }
      }
    });
  }

  const executor& on_;
  Terms terms_;
  const Op& op_;
  range_view<Out> out_;
  std::size_t chunk_;
  /// Entry k - 1 is the greatest subtree that ends where chunk k starts.
  scratch_objects<std::optional<value>> subtrees_;
  scratch_objects<scan_room<value>> rooms_;
};

template <class Terms, class Op, class Out, class T = typename Terms::value_type>
void write_scan(const executor& on, const Terms& terms, const Op& op, const std::optional<T>& init,
                const range_view<Out>& out) {
  const auto carries =
      init ? std::span<const T>{__builtin_addressof(*init), 1} : std::span<const T>{};
  prepared_scan{on, terms, op, carries.size(), out}.write_after(carries, init.has_value());
  // A copy, which keeps a NaN's payload.
  if (init) in_default_mode([&] { out[0] = host_cast<std::iter_value_t<Out>>(*init); });
}

/// Only an exclusive scan has an `init`.
template <bool Exclusive, class Terms, class Op, class Out>
void scan_terms(const executor& on, const Terms& terms, const Op& op,
                const std::optional<typename Terms::value_type>& init, const range_view<Out>& out) {
  using value = typename Terms::value_type;
  if (out.size() == 0) return;
  if constexpr (std::is_trivially_copy_constructible_v<value> &&
                std::is_trivially_destructible_v<value>) {
    write_scan(on, terms, op, init, out);
  } else {
    // Such values, like strings, allocate as they are combined. So the scan is made in a copy.
    in_default_mode([&] {
      const scratch_objects<value> copy{on, out.size(),
                                        [&](std::size_t i) { return term_at(terms, i); }};
      write_scan(on, stored_terms<value>{copy.data()}, op, init,
                 range_view{copy.data(), copy.size()});
      for (std::size_t i = 0; i < out.size(); ++i) {
        if constexpr (std::is_nothrow_swappable_with_v<std::iter_reference_t<Out>, value&>) {
          using std::swap;
          swap(out[i], copy[i]);
        } else {
          out[i] = std::move(copy[i]);
        }
      }
    });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
