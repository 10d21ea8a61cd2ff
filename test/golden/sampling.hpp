// Pinned answers of the distributions, dropout and permutations.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/dropout.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/categorical.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/initializers.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform_int.hpp>

#include "golden/harness.hpp"
#include "reference/sampling.hpp"
#include "support/data.hpp"

namespace golden::sampling {

namespace sb = samebits;

inline constexpr sb::rng<> stream = sb::rng<>{42}.child("sampling");

inline reference::stream<> plain() { return reference::stream<>::of_seed(42).child("sampling"); }

/// This 32-bit word of the stream is 0x80000000: the very end of a tail, and a tie of 16-bit words.
inline constexpr std::uint64_t far_word = 3'620'850'741;

/// 6001 elements around that word, for a distribution that reads `bytes` for each.
template <class Platform, class Dist, class Reference>
void draws_case(Platform& on, const char* name, std::uint64_t pinned, std::size_t bytes,
                const Dist& dist, const Reference& expected) {
  const std::uint64_t offset = 4 * far_word / bytes - 3000;
  auto out = on.template zeros<typename Dist::result_type>(6001);
  sb::generate(on.context(), stream, dist, out, offset);
  on.check(name, pinned, out, [&] {
    return reference::tabulate(out.size(), offset,
                               [&, from = plain()](std::uint64_t i) { return expected(from, i); });
  });
}

template <class T, class Platform>
void real_cases(Platform& on, const std::array<std::uint64_t, 12>& pinned) {
  constexpr std::size_t one = sizeof(T);
  const T tiny = test::from_bits<T>(9999);
  const T lowest = test::from_bits<T>(test::special<T>::sign | test::special<T>::infinity);
  draws_case(on, "normal", pinned[0], one, sb::normal<T>{}, reference::normal<T>{0, 1});
  draws_case(on, "shifted normal", pinned[1], one, sb::normal<T>{-3, 0.7F},
             reference::normal<T>{-3, 0.7F});
  draws_case(on, "subnormal normal", pinned[2], one, sb::normal<T>{0, tiny},
             reference::normal<T>{0, tiny});
  draws_case(on, "exponential", pinned[3], one, sb::exponential<T>{3},
             reference::exponential<T>{3});

  const auto truncated = [&](const char* name, std::size_t i, std::size_t bytes, T low, T high) {
    draws_case(
        on, name, pinned[i], bytes, sb::truncated_normal<T>{1, 3, low, high},
        reference::truncated_normal<T>{1, 3, low, high, [](double x) { return sb::erf(x); }});
  };
  truncated("truncated normal", 4, one, -30, 7);
  truncated("narrow truncated normal", 5, 2 * one, 9, 10);
  truncated("far truncated normal", 6, 2 * one, lowest, -20);

  const auto gamma = [&](const char* name, std::size_t i, T shape) {
    draws_case(on, name, pinned[i], 2 * one, sb::gamma<T>{shape, 3}, reference::gamma<T>{shape, 3});
  };
  gamma("gamma", 7, 1.5F);
  gamma("gamma of a large shape", 8, 300);
  gamma("gamma of a small shape", 9, sizeof(T) == 4 ? 0.02F : 0.003F);

  std::vector<T> x = test::full_range<T>(6001);
  for (const T edge : test::edge_values<T>()) x.insert(x.end(), 3, edge);
  auto values = on.array(x);
  sb::dropout(on.context(), stream, 0.3, values, values, 11);
  on.check("dropout", pinned[10], values, [&] { return reference::dropout(plain(), 0.3, x, 11); });

  const std::array<T, 6> scales{sb::glorot_uniform<T>(784, 300).high(),
                                sb::glorot_normal<T>(784, 300).stddev(),
                                sb::glorot_truncated_normal<T>(784, 300).high(),
                                sb::he_uniform<T>(784, 1.1).high(),
                                sb::he_normal<T>(784).stddev(),
                                sb::he_truncated_normal<T>(784).high()};
  on.check("initialisers", pinned[11], scales, [] {
    constexpr double cut = 2.5848432684464493;
    std::vector<T> expected;
    for (const double scale :
         {std::sqrt(6.0 / 1084), std::sqrt(2.0 / 1084), 2 * std::sqrt(cut / 1084),
          1.1 * std::sqrt(6.0 / 784), std::sqrt(2.0 / 784), 2 * std::sqrt(cut / 784)}) {
      expected.push_back(static_cast<T>(scale));
    }
    return expected;
  });
}

template <class Platform>
void integer_cases(Platform& on) {
  using whole = std::int64_t;
  const auto integers = [&](const char* name, std::uint64_t pinned, whole low, whole high) {
    draws_case(on, name, pinned, 8, sb::uniform_int<whole>{low, high},
               reference::uniform_int<whole>{low, high});
  };
  integers("dice", 0x7123f064190c8523, 1, 6);
  integers("integers with many retries", 0xb1da7aa2af27c358, -1, INT64_MAX);
  integers("all integers", 0x79b299ae0cdebd25, INT64_MIN, INT64_MAX);

  const auto bernoulli = [&](const char* name, std::uint64_t pinned, double p) {
    draws_case(on, name, pinned, 2, sb::bernoulli<std::uint8_t>{p},
               reference::bernoulli<std::uint8_t>{p});
  };
  bernoulli("bernoulli", 0xadedff845d5e89e5, 0.3);
  bernoulli("bernoulli with a tie", 0x88617d47c16ece03, 0.500015);

  const auto poisson = [&](const char* name, std::uint64_t pinned, std::size_t bytes, double mean) {
    draws_case(on, name, pinned, bytes, sb::poisson<whole>{mean}, reference::poisson<whole>{mean});
  };
  poisson("poisson", 0x8fa1b02edb839756, 8, 4.7);
  poisson("poisson by rejection", 0xfe94e9742f2f0d01, 16, 32);
  poisson("poisson of a large mean", 0x6af58417208494f6, 16, 9'876'543'210.9);

  const std::vector<double> weights{0, 0.1, 7, 0, 0, 1e-300, 2.5, 0.003, 0};
  const auto table = on.array(sb::categorical_table(weights));
  draws_case(on, "categorical", 0x2260e54de19a8b60, 8, sb::categorical<whole>{table},
             [&](const auto& from, std::uint64_t i) {
               return reference::categorical<whole>{weights}(from, i);
             });
}

template <class Platform>
void order_cases(Platform& on) {
  const auto permutation = [&](const char* name, std::uint64_t pinned, std::uint64_t size) {
    auto out = on.template zeros<std::uint64_t>(size < 1001 ? size : 1001);
    const std::uint64_t offset = size - out.size();
    sb::generate(on.context(), sb::permutation{stream, size}, out, offset);
    on.check(name, pinned, out, [&] {
      return reference::tabulate(out.size(), offset, [&, from = plain()](std::uint64_t i) {
        return reference::permuted(from, size, i);
      });
    });
  };
  permutation("permutation of 64", 0xebdbea4b67dfc1da, 64);
  permutation("permutation of 65", 0x1d6aec86fea1c2d8, 65);
  permutation("permutation of a billion", 0x9f77b2ddadff72de, 1'000'000'000);
  permutation("permutation of 2^63", 0x78918580dacb11ab, std::uint64_t{1} << 63);

  const auto x = test::order_sensitive<float>(2001);
  auto values = on.array(x);
  sb::shuffle(on.context(), stream, values);
  on.check("shuffle", 0x18bbe64bc050c301, values, [&] { return reference::shuffled(plain(), x); });
}

template <class Platform>
void run(Platform& on) {
  real_cases<float>(
      on, {0x9127ca9d6239bfaf, 0xadf3a942ca3ce9d8, 0xebdfb087075d2118, 0x3e9cde62c65eae6b,
           0xb3e0e3f1b5c200fc, 0x844a0a1d07a19859, 0x834fdc0eb3a77bf6, 0x765d75537c2a456c,
           0x799c7e115d91c047, 0x3dfd63eb4f258386, 0xba8e0702e4f2c4dd, 0xa9ffa812438108c1});
  real_cases<double>(
      on, {0x5e78190f4510b332, 0x560543361141e27c, 0x7913b1d4dd5782e9, 0x4537512e8cdd12fd,
           0xd8d2ade7e4c7dd9d, 0x7f97d2220fcb50b7, 0xdaea840f1be2f085, 0x61b2156bc8a21d7e,
           0xc76eed93898353c2, 0xdebaef206c3168d4, 0x572f16a564a17ced, 0x41a9bc47957ab2b5});
  integer_cases(on);
  order_cases(on);

  const sb::fp_scope scope;
  on.check("a float normal at -6.658", 0xc0d50e51, sb::normal<float>{}(stream, far_word),
           [] { return reference::normal<float>{0, 1}(plain(), far_word); });
}

}  // namespace golden::sampling
