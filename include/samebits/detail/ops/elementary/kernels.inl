// Each elementary function is two overloads on its tag, both over lanes of doubles:
//
//   evaluate<Last>(f, x)   the double function. Its operations and their order are the definition,
//                          and must never change.
//   estimate(f, x)         the function of a float, within `estimate_error`, or the float that it
//                          rounds to. It may change, if test/math/exhaustive.cpp still passes.

namespace math {

using namespace coefficients;

// clang-format off
#include <samebits/detail/ops/elementary/lanes.inl>
#include <samebits/detail/ops/elementary/exponential.inl>
#include <samebits/detail/ops/elementary/logarithm.inl>
#include <samebits/detail/ops/elementary/bases.inl>
#include <samebits/detail/ops/elementary/hyperbolic.inl>
#include <samebits/detail/ops/elementary/circular.inl>
#include <samebits/detail/ops/elementary/tangent.inl>
#include <samebits/detail/ops/elementary/arctangent.inl>
#include <samebits/detail/ops/elementary/erf.inl>
#include <samebits/detail/ops/elementary/erfc.inl>
#include <samebits/detail/ops/elementary/rsqrt.inl>
#include <samebits/detail/ops/elementary/cbrt.inl>
// clang-format on

}  // namespace math
