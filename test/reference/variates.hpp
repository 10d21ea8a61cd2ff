// The frozen approximations of docs/specification.md. It needs a compiler that rounds as written.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace reference {

template <class T>
using word_for = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
std::vector<T> terms_for(const std::vector<double>& of_float,
                         const std::vector<double>& of_double) {
  std::vector<T> terms;
  for (const double c : sizeof(T) == 4 ? of_float : of_double) terms.push_back(static_cast<T>(c));
  return terms;
}

template <class T>
const std::vector<T>& log_terms() {
  // clang-format off
  static const std::vector<T> terms = terms_for<T>(
      {-0x1.fffffep-2, 0x1.555554p-2, -0x1.00020cp-2, 0x1.99a012p-3, -0x1.548382p-3,
       0x1.22ea5ap-3, -0x1.0cda32p-3, 0x1.048f72p-3, -0x1.3a4ff6p-4},
      {-0x1p-1, 0x1.5555555555548p-2, -0x1.ffffffffff607p-3, 0x1.999999999c6b5p-3,
       -0x1.5555555602023p-3, 0x1.249249238817p-3, -0x1.ffffff6f60a91p-4, 0x1.c71c71c4bb249p-4,
       -0x1.9999b7df8ac3dp-4, 0x1.745d381f8b9fap-4, -0x1.5551d43abcc59p-4, 0x1.3b0cd8396ef66p-4,
       -0x1.24cc9f1cc2daap-4, 0x1.11b5ca2e8d528p-4, -0x1.fc1d1c7f36ff1p-5, 0x1.d1d857a2cf5e1p-5,
       -0x1.d0750c3a9ae34p-5, 0x1.07f6a730be813p-4, -0x1.e6e9eaf6d12bap-5, 0x1.ae3ddab18c15ep-6});
  // clang-format on
  return terms;
}

template <class T>
const std::vector<T>& exp2_terms() {
  // clang-format off
  static const std::vector<T> terms = terms_for<T>(
      {0x1p+0, 0x1.62e43p-1, 0x1.ebfbep-3, 0x1.c6aeccp-5, 0x1.3b2a1cp-7, 0x1.5f48cp-10,
       0x1.444p-13},
      {0x1p+0, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5aep-3, 0x1.c6b08d704a0c6p-5,
       0x1.3b2ab6fb9f1a5p-7, 0x1.5d87fe78a3f9cp-10, 0x1.430913112c61bp-13, 0x1.ffcbfc6da6ed1p-17,
       0x1.62bfc2c86d7p-20, 0x1.b524ebd13a55fp-24, 0x1.e6228acd1c6e5p-28, 0x1.e9ec1fcb69a7fp-32});
  // clang-format on
  return terms;
}

template <class T>
const std::vector<T>& central_terms() {
  // clang-format off
  static const std::vector<T> terms = terms_for<T>(
      {0x1.f29aecp+0, 0x1.69b3e8p-2, -0x1.6cd792p-9, -0x1.39a512p-9, 0x1.4056e2p-12,
       0x1.635a72p-17, -0x1.cf0c1cp-18, 0x1.06b14ap-21, 0x1.6f5566p-24, -0x1.61021p-26,
       0x1.d8e564p-30, -0x1.e5d8ccp-35},
      {0x1.f29aec2be3e76p+0, 0x1.69b3eab04ee4ep-2, -0x1.6cd293ae80e75p-9, -0x1.39a9bdc7b5141p-9,
       0x1.4037659168a85p-12, 0x1.67c4b068c0803p-17, -0x1.ce9e28d6e8f1dp-18,
       0x1.e14721832a4c9p-22, 0x1.a37bc94788f58p-24, -0x1.39528a3af819bp-26,
       -0x1.8e926d9cad7cbp-32, 0x1.c906d410902f9p-32, -0x1.082ca660e5cf8p-35,
       -0x1.aedd107ebaa38p-38, 0x1.50d0e51ef44f5p-40, 0x1.a26ea54f27fe9p-46,
       -0x1.f8d49da4744bep-46, 0x1.2d816caf4ee61p-49, 0x1.e20fb00adf043p-52,
       -0x1.a10d86ac898d1p-54, 0x1.56d52a2c3e21ap-60, 0x1.112c00290ea29p-59,
       -0x1.8004828d8f3c2p-62, 0x1.07a9cd1e83988p-65, -0x1.844004945638fp-70,
       0x1.ed24408c22717p-76});
  // clang-format on
  return terms;
}

template <class T>
const std::vector<T>& tail_terms() {
  // clang-format off
  static const std::vector<T> terms = terms_for<T>(
      {0x1.5b899ep+0, -0x1.1f022p-2, 0x1.d2f1cep-4, 0x1.9a6a74p-1, -0x1.93db6cp-1, 0x1.fdc154p+2,
       0x1.822dcep+5, 0x1.d9542ep+6, -0x1.a62a8ep+9, -0x1.e778fap+11},
      {0x1.5b899d5044f83p+0, -0x1.1f02365636073p-2, 0x1.d30f663d83868p-4, 0x1.9ac9d5a0bc24p-1,
       -0x1.9cd8d84760745p-1, 0x1.e401b77adce6cp+2, 0x1.a08630094b1ffp+5, 0x1.a43c057294201p+7,
       -0x1.2350d7e0988f4p+10, -0x1.ba4b981f4ac5cp+13, 0x1.b6ebfc0112127p+12,
       0x1.31603f73a8405p+19, 0x1.8b790d9f828fep+17, -0x1.8f2f5472a43dep+24,
       0x1.6d3efb3da22e3p+23, 0x1.f65ae97252003p+29, -0x1.2e19452767146p+31,
       -0x1.105d6cf80d84dp+35, 0x1.7583c8a36124fp+37, 0x1.9b03114e583c6p+39,
       -0x1.2cda2d786d11fp+43, -0x1.02d4a7694efc5p+42, 0x1.499b7177d08c1p+48,
       -0x1.2b0bec6e95c55p+49, -0x1.c27ded35da864p+52, 0x1.743a55834e0bp+54,
       0x1.228e723433474p+56, -0x1.3dae09b4807bep+58});
  // clang-format on
  return terms;
}

template <class T>
const std::vector<T>& gamma_terms() {
  // clang-format off
  static const std::vector<T> terms = terms_for<T>(
      {0x1.7fffe8p-1, -0x1.33331ep-1, 0x1.00c086p-1, -0x1.b831b8p-2},
      {0x1.8000000000003p-1, -0x1.3333333333336p-1, 0x1.ffffffffea638p-2, -0x1.b6db6db6c741bp-2,
       0x1.800000acd3ed8p-2, -0x1.555555f6a67cep-2, 0x1.33314faa7dc23p-2, -0x1.17440e20d801fp-2,
       0x1.0227a1f27a0cep-2, -0x1.dca34d04e459ep-3});
  // clang-format on
  return terms;
}

template <class T>
T polynomial_at(const std::vector<T>& terms, T x) {
  T even = 0;
  T odd = 0;
  for (std::size_t k = terms.size(); k-- > 0;) {
    T& sum = k % 2 == 0 ? even : odd;
    sum = std::fma(sum, x * x, terms[k]);
  }
  return std::fma(odd, x, even);
}

template <class T>
struct split_word {
  explicit split_word(word_for<T> word)
      : k(word % top),
        q(fraction(k, width)),
        t(fraction(top - 1 - k, width)),
        signed_t(word < top ? t : -t),
        negative(word >= top) {}

  /// (k + 1/2) / 2^bits.
  static T fraction(std::uint64_t k, int bits) {
    return std::ldexp(static_cast<T>(k) + T{0.5}, -bits);
  }

  /// Continues a float's q with the next 32 bits.
  template <class Stream>
  void refine(const Stream& stream, std::uint64_t i) {
    if (sizeof(T) == 4) q = fraction(k << 32 | stream.retry(1).template bits<std::uint32_t>(i), 63);
  }

  static constexpr int width = 8 * sizeof(T) - 1;
  static constexpr std::uint64_t top = std::uint64_t{1} << width;

  std::uint64_t k;
  T q;
  T t;
  T signed_t;
  bool negative;
};

template <class T>
T log_with(int exponent, T f) {
  return std::fma(static_cast<T>(exponent), static_cast<T>(0.693147180559945309),
                  std::fma(f * f, polynomial_at(log_terms<T>(), f), f));
}

template <class T>
T frozen_log(T x) {
  int exponent = 0;
  const T m = std::frexp(x, &exponent);
  return m < static_cast<T>(std::sqrt(0.5)) ? log_with(exponent - 1, 2 * m - 1)
                                            : log_with(exponent, m - 1);
}

template <class T>
T frozen_exponential(const split_word<T>& word) {
  return word.q >= static_cast<T>(std::sqrt(0.5)) ? -log_with(0, -word.t) : -frozen_log(word.q);
}

template <class T>
T frozen_quantile(T t, T gap) {
  const T w = -frozen_log(gap);
  if (gap >= T{0x1p-11}) return t * polynomial_at(central_terms<T>(), w - 2);
  const T root = std::sqrt(w);
  return t * (root * polynomial_at(tail_terms<T>(), 1 / root - T{0.25}));
}

}  // namespace reference
