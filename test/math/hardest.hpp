// The hardest arguments that exhaustive.cpp met, as bit patterns. The golden cases read them, so
// new ones belong in another list.
#pragma once

#include <cstdint>
#include <vector>

namespace math_test {

/// Those whose true results are nearest to a tie between two floats.
inline std::vector<std::uint32_t> hardest(float /*type*/) {
  return {
      0xc16912cd, 0xbbf0edf1, 0xc2b2e798, 0x377eff81, 0xbae0e25c, 0xb3000000,  // exp
      0x3dc252dd, 0x3a254e7a, 0x34ca62c1, 0xb675cbfc, 0x33b504f3, 0xbb7b3b6c,  // expm1
      0x65d890d3, 0x4c5d65a5, 0x4d604ebe, 0x41178feb, 0x1f116ab8, 0x66a8c860,  // log
      0x35400003, 0xb53ffffd, 0x65d890d3, 0x3efd81ad, 0x3710001b, 0xb70fffe5,  // log1p
      0x73243f06, 0xf3243f06, 0x46199998, 0xc6199998, 0x55cafb2a, 0xd5cafb2a,  // sin
      0x6115cb11, 0xe115cb11, 0x59443c0a, 0xd9443c0a, 0x5f18b878, 0xdf18b878,  // cos
      0x3f605015, 0x3dfd7f58, 0xbdfd7f58, 0xbf605015, 0x34e54db5, 0xb4e54db5,  // sinpi
      0x3f1fafeb, 0x3ec0a02a, 0xbec0a02a, 0xbf1fafeb, 0x398721a7, 0xb98721a7,  // cospi
      0x3ac37de2, 0xbac37de2, 0x3eee0566, 0xbeee0566, 0x3cd41b91, 0xbcd41b91,  // tanh
      0xb3800000, 0x34000000, 0xb4400000, 0x34c00000, 0xb4a00000, 0xb4e00000,  // sigmoid
      0x3940ead6, 0xb940ead6, 0x39c0057d, 0xb9c0057d, 0x358e9d2d, 0xb58e9d2d,  // erf
      0x7f3a18e3, 0x7e3a18e3, 0x7d3a18e3, 0x7c3a18e3, 0x7b3a18e3, 0x7a3a18e3,  // rsqrt
  };
}

/// Those with the greatest errors.
inline std::vector<std::uint64_t> hardest(double /*type*/) {
  return {
      0xc08625c8a0ab7db2, 0xc0862885334dea73, 0xc08625c95b7fb4cb,  // exp
      0x3f963872d051c280, 0x3f9692b5f9012020, 0xbf963ba84020558a,  // expm1
      0x3fee814fa67e97e0, 0x3fee88570ce06b25, 0x3fee875f3efc8c93,  // log
      0xbfa76b236e30b6f0, 0xbfa792da35b0e910, 0xbfa6f2b7cbd8df40,  // log1p
      0x432df1bb46afd866, 0xc210189faf31ffff, 0xc0867c3ca92e6b3f,  // sin
      0x4415897f01d85f41, 0xec243fc85f7adb0d, 0x61c03e927f0d9921,  // cos
      0x8002aa3e1ff0e182, 0x8002d15690e26750, 0x0002d22ac9483807,  // sinpi
      0x3ff887d6af8276b4, 0xc08704405f64dc08, 0x4015df77c962edc8,  // cospi
      0x3f864754e1316b9c, 0xbf8636b8c9c627bb, 0xbf8640d6f4319359,  // tanh
      0xc086263610840515, 0xc0862547a0004ddf, 0xc08626493da8bd26,  // sigmoid
      0x80073a8c5011e629, 0x8007f271a401897a, 0x000df713c7ac8037,  // erf
      0x3feffffffffffff6, 0x3fefffffffffffee, 0x3fefffffffffffe6,  // rsqrt
  };
}

inline std::vector<std::uint32_t> more_hardest(float /*type*/) { return {}; }

inline std::vector<std::uint64_t> more_hardest(double /*type*/) { return {}; }

}  // namespace math_test
