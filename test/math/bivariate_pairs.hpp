// Seeded arguments that reach every branch and table entry of pow, hypot and atan2. They are built
// from integers and single roundings, so that every compiler and flag gives the same ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>

#include "math/bivariate_hardest.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace bivariate_test {

template <class T>
struct pairs {
  std::vector<T> first;
  std::vector<T> second;

  [[nodiscard]] std::size_t size() const { return first.size(); }

  void add(std::uint64_t first_bits, std::uint64_t second_bits) {
    first.push_back(test::from_bits<T>(first_bits));
    second.push_back(test::from_bits<T>(second_bits));
  }

  template <class F>
  [[nodiscard]] std::vector<T> map(const F& f) const {
    std::vector<T> results(size());
    for (std::size_t i = 0; i < size(); ++i) results[i] = f(first[i], second[i]);
    return results;
  }
};

template <class T>
class pair_maker {
 public:
  explicit pair_maker(std::uint64_t seed) : roll_(seed) {}

  /// Each pairing of the special values and of those at which an algorithm changes course.
  void add_edges(pairs<T>& all) const {
    std::vector<std::uint64_t> edges{0,          1,      s::min_normal, s::one - 1,
                                     s::one + 1, s::max, s::infinity,   s::odd_nan};
    for (const double x : {0.5, 1.0, 1.5, 2.0, 3.0, 150.0, 1075.0}) edges.push_back(bits(x));
    edges.push_back(bits(std::uint64_t{s::bias + 1}));
    edges.push_back(bits(s::min_normal + 1));  // odd, like the next
    edges.push_back(bits(s::min_normal / 2 + 1));
    edges.push_back(bits(2 * s::min_normal + 2));
    for (const std::uint64_t x : edges) {
      for (const std::uint64_t y : edges) {
        for (std::uint64_t signs = 0; signs < 4; ++signs) {
          all.add(x ^ signs % 2 * s::sign, y ^ signs / 2 * s::sign);
        }
      }
    }
  }

  /// Eight kinds in turn.
  void add_random(pairs<T>& all, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const sizes pair = sizes_of_kind(i % 8);
      const std::uint64_t signs = roll_.next();
      all.add(pair.x ^ (signs % 4 == 0 ? s::sign : 0), pair.y ^ (signs / 4 % 2 * s::sign));
    }
  }

 private:
  using s = test::special<T>;
  using exact = samebits::strict<double>;
  static constexpr std::uint64_t precision = s::fraction_bits + 1;

  struct sizes {
    std::uint64_t x;
    std::uint64_t y;
  };

  static std::uint64_t bits(exact value) {
    return test::bits_of(samebits::strict<T>{value}.value()).bits;
  }

  std::uint64_t any_size(std::uint64_t most_bits) {
    const std::uint64_t shift = 63 - roll_.below(most_bits);
    return roll_.next() >> shift;
  }

  /// Within `binades` of 1.
  std::uint64_t moderate(std::uint64_t binades) {
    return s::one - binades * s::min_normal + roll_.below(2 * binades * s::min_normal);
  }

  /// With an exponent that takes x anywhere from 1 to beyond the range.
  sizes with_any_power(std::uint64_t x) {
    const exact binades = exact{x > s::one ? x - s::one : s::one - x + 1} / s::min_normal;
    return {x, bits(exact{roll_.next() >> 11} * 0x1.3p-53 * s::bias / binades)};
  }

  /// x^y is a power of a small odd number: exact, a tie, or a few bits longer.
  sizes with_short_power() {
    const std::uint64_t roots = roll_.below(4);
    const std::uint64_t n = 1 + any_size(4);
    const std::uint64_t longest = n > 1U << roots ? n : 1U << roots;
    const exact base{roll_.below(std::size_t{2} << precision / longest) | 1};
    const std::uint64_t reach = (s::bias + precision) / longest * (roll_.below(2) == 0 ? 1 : 0) + 1;
    exact x = base;
    for (std::uint64_t i = roll_.below(reach + precision / longest); i != 0; --i) x *= 0.5;
    for (std::uint64_t i = 0; i < roots; ++i) x *= x;
    return {bits(x), bits(exact{n} / (1U << roots))};
  }

  /// The legs of a whole right triangle, whose hypotenuse is often exact or a tie.
  sizes legs() {
    const std::uint64_t m = 2 + roll_.below(std::size_t{3} << (precision / 2 - 1));
    const std::uint64_t n = 1 + roll_.below(m - 1);
    const std::uint64_t shift =
        moderate(s::bias - precision - 2) / s::min_normal * s::min_normal - s::one;
    return {bits(m * m - n * n) + shift, bits(2 * m * n) + shift};
  }

  sizes sizes_of_kind(std::size_t kind) {
    switch (kind) {
      case 0:  // anything, NaN included
        return {roll_.below(s::sign), roll_.below(s::sign)};
      case 1:
        return {moderate(4), moderate(4)};
      case 2:
        return with_any_power(roll_.below(2) == 0 ? roll_.below(s::infinity) : moderate(1));
      case 3: {
        const std::uint64_t step = any_size(precision - 3);
        return with_any_power(roll_.below(2) == 0 ? s::one + step : s::one - step);
      }
      case 4:
        return with_short_power();
      case 5:  // subnormal, beside another or beside a divisor that makes ties
        return {any_size(precision + 2),
                roll_.below(2) == 0 ? any_size(precision + 2) : bits(2 + 2 * any_size(3))};
      case 6: {  // close in size, at any scale
        const std::uint64_t x = roll_.below(s::infinity);
        const std::uint64_t gap =
            roll_.below((roll_.below(2) == 0 ? 4 : precision) * s::min_normal) % (x + 1);
        return roll_.below(2) == 0 ? sizes{x, x - gap} : sizes{x - gap, x};
      }
      default:
        return legs();
    }
  }

  test::dice roll_;
};

/// The edges, the hardest arguments known, and then `count` seeded ones.
template <class T>
pairs<T> arguments(std::size_t count, std::uint64_t seed) {
  const samebits::fp_scope scope;
  pairs<T> all;
  pair_maker<T> maker{seed};
  maker.add_edges(all);
  const std::vector<std::uint64_t> hard = hardest(T{});
  for (std::size_t i = 0; i < hard.size(); i += 2) all.add(hard[i], hard[i + 1]);
  maker.add_random(all, count);
  return all;
}

/// The arguments whose results the golden cases pin.
template <class T>
pairs<T> golden_arguments() {
  return arguments<T>(2001, 1);
}

}  // namespace bivariate_test
