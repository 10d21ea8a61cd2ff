#pragma once

#include <samebits/math/functions.hpp>

namespace test {

/// For the reference's normals: the library's own functions, which test/math holds to MPFR.
struct library_math {
  static auto log(auto x) { return samebits::log(x); }
  static auto sin(auto x) { return samebits::sin(x); }
  static auto cos(auto x) { return samebits::cos(x); }
};

}  // namespace test
