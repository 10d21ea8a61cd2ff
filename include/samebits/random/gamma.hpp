#pragma once

#include <numbers>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/coefficients.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/generate/variates.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct gamma_method {
  using result_type = T;
  using input = words<bits_t<T>, 2>;
  static constexpr bool rejects = true;

  T d;
  T c;
  T decay;  // log2(e) / shape for a shape below 1, and otherwise 0
  T scale;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/gamma.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// Gamma values, with mean shape * scale.
///
/// Bits:  Marsaglia and Tsang's rejection method on words 2i and 2i + 1.
/// Edges: both parameters must be positive and finite. A tiny shape gives values that round to 0.
template <real T = float>
class gamma : public detail::drawn_by<gamma<T>, detail::gamma_method<T>> {
 public:
  template <number Shape, number Scale = int>
  SAMEBITS_API SAMEBITS_HOST_DEVICE explicit gamma(Shape shape, Scale scale = 1) {
    detail::set_up([&] {
      namespace pinned = detail::pinned;
      shape_ = detail::positive_parameter<T>("gamma", "shape", shape);
      const bool small = detail::rank(shape_) < detail::rank(T{1});
      constexpr auto third = static_cast<T>(1.0 / 3);
      constexpr auto log2_e = static_cast<T>(std::numbers::log2e);
      const T d = pinned::add(shape_, small ? 2 * third : -third);
      this->method_ = {d, pinned::divide(T{1}, pinned::multiply(T{3}, pinned::square_root(d))),
                       small ? pinned::divide(log2_e, shape_) : T{0},
                       detail::positive_parameter<T>("gamma", "scale", scale)};
    });
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T shape() const noexcept {
    return shape_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T scale() const noexcept {
    return this->method_.scale;
  }

 private:
  T shape_ = 1;
};

template <number Shape, number Scale = int>
gamma(Shape, Scale = 1) -> gamma<detail::deduced_real<Shape, Scale>>;

}  // namespace samebits
