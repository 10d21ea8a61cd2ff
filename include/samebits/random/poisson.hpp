#pragma once

#include <cstdint>
#include <numbers>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/generate/coefficients.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/generate/variates.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/math/functions.hpp>
#include <samebits/random/engine.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <integer T>
struct poisson_inversion {
  using result_type = T;
  using input = words<std::uint64_t, 1>;
  static constexpr bool rejects = true;

  double mean;
  double total;  // e^mean
};

template <integer T>
struct poisson_rejection {
  using result_type = T;
  using input = words<std::uint64_t, 2>;
  static constexpr bool rejects = true;

  double mean;
  double whole;  // floor(mean)
  double shift;
  double a;
  double b;
  double height;  // 2 pi times the square of the hat's area
};

template <integer T>
using poisson_methods = either_method<poisson_inversion<T>, poisson_rejection<T>>;

/// The greatest value that is drawn.
template <integer T>
inline constexpr auto poisson_limit =
    static_cast<double>(smaller(to_uint64(highest<T>), std::uint64_t{1} << 50));

/// The constants are Hörmann's, but for 1% more area: his hat dips 0.4% under the distribution.
template <integer T>
SAMEBITS_HOST_DEVICE poisson_methods<T> poisson_methods_for(double given) {
  using exactly = strict<double>;
  const exactly mean = given;
  if (mean < 32.0) return {true, {given, samebits::exp(given)}, {}};
  const exactly root = samebits::sqrt(mean);
  if (mean + 12.0 * root > poisson_limit<T>) {
    fail_anywhere("poisson", "mean is too large", ": it is ", given,
                  ", and mean + 12 sqrt(mean) must be at most ", convert<T>(poisson_limit<T>));
  }
  const auto whole = convert<double>(convert<std::int64_t>(given));
  const exactly b = 0.931 + 2.53 * root;
  const exactly area = 1.01 * (1.1239 + 1.1328 / (b - 3.4));
  constexpr double two_pi = 2 * std::numbers::pi;
  return {false,
          {},
          {given, whole, convert<double>(mean - whole - 0.07), convert<double>(0.02483 * b - 0.059),
           convert<double>(b), convert<double>(area * area * two_pi)}};
}

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/poisson.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// Poisson counts.
///
/// Bits:  in double arithmetic, inversion of 64-bit word i for a mean below 32, and otherwise
///        transformed rejection on words 2i and 2i + 1.
/// Edges: `mean` must not be negative, and mean + 12 sqrt(mean) must fit `T` and be at most 2^50.
template <integer T = int>
class poisson : public detail::drawn_by<poisson<T>, detail::poisson_methods<T>> {
 public:
  template <number Mean>
  SAMEBITS_API SAMEBITS_HOST_DEVICE explicit poisson(Mean mean) {
    detail::set_up([&] {
      mean_ = detail::non_negative_parameter<double>("poisson", "mean", mean);
      this->method_ = detail::poisson_methods_for<T>(mean_);
    });
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr double mean() const noexcept {
    return mean_;
  }

 private:
  double mean_ = 0;
};

}  // namespace samebits
