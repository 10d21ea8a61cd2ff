// Written by docs/coefficients/power.sollya. Polynomials list the lowest power first.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/elementary/coefficients.hpp>

namespace samebits::SAMEBITS_DETAIL::coefficients {

// The double functions. These never change.

/// ln(1 + j/16), as a multiple of 2^-42 and the rest.
SAMEBITS_TABLE(double, pow_log_coarse, 16, 0, 0x1.f0a30c0118p-5, 0x1.e27076e2bp-4,
               0x1.5ff3070a7ap-3, 0x1.c8ff7c79aap-3, 0x1.1675cababap-2, 0x1.4618bc21c6p-2,
               0x1.739d7f6bbdp-2, 0x1.9f323ecbfap-2, 0x1.c8ff7c79aap-2, 0x1.f128f5fafp-2,
               0x1.0be72e42528p-1, 0x1.1e85f5e704p-1, 0x1.307d7334f1p-1, 0x1.41d8fe8467p-1,
               0x1.52a2d265bc8p-1);
SAMEBITS_TABLE(double, pow_log_rest, 16, 0, -0x1.d599e83368e91p-45, -0x1.a342c2af0003cp-45,
               -0x1.8586f183bebf2p-44, -0x1.7794f689f8434p-45, 0x1.8380e731f55c4p-44,
               -0x1.3d82f484c84ccp-46, 0x1.a7389314feb5p-52, -0x1.ed03525ca2643p-44,
               -0x1.7794f689f8434p-44, 0x1.bb2cd720ec44cp-44, 0x1.415b4c4bdd99fp-44,
               0x1.a07bd8b34be7cp-46, 0x1.7c3f6b2143eadp-46, 0x1.5732325e617a3p-44,
               -0x1.2a88c41ba8752p-44);

/// (2 atanh(u/2) - u) / u^3 in powers of u^2, for |u| <= 1/32, within 2^-57.
SAMEBITS_TABLE(double, pow_log_tail, 4, 0x1.5555555555555p-4, 0x1.999999999c82bp-7,
               0x1.2492483bc018cp-9, 0x1.c74b00f41bab6p-12);

/// ln(2) / 16, as 38 bits and the rest.
inline constexpr double pow_step_coarse = 0x1.62e42fefap-5;
inline constexpr double pow_step_rest = 0x1.cf79abc9e3b3ap-44;

// The estimates of the float function. These decide only the time taken.

/// log2((1 + s) / (1 - s)) / s in powers of s^2, for |s| <= 0.1716, within 2^-43.
SAMEBITS_TABLE(double, pow_lanes_log, 6, 0x1.71547652b825p1, 0x1.ec709dc53e4b2p-1,
               0x1.2776c291288fap-1, 0x1.a61a306597a6fp-2, 0x1.4795157a18d6ep-2,
               0x1.21b47907e9d98p-2);

/// 2^t for |t| <= 1/2, within 2^-40.
SAMEBITS_TABLE(double, pow_lanes_exp, 9, 0x1.000000000007ap0, 0x1.62e42fef84cd8p-1,
               0x1.ebfbdff8056c2p-3, 0x1.c6b08dd70027p-5, 0x1.3b2ab73e170bdp-7,
               0x1.5d8745a42480ep-10, 0x1.43086fbfa410fp-13, 0x1.00dc4c0c34dp-16,
               0x1.640dfc710331dp-20);

/// c is 1 / (1 + j/16) to nearest, and -log2 c.
SAMEBITS_TABLE(double, pow_inverse, 16, 0x1p0, 0x1.e1e1e1e1e1e1ep-1, 0x1.c71c71c71c71cp-1,
               0x1.af286bca1af28p-1, 0x1.999999999999ap-1, 0x1.8618618618618p-1,
               0x1.745d1745d1746p-1, 0x1.642c8590b2164p-1, 0x1.5555555555555p-1,
               0x1.47ae147ae147bp-1, 0x1.3b13b13b13b14p-1, 0x1.2f684bda12f68p-1,
               0x1.2492492492492p-1, 0x1.1a7b9611a7b96p-1, 0x1.1111111111111p-1,
               0x1.0842108421084p-1);
SAMEBITS_TABLE(double, pow_log2, 16, 0, 0x1.663f6fac91318p-4, 0x1.5c01a39fbd68bp-3,
               0x1.fbc16b902680dp-3, 0x1.49a784bcd1b8ap-2, 0x1.91bba891f170ap-2,
               0x1.d6753e032ea0ep-2, 0x1.0c10500d63aa7p-1, 0x1.2b803473f7ad2p-1,
               0x1.49a784bcd1b8bp-1, 0x1.66a008e4788cbp-1, 0x1.82809d5be7074p-1,
               0x1.9d5d9fd5010b4p-1, 0x1.b74948f5532dap-1, 0x1.d053f6d260897p-1,
               0x1.e88c6b3626a73p-1);

/// log2(1 + r) / r for |r| <= 1/32, within 2^-43.
SAMEBITS_TABLE(double, pow_single_log, 7, 0x1.71547652b82f4p0, -0x1.71547652e0a4cp-1,
               0x1.ec709dc4a1356p-2, -0x1.71546c35f10ecp-2, 0x1.2776b45c1302dp-2,
               -0x1.ed125c51addcdp-3, 0x1.a6d047b283e61p-3);

/// 2^t for |t| <= 1/32, within 2^-38.
SAMEBITS_TABLE(double, pow_single_exp, 5, 0x1.0000000000028p0, 0x1.62e42fec39c78p-1,
               0x1.ebfbdff412777p-3, 0x1.c6b3f746e0a1ap-5, 0x1.3b2cec4d21845p-7);

}  // namespace samebits::SAMEBITS_DETAIL::coefficients
