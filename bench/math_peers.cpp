#include "math_peers.hpp"

#include <cmath>
#include <cstddef>
#include <cstring>
#include <numbers>
#include <span>
#include <vector>

#if defined(__AVX2__)
#include <immintrin.h>
#if defined(SAMEBITS_HAVE_SLEEF)
#include <sleef.h>
#endif
#endif

#if defined(__AVX512F__)
using float_lanes = __m512;
using double_lanes = __m512d;
#define SAMEBITS_FLOAT_ABI "_ZGVeN16v_"
#define SAMEBITS_DOUBLE_ABI "_ZGVeN8v_"
#define SAMEBITS_SLEEF_PAIR(name, ulps) \
  Sleef_##name##f16_##ulps##avx512f, Sleef_##name##d8_##ulps##avx512f
#elif defined(__AVX2__)
using float_lanes = __m256;
using double_lanes = __m256d;
#define SAMEBITS_FLOAT_ABI "_ZGVdN8v_"
#define SAMEBITS_DOUBLE_ABI "_ZGVdN4v_"
#define SAMEBITS_SLEEF_PAIR(name, ulps) Sleef_##name##f8_##ulps##avx2, Sleef_##name##d4_##ulps##avx2
#endif

// The functions that every library has, and SLEEF to 1 ulp.
// clang-format off
#define SAMEBITS_EACH_USUAL(each)                                                      \
  each(exp) each(exp2) each(expm1) each(log) each(log2) each(log10) each(log1p)             \
  each(sin) each(cos) each(tan) each(asin) each(acos) each(atan) each(sinh) each(cosh)      \
  each(tanh) each(asinh) each(acosh) each(atanh) each(erf) each(cbrt)
// clang-format on

#if defined(__AVX2__) && __GLIBC_PREREQ(2, 35)
#define SAMEBITS_DECLARE_LIBMVEC(name)                                                     \
  extern "C" float_lanes libmvec_##name##f(float_lanes) asm(SAMEBITS_FLOAT_ABI #name "f"); \
  extern "C" double_lanes libmvec_##name(double_lanes) asm(SAMEBITS_DOUBLE_ABI #name);
SAMEBITS_EACH_USUAL(SAMEBITS_DECLARE_LIBMVEC)
SAMEBITS_DECLARE_LIBMVEC(erfc)
#endif

namespace bench::peers {
namespace {

template <class T, class F>
array_function<T> libm(std::string_view name, F /*f*/) {
  return {name, "glibc",
          [](std::span<const T> x, std::span<T> out) {
            for (std::size_t i = 0; i < x.size(); ++i) out[i] = F{}(x[i]);
          },
          [](std::span<const T> x, std::span<T> out) {
            for (std::size_t i = 0; i < x.size(); ++i) {
              out[i] = F{}(x[i]);
              asm volatile("");  // no compiler vectorises a loop with this in it
            }
          }};
}

#if defined(__AVX2__)
template <auto OfFloats, auto OfDoubles, class T>
void by_vectors(std::span<const T> x, std::span<T> out) {
  const auto apply = [x, out](auto lanes, auto function) {
    for (std::size_t i = 0; i < x.size(); i += sizeof(lanes) / sizeof(T)) {
      std::memcpy(&lanes, &x[i], sizeof(lanes));
      lanes = function(lanes);
      std::memcpy(&out[i], &lanes, sizeof(lanes));
    }
  };
  if constexpr (sizeof(T) == 4) {
    apply(float_lanes{}, OfFloats);
  } else {
    apply(double_lanes{}, OfDoubles);
  }
}
#endif

}  // namespace

#define SAMEBITS_LIBM(name) all.push_back(libm<T>(#name, [](T x) { return std::name(x); }));
#define SAMEBITS_LIBMVEC(name) \
  all.push_back({#name, "libmvec", by_vectors<libmvec_##name##f, libmvec_##name, T>});
#define SAMEBITS_SLEEF(name, ulps) \
  all.push_back({#name, "SLEEF", by_vectors<SAMEBITS_SLEEF_PAIR(name, ulps), T>});
#define SAMEBITS_SLEEF_U10(name) SAMEBITS_SLEEF(name, u10)

template <class T>
std::vector<array_function<T>> elementary_functions() {
  std::vector<array_function<T>> all{
      libm<T>("sinpi", [](T x) { return std::sin(std::numbers::pi_v<T> * x); }),
      libm<T>("cospi", [](T x) { return std::cos(std::numbers::pi_v<T> * x); }),
      libm<T>("sigmoid", [](T x) { return 1 / (1 + std::exp(-x)); }),
      libm<T>("rsqrt", [](T x) { return 1 / std::sqrt(x); })};
  SAMEBITS_LIBM(sqrt)
  SAMEBITS_LIBM(erfc)
  SAMEBITS_EACH_USUAL(SAMEBITS_LIBM)
#if defined(SAMEBITS_DECLARE_LIBMVEC)
  SAMEBITS_EACH_USUAL(SAMEBITS_LIBMVEC)
  SAMEBITS_LIBMVEC(erfc)
#endif
#if defined(__AVX2__) && defined(SAMEBITS_HAVE_SLEEF)
  SAMEBITS_EACH_USUAL(SAMEBITS_SLEEF_U10)
  SAMEBITS_SLEEF(sinpi, u05)
  SAMEBITS_SLEEF(cospi, u05)
  SAMEBITS_SLEEF(erfc, u15)
#endif
  return all;
}

template std::vector<array_function<float>> elementary_functions();
template std::vector<array_function<double>> elementary_functions();

}  // namespace bench::peers
