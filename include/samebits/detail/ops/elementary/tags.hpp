// A type for each function of one argument, on which its kernels are overloaded.
#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The base of a function that decays. Its doubles are near the subnormals from `First` to `Last`,
/// which have one sign, and beyond that they are 0 in any mode.
template <int First, int Last>
struct decaying {
  static constexpr auto first_tiny = __builtin_bit_cast(std::uint64_t, double{First});
  static constexpr auto last_tiny = __builtin_bit_cast(std::uint64_t, double{Last});
};

struct exp_function : decaying<-700, -750> {};
struct exp2_function : decaying<-1000, -1080> {};
struct expm1_function {};
struct log_function {};
struct log2_function {};
struct log10_function {};
struct log1p_function {};
struct sin_function {};
struct cos_function {};
struct tan_function {};
struct sinpi_function {};
struct cospi_function {};
struct asin_function {};
struct acos_function {};
struct atan_function {};
struct sinh_function {};
struct cosh_function {};
struct tanh_function {};
struct asinh_function {};
struct acosh_function {};
struct atanh_function {};
struct sigmoid_function {};
struct erf_function {};
struct erfc_function : decaying<26, 28> {};
struct sqrt_function {};
struct rsqrt_function {};
struct cbrt_function {};

}  // namespace samebits::SAMEBITS_DETAIL
