// Finds the bin of a number, on the host and the device. A number in no bin gets the bin count.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/algorithm/bins.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Orders numbers as an integer. Both NaNs lie outside the infinities.
template <class T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::int64_t rank_as_double(T x) noexcept {
  return rank(convert<double>(x));
}

/// The last of the bins whose lower edge is at most `key`, which the first one's is.
template <class Bins, class Key>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::size_t search_bins(const Bins& bins, Key key) noexcept {
  std::size_t first = 0;
  for (std::size_t left = bins.count; left > 1; left -= left / 2) {
    const std::size_t middle = first + left / 2;
    first = bins.template edge<Key>(middle) <= key ? middle : first;
  }
  return first;
}

struct even_bin_finder {
  std::size_t count;
  double low;
  double high;
  double step = 0;
  double scale = 0;

  even_bin_finder(const even_bins& bins, std::size_t bin_count)
      : count(bin_count), low(bins.low), high(bins.high) {
    const fp_scope scope;
    step = pinned::divide(pinned::subtract(high, low), convert<double>(count));
    scale = pinned::divide(1.0, step);
  }

  template <class Key = std::int64_t>
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE Key edge(std::size_t j) const noexcept {
    const auto steps = pinned::round_to<double>(static_cast<std::int64_t>(j));
    return rank(pinned::add(low, pinned::multiply(steps, step)));
  }

  template <class T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::uint64_t operator()(T number) const noexcept {
    const auto x = convert<double>(number);
    const std::int64_t key = rank(x);
    if (key < rank(low) || key > rank(high)) return count;
    const double position = pinned::multiply(pinned::subtract(x, low), scale);
    if (magnitude_bits(position) < to_bits(0x1p62)) {  // a guess, which the edges must confirm
      const auto j =
          smaller<std::size_t>(to_uint64(static_cast<std::int64_t>(position)), count - 1);
      if (edge(j) <= key && (j + 1 == count || key < edge(j + 1))) return j;
    }
    return search_bins(*this, key);
  }
};

template <class Edge>
struct edge_fault {
  std::size_t position;
  Edge edge;
  Edge previous;

  [[noreturn]] void raise(const char* call) const {
    if (is_nan(convert<double>(edge))) fail(call, "edges[", position, "] is NaN");
    fail(call, "edges[", position, "] is ", edge, ", which is below edges[", position - 1, "], ",
         previous);
  }
};

/// Between integers of one type the comparison is theirs, and otherwise that of doubles.
template <number Edge>
struct edge_bin_finder {
  std::size_t count;
  const Edge* edges;

  template <class Key>
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE Key edge(std::size_t j) const noexcept {
    if constexpr (std::same_as<Key, ranked>) {
      return {rank_as_double(edges[j])};
    } else {
      return edges[j];
    }
  }

  template <class T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::uint64_t operator()(T number) const noexcept {
    const auto key = key_of(number);
    using key_type = decltype(key_of(number));
    const bool inside = edge<key_type>(0) <= key && key <= edge<key_type>(count);
    return inside ? search_bins(*this, key) : count;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t j) const noexcept {
    return is_nan(convert<double>(edges[j])) ||
           (j != 0 && !(key_of(edges[j - 1]) <= key_of(edges[j])));
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE edge_fault<Edge> fault_at(std::size_t j) const noexcept {
    return {j, edges[j], edges[j == 0 ? 0 : j - 1]};
  }

 private:
  struct ranked {
    std::int64_t rank;

    SAMEBITS_HOST_DEVICE bool operator<=(ranked other) const noexcept { return rank <= other.rank; }
  };

  template <class T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static auto key_of(T number) noexcept {
    if constexpr (integer<T> && std::same_as<T, Edge>) {
      return number;
    } else {
      return ranked{rank_as_double(number)};
    }
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
