#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/generate/variates.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/unflushed.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct normal_method {
  using result_type = T;
  using input = words<bits_t<T>, 1>;
  static constexpr bool rejects = false;
  static constexpr bool has_stages = true;

  T mean = 0;
  T stddev = 1;

  [[nodiscard]] bool has_subnormal() const noexcept { return any_subnormal(mean, stddev); }
};

template <real T, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T finish(const normal_method<T>& method,
                                              words<bits_t<T>, 1> input, const rng<Engine>& stream,
                                              std::uint64_t i) {
  namespace lane = scalar::sampling;
  const lane::fractions<T> parts = refined_fractions<T>(input[0], stream, i);
  const T z = lane::normal_quantile<T>(lane::signed_by<T>(input[0], parts.t), lane::gap_of(parts));
  return pinned::fused_multiply_add(z, method.stddev, method.mean);
}

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/normal.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// Normal values, by default with mean 0 and standard deviation 1. The tails reach 9.1 deviations.
///
/// Bits:  fma(z, stddev, mean), where z is a frozen approximation of the quantile at word i.
/// Edges: both parameters must be finite, and `stddev` must not be negative.
template <real T = float>
class normal : public detail::drawn_by<normal<T>, detail::normal_method<T>> {
 public:
  SAMEBITS_API normal() = default;

  template <number Mean, number Stddev>
  SAMEBITS_API SAMEBITS_HOST_DEVICE normal(Mean mean, Stddev stddev) {
    detail::set_up([&] {
      this->method_ = {detail::finite_parameter<T>("normal", "mean", mean),
                       detail::non_negative_parameter<T>("normal", "stddev", stddev)};
    });
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T mean() const noexcept {
    return this->method_.mean;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T stddev() const noexcept {
    return this->method_.stddev;
  }
};

template <number Mean, number Stddev>
normal(Mean, Stddev) -> normal<detail::deduced_real<Mean, Stddev>>;

}  // namespace samebits
