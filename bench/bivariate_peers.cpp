#include "bivariate_peers.hpp"

#include <cmath>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#if defined(__AVX2__)
#include <immintrin.h>
#if defined(SAMEBITS_HAVE_SLEEF)
#include <sleef.h>
#endif
#endif

#if defined(__AVX512F__)
#define SAMEBITS_LIBMVEC_OF_TWO(name)                                               \
  extern "C" __m512 libmvec_##name##f(__m512, __m512) asm("_ZGVeN16vv_" #name "f"); \
  extern "C" __m512d libmvec_##name(__m512d, __m512d) asm("_ZGVeN8vv_" #name)
#define SAMEBITS_SLEEF_OF_TWO(name, ulps) \
  Sleef_##name##f16_##ulps##avx512f, Sleef_##name##d8_##ulps##avx512f
#elif defined(__AVX2__)
#define SAMEBITS_LIBMVEC_OF_TWO(name)                                              \
  extern "C" __m256 libmvec_##name##f(__m256, __m256) asm("_ZGVdN8vv_" #name "f"); \
  extern "C" __m256d libmvec_##name(__m256d, __m256d) asm("_ZGVdN4vv_" #name)
#define SAMEBITS_SLEEF_OF_TWO(name, ulps) \
  Sleef_##name##f8_##ulps##avx2, Sleef_##name##d4_##ulps##avx2
#endif

#if defined(__AVX2__) && __GLIBC_PREREQ(2, 35)
SAMEBITS_LIBMVEC_OF_TWO(pow);
SAMEBITS_LIBMVEC_OF_TWO(hypot);
SAMEBITS_LIBMVEC_OF_TWO(atan2);
#endif

namespace bench::peers {
namespace {

/// `Lanes` is one number, or a vector of them.
template <class T, class Lanes, class Result>
void each_pair(Result (*function)(Lanes, Lanes), std::span<const T> a, std::span<const T> b,
               std::span<T> out) {
  for (std::size_t i = 0; i < a.size(); i += sizeof(Lanes) / sizeof(T)) {
    Lanes first;
    Lanes second;
    std::memcpy(&first, &a[i], sizeof first);
    std::memcpy(&second, &b[i], sizeof second);
    first = function(first, second);
    std::memcpy(&out[i], &first, sizeof first);
  }
}

template <class T, auto OfFloats, auto OfDoubles>
void on_pairs(std::span<const T> a, std::span<const T> b, std::span<T> out) {
  if constexpr (sizeof(T) == 4) {
    each_pair(OfFloats, a, b, out);
  } else {
    each_pair(OfDoubles, a, b, out);
  }
}

using double_of_two = double (*)(double, double);

}  // namespace

template <class T>
std::vector<pair_function<T>> pair_functions() {
  return {
      {"pow", "glibc", on_pairs<T, powf, static_cast<double_of_two>(pow)>},
      {"hypot", "glibc", on_pairs<T, hypotf, static_cast<double_of_two>(hypot)>},
      {"atan2", "glibc", on_pairs<T, atan2f, static_cast<double_of_two>(atan2)>},
#if defined(__AVX2__) && __GLIBC_PREREQ(2, 35)
      {"pow", "libmvec", on_pairs<T, libmvec_powf, libmvec_pow>},
      {"hypot", "libmvec", on_pairs<T, libmvec_hypotf, libmvec_hypot>},
      {"atan2", "libmvec", on_pairs<T, libmvec_atan2f, libmvec_atan2>},
#endif
#if defined(__AVX2__) && defined(SAMEBITS_HAVE_SLEEF)
      {"pow", "SLEEF", on_pairs<T, SAMEBITS_SLEEF_OF_TWO(pow, u10)>},
      {"hypot", "SLEEF", on_pairs<T, SAMEBITS_SLEEF_OF_TWO(hypot, u05)>},
      {"atan2", "SLEEF", on_pairs<T, SAMEBITS_SLEEF_OF_TWO(atan2, u10)>},
#endif
  };
}

template std::vector<pair_function<float>> pair_functions();
template std::vector<pair_function<double>> pair_functions();

}  // namespace bench::peers
