#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The probability is (head + rest / 2^63) / 2^16.
template <class T>
struct bernoulli_method {
  using result_type = T;
  using input = words<std::uint16_t, 1>;
  static constexpr bool rejects = false;

  std::uint16_t head;
  std::uint64_t rest;
};

/// Every operation is exact.
template <class T>
SAMEBITS_HOST_DEVICE bernoulli_method<T> bernoulli_method_for(double p) noexcept {
  const double scaled = pinned::multiply(p, 0x1p16);
  const auto head = convert<std::uint16_t>(scaled);
  const double rest = pinned::subtract(scaled, convert<double>(head));
  return {head, convert<std::uint64_t>(pinned::multiply(rest, 0x1p63))};
}

template <class T, engine Engine>
SAMEBITS_HOST_DEVICE T finish(const bernoulli_method<T>& method, words<std::uint16_t, 1> /*tie*/,
                              const rng<Engine>& stream, std::uint64_t i) {
  return static_cast<T>(bits<std::uint64_t>{}(stream.retry(1), i) >> 1 < method.rest);
}

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/bernoulli.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// 1 with probability `p`, exact to 2^-79, and otherwise 0.
///
/// Bits:        whether 16-bit word i, continued on a tie by 63 bits of retry 1, is below `p`.
/// Same across: every `T`.
/// Edges:       `p` must be from 0 to 1.
template <class T = bool>
  requires number<T> || std::same_as<T, bool>
class bernoulli : public detail::drawn_by<bernoulli<T>, detail::bernoulli_method<T>> {
 public:
  template <number P>
  SAMEBITS_API SAMEBITS_HOST_DEVICE explicit bernoulli(P p) {
    detail::set_up([&] {
      p_ = detail::probability_parameter("bernoulli", "p", p);
      this->method_ = detail::bernoulli_method_for<T>(p_);
    });
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr double p() const noexcept { return p_; }

 private:
  double p_ = 0;
};

}  // namespace samebits
