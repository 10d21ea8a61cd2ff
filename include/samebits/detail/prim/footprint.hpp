// The bytes that a strided array occupies, and whether two such arrays share any. The answer is
// exact, so that the columns or the interleaved elements of one buffer count as apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct byte_axis {
  std::size_t steps = 0;  ///< one less than the number of elements
  std::size_t stride = 0;

  [[nodiscard]] constexpr std::size_t reach() const noexcept { return steps * stride; }
};

template <std::size_t Axes>
struct basic_footprint {
  std::uintptr_t first = 0;
  std::size_t element_bytes = 0;  ///< 0 for an empty array
  std::array<byte_axis, Axes> axes{};

  /// The distance from the first element to the last.
  [[nodiscard]] constexpr std::size_t reach() const noexcept {
    // At -O2, GCC would keep a loop of three turns, and the axes in memory for it.
    std::size_t sum = axes[0].reach() + axes[1].reach() + axes[2].reach();
    for (std::size_t i = 3; i != Axes; ++i) sum += axes[i].reach();
    return sum;
  }
};

/// Enough for a batch of matrices. Small calls would pay for the axes of a tensor.
using footprint = basic_footprint<3>;

/// Sums of multiples of some strides, each multiple within its axis.
template <std::size_t Axes>
class stride_sums {
 public:
  /// Keeps the strides distinct and in descending order.
  void add(byte_axis axis) noexcept {
    if (axis.reach() == 0) return;
    std::size_t at = 0;
    while (at < count_ && axes_[at].stride > axis.stride) ++at;
    if (at < count_ && axes_[at].stride == axis.stride) {
      axes_[at].steps += axis.steps;
      return;
    }
    for (std::size_t i = count_++; i > at; --i) axes_[i] = axes_[i - 1];
    axes_[at] = axis;
  }

  /// Whether a sum over the axes from `first` on lies in [low, high].
  [[nodiscard]] bool any_within(std::size_t low, std::size_t high,
                                std::size_t first = 0) const noexcept {
    if (low == 0) return true;
    if (first == count_) return false;
    const byte_axis axis = axes_[first];
    std::size_t rest = 0;
    std::size_t divisor = axis.stride;
    for (std::size_t i = first + 1; i < count_; ++i) {
      rest += axes_[i].reach();
      divisor = common_divisor(divisor, axes_[i].stride);
    }
    if (high / divisor * divisor < low) return false;
    const std::size_t last = smaller(axis.steps, high / axis.stride);
    for (std::size_t i = divide_up(low - smaller(low, rest), axis.stride); i <= last; ++i) {
      const std::size_t taken = i * axis.stride;
      if (any_within(low - smaller(low, taken), high - taken, first + 1)) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t common_divisor(std::size_t a, std::size_t b) noexcept {
    while (b != 0) {
      const std::size_t remainder = a % b;
      a = b;
      b = remainder;
    }
    return a;
  }

  std::array<byte_axis, Axes> axes_{};
  std::size_t count_ = 0;
};

/// For two arrays whose spans meet. Counting b's elements from its last makes every stride
/// positive.
template <std::size_t A, std::size_t B>
[[gnu::noinline]] bool interleaved_overlap(const basic_footprint<A>& a,
                                           const basic_footprint<B>& b) noexcept {
  stride_sums<A + B> sums;
  for (const byte_axis axis : a.axes) sums.add(axis);
  for (const byte_axis axis : b.axes) sums.add(axis);
  const std::size_t high = b.first + b.reach() + b.element_bytes - 1 - a.first;
  return sums.any_within(high - smaller(high, a.element_bytes + b.element_bytes - 2), high);
}

template <std::size_t A, std::size_t B>
bool overlap(const basic_footprint<A>& a, const basic_footprint<B>& b) noexcept {
  return a.element_bytes != 0 && b.element_bytes != 0 &&
         a.first < b.first + b.reach() + b.element_bytes &&
         b.first < a.first + a.reach() + a.element_bytes && interleaved_overlap(a, b);
}

/// Whether each index leads to the same bytes in both.
template <std::size_t Axes>
bool same_elements(const basic_footprint<Axes>& a, const basic_footprint<Axes>& b) noexcept {
  bool same = a.first == b.first && a.element_bytes == b.element_bytes;
  for (std::size_t i = 0; same && i < Axes; ++i) {
    same = a.axes[i].steps == b.axes[i].steps && a.axes[i].reach() == b.axes[i].reach();
  }
  return same;
}

/// Whether, on some axis, the first slice meets a later one.
template <std::size_t Axes>
[[gnu::noinline]] bool slices_overlap(basic_footprint<Axes> slice) noexcept {
  for (std::size_t i = slice.axes.size(); i-- > 0;) {
    const byte_axis axis = slice.axes[i];
    if (axis.steps == 0) continue;
    auto later = slice;
    later.first += axis.stride;
    later.axes[i].steps -= 1;
    slice.axes[i] = {};
    if (overlap(slice, later)) return true;
  }
  return false;
}

/// Whether two elements are the same bytes. They are not if each axis steps over all of those
/// before.
inline bool overlaps_itself(const footprint& whole) noexcept {
  const auto clears = [](const byte_axis& axis, std::size_t reach) {
    return axis.steps == 0 || axis.stride > reach;
  };
  const auto& [x, y, z] = whole.axes;
  const bool nested =
      (clears(x, 0) && clears(y, x.reach())) || (clears(y, 0) && clears(x, y.reach()));
  return !(nested && clears(z, x.reach() + y.reach())) && slices_overlap(whole);
}

}  // namespace samebits::SAMEBITS_DETAIL
