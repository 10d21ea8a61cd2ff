// Dirichlet and beta draws: gamma draws over their sum. Part j of row i reads pair i * size + j.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/rng.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/dirichlet/definition.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// What the shares of a row are first multiplied by if their sum overflows.
template <real T>
inline constexpr T share_shrink = T{0x1p-64};

template <real T, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_ENTRY scalar::sampling::split_gamma<T> draw_split_gamma(
    T shape, const rng<Engine>& stream, std::uint64_t i) {
  for (std::uint64_t number = 0;; ++number) {
    const auto pair = read_input<words<bits_t<T>, 2>>(stream.retry(number), i);
    const auto draw = scalar::sampling::try_split_gamma<T>(shape, {{pair[0], pair[1]}});
    if (!any(draw.open)) return draw;
  }
}

/// The tree of `count` sums that `leaf(i)` gives in turn.
template <real T, class Leaf>
SAMEBITS_HOST_DEVICE T tree_of_shares(std::size_t count, const Leaf& leaf) {
  T subtrees[64];
  std::size_t height = 0;
  T sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sum = leaf(i);
    for (std::size_t rest = i; height != 0 && (rest % 2 != 0 || i + 1 == count); rest /= 2) {
      sum = pinned::add(subtrees[--height], sum);
    }
    subtrees[height++] = sum;
  }
  return sum;
}

/// The sum of a row's shares, which it shrinks if that overflows. None is negative, so zeros can
/// fill a subtree.
template <real T>
SAMEBITS_HOST_DEVICE T total_of_shares(T* shares, std::size_t size) {
  for (;;) {
    const T total = tree_of_shares<T>(divide_up(size, 4), [&](std::size_t i) {
      const auto at = [&](std::size_t k) { return 4 * i + k < size ? shares[4 * i + k] : T{0}; };
      return pinned::add(pinned::add(at(0), at(1)), pinned::add(at(2), at(3)));
    });
    if (is_finite(total)) return total;
    for (std::size_t j = 0; j < size; ++j) shares[j] = pinned::multiply(shares[j], share_shrink<T>);
  }
}

/// One row, from pair `first` on. With nowhere to keep the powers, it draws twice, unless the row
/// is short. `out` may be `shapes`.
template <real T, engine Engine>
SAMEBITS_HOST_DEVICE void draw_dirichlet_row(const rng<Engine>& stream, std::uint64_t first,
                                             const T* shapes, std::size_t size, T* out) {
  constexpr std::size_t most_kept = 8;
  scalar::sampling::split_gamma<T> kept[most_kept];
  T least = from_bits<T>(float_format<T>::infinity);
  for (std::size_t j = 0; j < size; ++j) {
    const auto draw = draw_split_gamma(shapes[j], stream, first + j);
    if (j < most_kept) kept[j] = draw;
    least = scalar::lesser(least, draw.power);
  }
  for (std::size_t j = 0; j < size; ++j) {
    const auto draw = j < most_kept ? kept[j] : draw_split_gamma(shapes[j], stream, first + j);
    out[j] = scalar::sampling::share_of<T>(draw.value, draw.power, least);
  }
  const T total = total_of_shares(out, size);
  for (std::size_t j = 0; j < size; ++j) out[j] = pinned::divide(out[j], total);
}

template <real T>
struct concentration_fault {
  std::size_t position;
  T value;

  void raise(const char* call) const {
    fail(call, "concentrations must be positive and finite, but the one for element ", position,
         " of out is ", value);
  }
};

/// Rows of `size` elements, the first of which reads pair `first`.
template <real T>
struct dirichlet_job {
  std::size_t rows;
  std::size_t size;
  std::uint64_t first;
  stored_input concentrations;
  stored_output out;
  walk<2> places;  ///< of the concentrations, and of out

  SAMEBITS_HOST_DEVICE static bool is_bad(T concentration) noexcept {
    return to_bits(concentration) - 1 >= float_format<T>::infinity - 1;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE T concentration(std::size_t i) const noexcept {
    return concentrations.real_at<T>(places.at(i).of[0]);
  }

  // It is its own rule for `device_check`.
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t i) const noexcept {
    return is_bad(concentration(i));
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE concentration_fault<T> fault_at(std::size_t i) const noexcept {
    return {i, concentration(i)};
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
