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

#if defined(__AVX2__) && __GLIBC_PREREQ(2, 35)
#define SAMEBITS_DECLARE_LIBMVEC(name)                                                     \
  extern "C" float_lanes libmvec_##name##f(float_lanes) asm(SAMEBITS_FLOAT_ABI #name "f"); \
  extern "C" double_lanes libmvec_##name(double_lanes) asm(SAMEBITS_DOUBLE_ABI #name)
SAMEBITS_DECLARE_LIBMVEC(exp);
SAMEBITS_DECLARE_LIBMVEC(expm1);
SAMEBITS_DECLARE_LIBMVEC(log);
SAMEBITS_DECLARE_LIBMVEC(log1p);
SAMEBITS_DECLARE_LIBMVEC(sin);
SAMEBITS_DECLARE_LIBMVEC(cos);
SAMEBITS_DECLARE_LIBMVEC(tanh);
SAMEBITS_DECLARE_LIBMVEC(erf);
#endif

namespace bench::peers {
namespace {

template <class T, class F>
array_function<T> libm(std::string_view name, F /*f*/) {
  return {name, "glibc", [](std::span<const T> x, std::span<T> out) {
            for (std::size_t i = 0; i < x.size(); ++i) out[i] = F{}(x[i]);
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

#define SAMEBITS_LIBM(name) libm<T>(#name, [](T x) { return std::name(x); })
#define SAMEBITS_LIBMVEC(name) {#name, "libmvec", by_vectors<libmvec_##name##f, libmvec_##name, T>}
#define SAMEBITS_SLEEF(name, ulps) {#name, "SLEEF", by_vectors<SAMEBITS_SLEEF_PAIR(name, ulps), T>}

template <class T>
std::vector<array_function<T>> elementary_functions() {
  return {
      SAMEBITS_LIBM(exp),
      SAMEBITS_LIBM(expm1),
      SAMEBITS_LIBM(log),
      SAMEBITS_LIBM(log1p),
      SAMEBITS_LIBM(sin),
      SAMEBITS_LIBM(cos),
      SAMEBITS_LIBM(tanh),
      SAMEBITS_LIBM(erf),
      SAMEBITS_LIBM(sqrt),
      libm<T>("sinpi", [](T x) { return std::sin(std::numbers::pi_v<T> * x); }),
      libm<T>("cospi", [](T x) { return std::cos(std::numbers::pi_v<T> * x); }),
      libm<T>("sigmoid", [](T x) { return 1 / (1 + std::exp(-x)); }),
      libm<T>("rsqrt", [](T x) { return 1 / std::sqrt(x); }),
#if defined(SAMEBITS_DECLARE_LIBMVEC)
      SAMEBITS_LIBMVEC(exp),
      SAMEBITS_LIBMVEC(expm1),
      SAMEBITS_LIBMVEC(log),
      SAMEBITS_LIBMVEC(log1p),
      SAMEBITS_LIBMVEC(sin),
      SAMEBITS_LIBMVEC(cos),
      SAMEBITS_LIBMVEC(tanh),
      SAMEBITS_LIBMVEC(erf),
#endif
#if defined(__AVX2__) && defined(SAMEBITS_HAVE_SLEEF)
      SAMEBITS_SLEEF(exp, u10),
      SAMEBITS_SLEEF(expm1, u10),
      SAMEBITS_SLEEF(log, u10),
      SAMEBITS_SLEEF(log1p, u10),
      SAMEBITS_SLEEF(sin, u10),
      SAMEBITS_SLEEF(cos, u10),
      SAMEBITS_SLEEF(sinpi, u05),
      SAMEBITS_SLEEF(cospi, u05),
      SAMEBITS_SLEEF(tanh, u10),
      SAMEBITS_SLEEF(erf, u10),
#endif
  };
}

template std::vector<array_function<float>> elementary_functions();
template std::vector<array_function<double>> elementary_functions();

}  // namespace bench::peers
