// The hardest pairs that bivariate_long.cpp met, as bit patterns. The golden cases read them, so
// new ones belong in another list.
#pragma once

#include <cstdint>
#include <vector>

namespace bivariate_test {

/// Those whose true results are nearest to a tie between two floats.
inline std::vector<std::uint64_t> hardest(float /*type*/) {
  return {
      0x3885351c, 0x3153eaa1, 0x16674ce4, 0x300fdf37, 0x21e22f69, 0xb0c7b5b9,  // pow
      0x0f2617dd, 0xb074a125, 0x08399cf5, 0x30a07c45, 0x20e82df0, 0x3110f9ab,  // pow
      0x5fd4a9d3, 0x3188ee80, 0x6652757a, 0x31641b3d, 0x2e752bab, 0xb82d68fa,  // pow
      0x08154c5d, 0xb7554861, 0x76eeaff4, 0x3bacd7ac, 0x1ec320f1, 0xbc129035,  // pow
      0x4df0bf91, 0xc0a44532, 0x72a49ebb, 0xbfb995fb, 0x6c698ab2, 0x3fb65012,  // pow
      0x256dfee6, 0xc01d386a, 0x7f7fffff, 0x3f000000, 0x3e62ef55, 0xc110977c,  // pow
      0x4090e231, 0xbe1a4e79, 0xbffb332f, 0x406b7ffb, 0x3f7ea2dd, 0xc4ca9faa,  // hypot
      0x40c00003, 0x4b800003, 0x40bffffd, 0x4b7ffffa, 0x4007c934, 0x4a89b82e,  // atan2
      0x521f74fa, 0x4b3f43e9, 0x3edc3a46, 0xcb4e7b03, 0x52412623, 0x4b4b6286,  // atan2
      0x48042f44, 0x4b7169ef, 0x4a642654, 0xcb005925, 0x4290001b, 0x4b800024,  // atan2
      0x428fffe5, 0x4b7fffb8, 0x4f49a00b, 0xcbab25d8, 0x4afcfc0e, 0x4b7927d3,  // atan2
      0x4947d78b, 0xc0c44d9a, 0x3f4714db, 0x43363156, 0x3f800007, 0xcbf00525,  // atan2
  };
}

/// Those with the greatest errors.
inline std::vector<std::uint64_t> hardest(double /*type*/) {
  return {
      0x3ff068ac87e4bdb2, 0xc0db707966b42ff8, 0x3fe5cbb1f4225949, 0x409cd9d363c65b4a,  // pow
      0x000e5e9d1ad6adcf, 0x800000653b7b6b40, 0x000e05cffb96b4ba, 0x0000dad9ec36155d,  // hypot
      0x0808244a441372a0, 0x08309498bd9ec7d0, 0x3fc75f00bd664ceb, 0x3fefefd7b5f77b70,  // atan2
  };
}

}  // namespace bivariate_test
