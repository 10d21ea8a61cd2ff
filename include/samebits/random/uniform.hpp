#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/unflushed.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/distribution.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct interval {
  T low;
  T width;
  T last;  // the greatest value inside
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/uniform.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// Uniform values in the half-open range [low, high), by default [0, 1).
///
/// Bits:  u is the top 24 or 53 bits of word i, as a fraction. The element is
///        u * (high - low) + low with each operation rounded, or the greatest value below `high`
///        if that reaches it.
/// Edges: the bounds and their difference must be finite, and `low` below `high`.
template <real T = float>
class uniform {
 public:
  using result_type = T;

  SAMEBITS_API uniform() = default;

  template <number Low, number High>
  SAMEBITS_API SAMEBITS_HOST_DEVICE uniform(Low low, High high) {
#if !defined(__CUDA_ARCH__)
    const fp_scope scope;
#endif
    set_bounds(detail::convert<T>(low), detail::convert<T>(high));
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T low() const noexcept {
    return range_.low;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T high() const noexcept {
    return high_;
  }

  template <engine Engine, integer Index>
  SAMEBITS_API SAMEBITS_HOST_DEVICE T operator()(const rng<Engine>& stream, Index index) const {
    const auto word = bits<detail::bits_t<T>>{}(stream, index);
    const T value = detail::word_sampler<uniform>::one(*this, word);
#if !defined(__CUDA_ARCH__)
    if (!detail::is_clear_of_subnormals(value)) [[unlikely]] {
      return detail::without_flushing<detail::word_sampler<uniform>::one>(*this, word);
    }
#endif
    return value;
  }

 private:
  friend struct detail::word_sampler<uniform>;

  SAMEBITS_API SAMEBITS_HOST_DEVICE void set_bounds(T low, T high) {
    const T width = detail::pinned::subtract(high, low);
    const char* fault = nullptr;
    if (!detail::is_finite(low)) {
      fault = "low is not finite";
    } else if (!detail::is_finite(high)) {
      fault = "high is not finite";
    } else if (detail::rank(low) >= detail::rank(high)) {
      fault = "the range is empty, since low is not below high";
    } else if (!detail::is_finite(width)) {
      fault = "high - low overflows";
    }
    if (fault != nullptr)
      detail::fail_anywhere("uniform", fault, ": low = ", low, ", high = ", high);
    range_ = {low, width, detail::next_down(high)};
    high_ = high;
  }

  detail::interval<T> range_{0, 1, __builtin_bit_cast(T, detail::float_format<T>::one - 1)};
  T high_ = 1;
};

template <number Low, number High>
uniform(Low, High) -> uniform<detail::deduced_real<Low, High>>;

namespace SAMEBITS_DETAIL {

template <real T>
struct word_sampler<uniform<T>> {
  using word = bits_t<T>;

  SAMEBITS_HOST_DEVICE static T one(const uniform<T>& dist, word w) noexcept {
    return scalar::stretch<T>(scalar::unit_from<T>(w), dist.range_);
  }

  static void many(const uniform<T>& dist, const std::byte* from, std::size_t count, T* out) {
    SAMEBITS_DISPATCH(fill_uniform(dist.range_, from, count, out));
  }
};

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
