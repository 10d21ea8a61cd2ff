// The distributions, dropout and permutations of docs/specification.md. Each distribution is a
// function of a `stream` and an index.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "reference/rng.hpp"
#include "reference/tree.hpp"
#include "reference/variates.hpp"

namespace reference {

/// Words 2i and 2i + 1, which may lie past word 2^64.
template <class Word, class Stream>
std::pair<Word, Word> word_pair(const Stream& stream, std::uint64_t i) {
  if constexpr (sizeof(Word) == 4) {
    const auto both = stream.template bits<std::uint64_t>(i);
    return {static_cast<Word>(both), static_cast<Word>(both >> 32)};
  } else if constexpr (sizeof stream.block(0) % 16 == 0) {
    const auto both = stream.template bits<__uint128_t>(i);
    return {static_cast<Word>(both), static_cast<Word>(both >> 64)};
  } else {
    return {stream.template bits<Word>(2 * i), stream.template bits<Word>(2 * i + 1)};
  }
}

template <class T>
struct uniform_int {
  T low;
  T high;

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    const auto count = static_cast<__uint128_t>(__int128_t{high} - low + 1);
    const __uint128_t words = __uint128_t{1} << 64;
    for (std::uint64_t attempt = 0;; ++attempt) {
      const __uint128_t product = stream.retry(attempt).template bits<std::uint64_t>(i) * count;
      if (product % words >= words % count) {
        return static_cast<T>(low + static_cast<__int128_t>(product / words));
      }
    }
  }
};

template <class T = bool>
struct bernoulli {
  double p;

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    const __uint128_t fraction = __uint128_t{stream.template bits<std::uint16_t>(i)} << 63 |
                                 stream.retry(1).template bits<std::uint64_t>(i) / 2;
    return static_cast<T>(fraction < static_cast<__uint128_t>(std::ldexp(p, 79)));
  }
};

template <class T>
struct normal {
  T mean;
  T stddev;

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    split_word<T> word{stream.template bits<word_for<T>>(i)};
    const auto gap = [&] { return std::fma(word.q, word.t, word.q); };
    if (gap() < T{0x1p-11}) word.refine(stream, i);
    return std::fma(frozen_quantile(word.signed_t, gap()), stddev, mean);
  }
};

template <class T>
struct exponential {
  T rate;

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    split_word<T> word{stream.template bits<word_for<T>>(i)};
    if (word.q < T{0x1p-12}) word.refine(stream, i);
    return frozen_exponential(word) * (1 / rate);
  }
};

/// The definition names the library's double erf, which has a reference of its own.
template <class T>
struct truncated_normal {
  T mean;
  T stddev;
  T low;
  T high;
  double (*erf)(double);

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    const double a = (double{low} - mean) / stddev;
    const double b = (double{high} - mean) / stddev;
    const double first = erf(a * std::sqrt(0.5));
    const double last = erf(b * std::sqrt(0.5));
    const T value = last - first >= 0.125    ? inverted(stream, i, first, last)
                    : high <= mean || -a > b ? accepted(stream, i, -b, high, -1)
                                             : accepted(stream, i, a, low, 1);
    constexpr T most = std::numeric_limits<T>::max();
    return std::clamp(value, std::max(low, -most), std::min(high, most));
  }

  template <class Stream>
  [[nodiscard]] T inverted(const Stream& stream, std::uint64_t i, double first, double last) const {
    split_word<T> word{stream.template bits<word_for<T>>(i)};
    const auto radius = static_cast<T>((last - first) / 2);
    auto near = static_cast<T>(1 - last);
    auto far = static_cast<T>(1 + first);
    if (word.negative) std::swap(near, far);
    const auto gap = [&] {
      return std::fma(word.q, radius, near) * std::fma(word.t + 1, radius, far);
    };
    if (gap() < T{0x1p-11}) word.refine(stream, i);
    const T t = std::fma(word.signed_t, radius, static_cast<T>((last + first) / 2));
    return std::fma(frozen_quantile(t, gap()), stddev, mean);
  }

  template <class Stream>
  [[nodiscard]] T accepted(const Stream& stream, std::uint64_t i, double a, T start,
                           T direction) const {
    const auto narrow = [](double x) { return static_cast<T>(x); };
    const double length = double{high} - low;
    const double w = length / stddev;
    const bool flat = w * (w / 2 + a) <= 1;
    const double m = a < 0x1p32 ? 2 / (a + std::sqrt(a * a + 4)) : 1 / a;
    const T c2 = narrow(flat ? w / 2 * w : m / 2 * m);
    const T c1 = flat ? narrow(a * w) : -2 * c2;
    const T c0 = flat ? narrow(a < 0 ? a / 2 * a : 0) : c2;
    const double step = flat ? length : stddev * m;
    for (std::uint64_t attempt = 0;; ++attempt) {
      const auto [x, y] = word_pair<word_for<T>>(stream.retry(attempt), i);
      const T v = flat ? split_word<T>{x}.q : frozen_exponential(split_word<T>{x});
      if (v <= narrow(length / step) &&
          frozen_exponential(split_word<T>{y}) >= std::fma(std::fma(v, c2, c1), v, c0)) {
        return std::fma(v, direction * narrow(step), start);
      }
    }
  }
};

template <class T>
struct gamma {
  T shape;
  T scale;

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    const auto [value, excess] = accepted(stream, i);
    if (shape >= 1) return value * scale;
    return shrunk(value, excess * (static_cast<T>(std::numbers::log2e) / shape)) * scale;
  }

  /// The value and the excess of the first attempt that is not rejected.
  template <class Stream>
  [[nodiscard]] std::pair<T, T> accepted(const Stream& stream, std::uint64_t i) const {
    const T d = shape < 1 ? shape + T{2} / 3 : shape - T{1} / 3;
    for (std::uint64_t attempt = 0;; ++attempt) {
      const auto [first, second] = word_pair<word_for<T>>(stream.retry(attempt), i);
      const split_word<T> word{first};
      const T z = frozen_quantile(word.signed_t, std::fma(word.q, word.t, word.q));
      const T base = std::fma(z, 1 / (3 * std::sqrt(d)), T{1});
      if (base <= 0) continue;
      const T y = base - 1;
      const T loss = y * y < T{0x1p-8} ? (y * y) * (y * y) * polynomial_at(gamma_terms<T>(), y)
                                       : std::fma(y - frozen_log(base), T{3}, y * y * (y - T{1.5}));
      const T excess = frozen_exponential(split_word<T>{second}) - loss * d;
      if (excess > 0) return {base * base * base * d, excess};
    }
  }

  static T shrunk(T value, T power) {
    power = std::min(power, T{sizeof(T) == 4 ? 252 : 2044});
    const auto n = static_cast<int>(std::nearbyint(power));
    value *= polynomial_at(exp2_terms<T>(), static_cast<T>(n) - power);
    return std::ldexp(std::ldexp(value, -(n / 2)), -(n - n / 2));
  }
};

/// The textbook forms of both methods, in long double. They can differ from the definition only
/// where a comparison is within rounding error of a tie.
template <class T>
struct poisson {
  double mean;

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    const long double mu = mean;
    if (mean < 32) {
      const long double u = stream.template uniform<double>(i);
      long double p = std::exp(-mu);
      T k = 0;
      long double total = p;
      while (total <= u) {
        p *= mu / static_cast<long double>(++k);
        total += p;
      }
      return k;
    }
    const long double b = 0.931L + 2.53L * std::sqrt(mu);
    const long double a = 0.02483L * b - 0.059L;
    const long double area = 1.01L * (1.1239L + 1.1328L / (b - 3.4L));
    for (std::uint64_t attempt = 0;; ++attempt) {
      const auto [first, second] = word_pair<std::uint64_t>(stream.retry(attempt), i);
      const long double u = split_word<double>{first}.signed_t / 2;
      const long double us = split_word<double>{first}.q / 2;
      const long double k = std::floor((2 * a / us + b) * u + mu + 0.43L);
      if (k >= 1 && std::log(split_word<double>{second}.q * area / (a / (us * us) + b)) <
                        k * std::log(mu) - mu - std::lgamma(k + 1)) {
        return static_cast<T>(k);
      }
    }
  }
};

template <class T>
struct categorical {
  explicit categorical(const std::vector<double>& weights) {
    const int power = 63 - static_cast<int>(std::bit_width(weights.size())) -
                      std::ilogb(*std::max_element(weights.begin(), weights.end()));
    std::uint64_t total = 0;
    for (const double weight : weights) {
      const double scaled = std::max(1.0, std::ceil(std::ldexp(weight, power)));
      total += weight > 0 ? static_cast<std::uint64_t>(scaled) : 0;
      ends.push_back(total);
    }
  }

  template <class Stream>
  T operator()(const Stream& stream, std::uint64_t i) const {
    const __uint128_t point =
        __uint128_t{stream.template bits<std::uint64_t>(i)} * ends.back() >> 64;
    return static_cast<T>(std::upper_bound(ends.begin(), ends.end(), point) - ends.begin());
  }

  std::vector<std::uint64_t> ends;
};

template <class T, class Stream>
std::vector<T> dropout(const Stream& stream, double rate, std::vector<T> x, std::uint64_t offset) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = bernoulli<>{rate}(stream, offset + i) ? 0 : x[i] * static_cast<T>(1 / (1 - rate));
    x[i] = canonical(x[i]);
  }
  return x;
}

/// Position i of the permutation of `size` elements.
template <class Stream>
std::uint64_t permuted(const Stream& stream, std::uint64_t size, std::uint64_t i) {
  if (size <= 64) {
    std::vector<std::uint64_t> list;
    for (std::uint64_t k = 0; k < size; ++k) {
      list.push_back(k);
      std::swap(list[k], list[uniform_int<std::uint64_t>{0, k}(stream, k)]);
    }
    return list[i];
  }
  const auto step = [&](std::uint64_t from, std::uint64_t key, std::uint64_t range) {
    std::uint32_t x = static_cast<std::uint32_t>(from) + stream.template bits<std::uint32_t>(key);
    x ^= x >> 16;
    x *= 0x85ebca6b;
    x ^= x >> 13;
    x *= 0xc2b2ae35;
    return x * range >> 32;
  };
  const std::uint64_t bits = (static_cast<std::uint32_t>(std::bit_width(size - 1)) + 1) / 2;
  const std::uint64_t columns = std::uint64_t{1} << bits;
  const std::uint64_t rows = (size + columns - 1) / columns;
  do {
    std::uint64_t row = i / columns;
    std::uint64_t column = i % columns;
    for (std::uint64_t round = 0; round < 4 || round * bits < 48; ++round) {
      row = (row + step(column, 2 * round, rows)) % rows;
      column = (column + step(row, 2 * round + 1, columns)) % columns;
    }
    i = row * columns + column;
  } while (i >= size);
  return i;
}

template <class T, class Stream>
std::vector<T> shuffled(const Stream& stream, const std::vector<T>& x) {
  return tabulate(x.size(), 0, [&](std::uint64_t i) { return x[permuted(stream, x.size(), i)]; });
}

}  // namespace reference
