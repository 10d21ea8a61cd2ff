// Each elementary function is two overloads on its tag, both over lanes of doubles:
//
//   evaluate<Last>(f, x)   the double function. Its operations and their order are the definition,
//                          which docs/math.md spells out, and must never change.
//   estimate(f, x)         the function of a float, within `estimate_error`. It may change, if
//                          test/math/exhaustive.cpp still passes.

using i64s = vec<std::int64_t>;

namespace math {

using namespace coefficients;

// clang-format off
#include <samebits/math/lanes.inl>
#include <samebits/math/exponential.inl>
#include <samebits/math/logarithm.inl>
#include <samebits/math/circular.inl>
#include <samebits/math/erf.inl>
#include <samebits/math/rsqrt.inl>
#include <samebits/math/apply.inl>
// clang-format on

}  // namespace math
