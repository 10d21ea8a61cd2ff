#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/generate/variates.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct exponential_method {
  using result_type = T;
  using input = words<bits_t<T>, 1>;
  static constexpr bool rejects = false;

  T mean = 1;
};

template <real T, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T finish(const exponential_method<T>& method,
                                              words<bits_t<T>, 1> input, const rng<Engine>& stream,
                                              std::uint64_t i) {
  return pinned::multiply(
      scalar::sampling::standard_exponential(refined_fractions<T>(input[0], stream, i)),
      method.mean);
}

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/exponential.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// Exponential values with mean 1 / rate, by default 1. The tail reaches 44 means.
///
/// Bits:  e * (1 / rate), where e > 0 is a frozen approximation of -log of word i as a fraction.
/// Edges: `rate` and its reciprocal must be positive and finite.
template <real T = float>
class exponential : public detail::drawn_by<exponential<T>, detail::exponential_method<T>> {
 public:
  SAMEBITS_API exponential() = default;

  template <number Rate>
  SAMEBITS_API SAMEBITS_HOST_DEVICE explicit exponential(Rate rate) {
    detail::set_up([&] {
      rate_ = detail::positive_parameter<T>("exponential", "rate", rate);
      this->method_ = {detail::finite_parameter<T>("exponential", "1 / rate",
                                                   detail::pinned::divide(T{1}, rate_))};
    });
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T rate() const noexcept {
    return rate_;
  }

 private:
  T rate_ = 1;
};

template <real T>
exponential(T) -> exponential<T>;

}  // namespace samebits
