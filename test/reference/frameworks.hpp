// The frameworks' streams, one value at a time, from their descriptions.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "reference/engines.hpp"

namespace reference {

/// The words of Philox at one counter after another.
template <class Word>
class philox_words {
 public:
  philox_words(std::array<Word, 2> key, std::array<Word, 4> counter)
      : key_(key), counter_(counter) {}

  Word operator()() {
    const Word word = philox<Word>::block(key_, counter_)[place_];
    place_ = (place_ + 1) % 4;
    if (place_ == 0) skip_blocks(1);
    return word;
  }

  void skip_blocks(__uint128_t count) {
    for (Word& word : counter_) {
      count += word;
      word = static_cast<Word>(count);
      count >>= 8 * sizeof(Word);
    }
  }

 private:
  std::array<Word, 2> key_;
  std::array<Word, 4> counter_;
  std::size_t place_ = 0;
};

namespace tensorflow {

using stream = philox_words<std::uint32_t>;

template <class T>
T uniform(stream& words) {
  if constexpr (sizeof(T) == 4) {
    return std::ldexp(static_cast<T>(words() % (1U << 23)), -23);
  } else {
    const std::uint64_t high = words() % (1U << 20);
    return std::ldexp(static_cast<T>(high << 32 | words()), -52);
  }
}

template <class T>
T integer(stream& words, T low, T high) {
  __int128_t word = words();
  if constexpr (sizeof(T) == 8) word += __int128_t{words()} << 32;
  return static_cast<T>(low + word % (__int128_t{high} - low));
}

/// `Math` has the static functions log, sin and cos.
template <class T, class Math>
std::array<T, 2> normal_pair(stream& words) {
  const T u = std::max(uniform<T>(words), static_cast<T>(1e-7));
  const auto angle = static_cast<T>(2 * std::numbers::pi * static_cast<double>(uniform<T>(words)));
  const T radius = std::sqrt(-2 * Math::log(u));
  return {radius * Math::sin(angle), radius * Math::cos(angle)};
}

template <class T, class Math>
std::vector<T> normals(stream words, std::size_t n) {
  std::vector<T> values;
  while (values.size() < n) {
    for (const T value : normal_pair<T, Math>(words)) values.push_back(value);
  }
  values.resize(n);
  return values;
}

template <class T, class Math>
std::vector<T> truncated_normals(const stream& start, std::size_t n) {
  std::vector<T> values;
  while (values.size() < n) {
    stream words = start;
    words.skip_blocks(64 * values.size());
    const std::size_t end = values.size() + 16 / sizeof(T);
    while (values.size() < end) {
      for (const T value : normal_pair<T, Math>(words)) {
        if (std::abs(value) < 2 && values.size() < end) values.push_back(value);
      }
    }
  }
  values.resize(n);
  return values;
}

}  // namespace tensorflow

namespace jax {

using pair = std::array<std::uint32_t, 2>;

inline pair threefry(pair key, std::uint64_t first, std::uint64_t second) {
  const std::array<std::uint32_t, 3> k{key[0], key[1], 0x1BD11BDA ^ key[0] ^ key[1]};
  const std::array<std::array<int, 4>, 2> rotations{{{13, 15, 26, 6}, {17, 29, 16, 24}}};
  std::uint32_t a = static_cast<std::uint32_t>(first) + k[0];
  std::uint32_t b = static_cast<std::uint32_t>(second) + k[1];
  for (std::uint32_t s = 1; s <= 5; ++s) {
    for (const int r : rotations[(s - 1) % 2]) {
      a += b;
      b = (b << r | b >> (32 - r)) ^ a;
    }
    a += k[s % 3];
    b += k[(s + 1) % 3] + s;
  }
  return {a, b};
}

inline std::uint32_t halved_word(pair key, std::uint64_t n, std::uint64_t i) {
  const std::uint64_t half = (n + 1) / 2;
  const std::uint64_t j = i % half;
  return threefry(key, j, j + half == n ? 0 : j + half)[i / half];
}

inline pair subkey(pair key, bool partitionable, std::uint64_t n, std::uint64_t i) {
  if (partitionable) return threefry(key, i >> 32, i);
  return {halved_word(key, 2 * n, 2 * i), halved_word(key, 2 * n, 2 * i + 1)};
}

/// Element i of n.
template <class Word>
Word bits(pair key, bool partitionable, std::uint64_t n, std::uint64_t i) {
  constexpr std::uint64_t most = 0xffffffff;
  const pair x = threefry(key, i >> 32, i);
  if constexpr (sizeof(Word) == 8) {
    if (partitionable) return Word{x[0]} << 32 | x[1];
    return Word{bits<std::uint32_t>(key, false, 2 * n, i)} << 32 |
           bits<std::uint32_t>(key, false, 2 * n, n + i);
  } else {
    if (partitionable) return x[0] ^ x[1];
    if (n < most) return halved_word(key, n, i);
    const std::uint64_t whole = n / most;
    return halved_word(subkey(key, false, whole + 1, i / most), i / most < whole ? most : n % most,
                       i % most);
  }
}

inline std::size_t sort_rounds(std::size_t n) {
  return static_cast<std::size_t>(
      std::ceil(3 * std::log(static_cast<double>(n)) / std::log(4294967295.0)));
}

inline std::vector<std::int32_t> permutation(pair key, bool partitionable, std::size_t n) {
  std::vector<std::int32_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t round = 0; n != 0 && round < sort_rounds(n); ++round) {
    const pair sub = subkey(key, partitionable, 2, 1);
    key = subkey(key, partitionable, 2, 0);
    std::vector<std::uint64_t> ranked(n);  // a word above its place, which breaks ties
    for (std::size_t i = 0; i < n; ++i) {
      ranked[i] = std::uint64_t{bits<std::uint32_t>(sub, partitionable, n, i)} << 32 | i;
    }
    std::sort(ranked.begin(), ranked.end());
    const std::vector<std::int32_t> before = order;
    for (std::size_t i = 0; i < n; ++i) order[i] = before[ranked[i] & 0xffffffff];
  }
  return order;
}

}  // namespace jax

/// `np.random.Generator(np.random.Philox(key=key, counter=counter))`.
class numpy_generator {
 public:
  numpy_generator(std::array<std::uint64_t, 2> key, std::array<std::uint64_t, 4> counter)
      : words_(key, counter) {
    words_.skip_blocks(1);
  }

  std::uint64_t draw(int width) {
    if (width == 64) return words_();
    has_half_ = !has_half_;
    if (!has_half_) return last_ >> 32;
    last_ = words_();
    return last_ & 0xffffffff;
  }

  template <class T>
  T random() {
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr int width = 8 * sizeof(T);
    return std::ldexp(static_cast<T>(draw(width) >> (width - digits)), -digits);
  }

  std::int64_t integer(std::int64_t low, std::int64_t high) {
    const auto size = static_cast<__uint128_t>(__int128_t{high} - low);
    if (size == 1) return low;
    const int width = size <= __uint128_t{1} << 32 ? 32 : 64;
    const __uint128_t modulus = __uint128_t{1} << width;
    __uint128_t product = draw(width) * size;
    while (product % modulus < modulus % size) product = draw(width) * size;
    return static_cast<std::int64_t>(low + static_cast<__int128_t>(product / modulus));
  }

 private:
  philox_words<std::uint64_t> words_;
  std::uint64_t last_ = 0;
  bool has_half_ = false;
};

}  // namespace reference
