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

// The same for the other functions, which only `wider_arguments` has.

inline std::vector<std::uint32_t> more_hardest(float /*type*/) {
  return {
      0xc3160000, 0xb52d1f9a, 0xbcf3a937, 0x3b429d37, 0xb8d3d026, 0xbaec2b40,  // exp2
      0x40207ab9, 0x3ea07ab9, 0x7f114a90, 0x7e914a90, 0x7e114a90, 0x7d914a90,  // log2
      0x62a6c1dd, 0x610567e4, 0x45bdedc8, 0x0efeee7a, 0x604df02c, 0x13ae78d3,  // log10
      0x5ffd33a4, 0xdffd33a4, 0x5d5873ae, 0xdd5873ae, 0x408174dd, 0xc08174dd,  // tan
      0x3f083a1a, 0xbf083a1a, 0x3de5fa1e, 0xbde5fa1e, 0x3d07959c, 0xbd07959c,  // asin
      0x39826222, 0x328885a3, 0xbc406ccd, 0x3c8a2f9b, 0xba9d5f75, 0x3b7d281b,  // acos
      0x3d8d6b23, 0xbd8d6b23, 0x3ad637fa, 0xbad637fa, 0x3b7c1bc9, 0xbb7c1bc9,  // atan
      0x3a1285ff, 0xba1285ff, 0x3b36aa1f, 0xbb36aa1f, 0x3f7df258, 0xbf7df258,  // sinh
      0x3a6f7750, 0xba6f7750, 0x3d609528, 0xbd609528, 0x3a87c3b6, 0xba87c3b6,  // cosh
      0x655890d3, 0xe55890d3, 0x4ce04ebe, 0xcce04ebe, 0x4bdd65a5, 0xcbdd65a5,  // asinh
      0x655890d3, 0x4bdd65a5, 0x4ce04ebe, 0x6628c860, 0x6eb1a8ec, 0x5e68984e,  // acosh
      0x3a71e7a1, 0xba71e7a1, 0x39b89ba2, 0xb9b89ba2, 0x3ad637eb, 0xbad637eb,  // atanh
      0xb76c9f62, 0xbb6c9b37, 0xb4c683cc, 0x344683cc, 0x37ca4803, 0x36ec9f62,  // erfc
      0x7f0353b5, 0x7d8353b5, 0x7c0353b5, 0x7a8353b5, 0x790353b5, 0x778353b5,  // cbrt
  };
}

inline std::vector<std::uint64_t> more_hardest(double /*type*/) {
  return {
      0xc08ff4bad9348fbf, 0xc08ff645ec5fca7a, 0xc08ff3d081bd222d,  // exp2
      0x3fe72454b5fc121f, 0x3fe721e2354bac03, 0x3fe724cf5316c9ec,  // log2
      0x3fe8ee3adc57920b, 0x3fe8d729e0a56767, 0x3fe6349905d9e7dd,  // log10
      0xcc5839669a30b2ac, 0xbfb83b5651c67320, 0xc01989fa15da46f5,  // tan
      0x3fe0006342cfb0af, 0x3fe03c794ea71df7, 0xbfdd9351a89bf8c6,  // asin
      0x3fe1d509de433902, 0x3fe20f1afb6267c0, 0x3fe28a4451311d7f,  // acos
      0xbfc7615fc042baf8, 0x3fc7d539667549a5, 0xbfc7a65d9b05a11c,  // atan
      0x3f966808a50d7be3, 0x3f96d2e26c1c30e0, 0x3f969b8a5d5314a0,  // sinh
      0xc02bae277fbb86bb, 0x403b035d925690bf, 0x40409f918414c2b4,  // cosh
      0xbfd6307158893294, 0x3fd648b07f181d2c, 0x3fd713c78cff68e2,  // asinh
      0x3ff0ee664ab9fe95, 0x3ff0efb3e433b1ef, 0x3ff10a7577521a2f,  // acosh
      0x3fc56e8b90954fbc, 0xbfc5a00a490cb500, 0xbfc5716c0e9ed270,  // atanh
      0x403a8e590cb19758, 0x403a8b812ea114ea, 0x403a8e2c21312347,  // erfc
      0xbfefffffa5671629, 0xbfeffffa428d6270, 0xbfeffffe632591a3,  // cbrt
  };
}

}  // namespace math_test
