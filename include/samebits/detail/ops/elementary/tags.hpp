// A type for each function of one argument, on which its kernels are overloaded.
#pragma once

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct exp_function {};
struct expm1_function {};
struct log_function {};
struct log1p_function {};
struct sin_function {};
struct cos_function {};
struct sinpi_function {};
struct cospi_function {};
struct tanh_function {};
struct sigmoid_function {};
struct erf_function {};
struct sqrt_function {};
struct rsqrt_function {};
struct asin_function {};
struct acos_function {};
struct atan_function {};

}  // namespace samebits::SAMEBITS_DETAIL
