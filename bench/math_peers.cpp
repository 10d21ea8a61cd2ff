#include "math_peers.hpp"

#include <cmath>
#include <cstddef>
#include <cstring>
#include <numbers>
#include <span>
#include <vector>

#if defined(__AVX512F__)
#include <immintrin.h>
#if defined(SAMEBITS_HAVE_SLEEF)
#include <sleef.h>
#endif
#if defined(__GLIBC__)
extern "C" __m512 libmvec_expf(__m512) asm("_ZGVeN16v_expf");
extern "C" __m512d libmvec_exp(__m512d) asm("_ZGVeN8v_exp");
#endif
#endif

namespace bench::peers {
namespace {

template <class T, class F>
array_function<T> libm(std::string_view name, F /*f*/) {
  return {name, "libm", [](std::span<const T> x, std::span<T> out) {
            for (std::size_t i = 0; i < x.size(); ++i) out[i] = F{}(x[i]);
          }};
}

#if defined(__AVX512F__)
template <auto OfFloats, auto OfDoubles, class T>
void by_vectors(std::span<const T> x, std::span<T> out) {
  for (std::size_t i = 0; i < x.size(); i += 64 / sizeof(T)) {
    if constexpr (sizeof(T) == 4) {
      _mm512_storeu_ps(&out[i], OfFloats(_mm512_loadu_ps(&x[i])));
    } else {
      _mm512_storeu_pd(&out[i], OfDoubles(_mm512_loadu_pd(&x[i])));
    }
  }
}
#endif

}  // namespace

#define SAMEBITS_LIBM(name) libm<T>(#name, [](T x) { return std::name(x); })
#define SAMEBITS_SLEEF(name, ulps) \
  {#name, "sleef",                 \
   by_vectors<Sleef_##name##f16_##ulps##avx512f, Sleef_##name##d8_##ulps##avx512f, T>}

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
#if defined(__AVX512F__) && defined(__GLIBC__)
      {"exp", "libmvec", by_vectors<libmvec_expf, libmvec_exp, T>},
#endif
#if defined(__AVX512F__) && defined(SAMEBITS_HAVE_SLEEF)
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
