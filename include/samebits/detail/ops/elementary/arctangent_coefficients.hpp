// Written by docs/coefficients/arctangent.sollya. Polynomials list the lowest power first.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/elementary/coefficients.hpp>

namespace samebits::SAMEBITS_DETAIL::coefficients {

// The double functions. These never change.

/// With A = atan c, entries k, k + 4, k + 8 and k + 12 are A, pi/2 - A, pi - A and pi/2 + A,
/// where c is 1, 1/2, 1/4 and 0 for k from 0 to 3.
SAMEBITS_TABLE(double, atan_high, 16, 0x1.921fb54442d18p-1, 0x1.dac670561bb4fp-2,
               0x1.f5b75f92c80ddp-3, 0, 0x1.921fb54442d18p-1, 0x1.1b6e192ebbe44p0,
               0x1.5368c951e9cfdp0, 0x1.921fb54442d18p0, 0x1.2d97c7f3321d2p1, 0x1.56c6e7397f5aep1,
               0x1.72c43f4b1650ap1, 0x1.921fb54442d18p1, 0x1.2d97c7f3321d2p1, 0x1.0468a8ace4df6p1,
               0x1.d0d6a1369bd34p0, 0x1.921fb54442d18p0);
SAMEBITS_TABLE(double, atan_low, 16, 0x1.1a62633145c07p-55, 0x1.a2b7f222f65e2p-56,
               0x1.8ab6e3cf7afbdp-57, 0, 0x1.1a62633145c07p-55, 0x1.b1b466a88828ep-54,
               -0x1.96f47948a99f1p-54, 0x1.1a62633145c07p-54, 0x1.a79394c9e8a0ap-54,
               0x1.660b64ece6f4bp-53, 0x1.c1b6f4f44e10bp-53, 0x1.1a62633145c07p-53,
               0x1.a79394c9e8a0ap-54, 0x1.0620bf7406affp-55, -0x1.a23602a65700cp-57,
               0x1.1a62633145c07p-54);

/// (atan r - r) / r^3 in powers of r^2, for |r| <= 0.2001, within 2^-55.
SAMEBITS_TABLE(double, atan_tail, 8, -0x1.5555555555555p-2, 0x1.9999999999584p-3,
               -0x1.249249240bc83p-3, 0x1.c71c70f405ec3p-4, -0x1.745cc5d1314bcp-4,
               0x1.3b0293be182d2p-4, -0x1.0f102bc804bcp-4, 0x1.a274eb16f4271p-5);

/// (asin s - s) / s^3 in powers of s^2, for |s| <= 1/2, within 2^-56.
SAMEBITS_TABLE(double, asin_tail, 14, 0x1.5555555555555p-3, 0x1.3333333333393p-4,
               0x1.6db6db6daaf37p-5, 0x1.f1c71c7b20ae5p-6, 0x1.6e8ba0ff014ep-6,
               0x1.1c4f00d037bbap-6, 0x1.c99023b9db189p-7, 0x1.7b08ca36f4393p-7,
               0x1.3b176a93d7828p-7, 0x1.3277a13702b1ep-7, 0x1.7f01df2a787f2p-9,
               0x1.4531dcc083f85p-6, -0x1.41f6438cecad4p-6, 0x1.e94ba2d749a2ep-6);

// The estimates of the float functions. These decide only the time taken.

/// t / sin t in powers of cos t, for t from 0 to pi/2, within 2^-39.
SAMEBITS_TABLE(double, asin_estimate, 15, 0x1.921fb54440d63p0, -0x1.fffffff8a844ep-1,
               0x1.921fb301dc7cfp-1, -0x1.55550ee320bep-1, 0x1.2d9343ce31832p-1,
               -0x1.10e413a417f88p-1, 0x1.f457a95a59fbep-2, -0x1.c98004a2326ccp-2,
               0x1.947eacaac5f91p-2, -0x1.4845e95b67b55p-2, 0x1.c8b727c0626a2p-3,
               -0x1.f7ade11bd553cp-4, 0x1.918da26022019p-5, -0x1.94568fb7fd1e6p-7,
               0x1.7dfedfa480c23p-10);

/// atan(t) / t in powers of t^2, for |t| <= 1, within 2^-39.
SAMEBITS_TABLE(double, atan_estimate, 14, 0x1.fffffffffd0e9p-1, -0x1.5555554bd1d65p-2,
               0x1.9999947eab69cp-3, -0x1.2491be8e0daebp-3, 0x1.c70d035969c3ep-4,
               -0x1.73d81281f36bcp-4, 0x1.3821f3dd89aa2p-4, -0x1.057d7e9295ecap-4,
               0x1.a041de4ebcc89p-5, -0x1.24e8e795f36ddp-5, 0x1.4e07665ac7591p-6,
               -0x1.16d92506fcaa3p-7, 0x1.27a7319bef887p-9, -0x1.267c915e10f85p-12);

}  // namespace samebits::SAMEBITS_DETAIL::coefficients
