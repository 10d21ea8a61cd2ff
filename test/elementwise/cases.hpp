// The cases that the host and the device share. A `Memory` is like `test::guarded_bytes`.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include <samebits/algorithm/bivariate.hpp>
#include <samebits/algorithm/elementary.hpp>

#include "elementwise/calls.hpp"
#include "support/layouts.hpp"

namespace elementwise_test {

/// A layout, and where each element of the whole shape lies in it.
struct placing {
  placing(const reference::layout& given, const reference::sizes& whole) : layout(given) {
    reference::sizes strides(whole.size() - layout.shape.size());
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
      strides.push_back(layout.shape[axis] == 1 ? 0 : layout.strides[axis]);
    }
    places = test::places_of(whole, strides);
  }

  [[nodiscard]] std::size_t room() const { return places.empty() ? 1 : places.back() + 1; }

  reference::layout layout;
  reference::sizes places;
};

/// Elements where the context runs, and on the host what they should be.
template <class Memory, class S>
struct array {
  [[gnu::noinline]] array(const std::vector<S>& values, const placing& given)
      : expected(values),
        where(given),
        memory({reinterpret_cast<const unsigned char*>(values.data()),
                reinterpret_cast<const unsigned char*>(values.data() + values.size())}),
        view(reinterpret_cast<S*>(memory.data()), given.layout.shape, given.layout.strides) {}

  array(const std::vector<S>& values, const reference::sizes& shape)
      : array(values, placing{{shape, shape.size() == 1 ? reference::sizes{1}
                                                        : reference::sizes{shape[1], 1}},
                              shape}) {}

  [[gnu::noinline]] ~array() = default;

  S& operator[](std::size_t i) { return expected[where.places[i]]; }

  [[nodiscard]] std::vector<S> read() const {
    std::vector<S> actual(expected.size());
    std::memcpy(static_cast<void*>(actual.data()), memory.read().data(), actual.size() * sizeof(S));
    return actual;
  }

  [[gnu::noinline]] void check(const char* call) const {
    const std::vector<S> actual = read();
    if (std::memcmp(actual.data(), expected.data(), actual.size() * sizeof(S)) == 0) return;
    FAIL_CHECK(doctest::String{call} << ": " << test::difference(actual, expected));
  }

  std::vector<S> expected;
  placing where;
  Memory memory;
  sb::tensor_view<S> view;
};

template <class Memory, class T, class Context>
void check_formulas(const Context& ctx) {
  const std::vector<T> rows = hard_inputs<T>();
  const std::size_t n = rows.size() / 3;
  const array<Memory, T> inputs{rows, reference::sizes{3, n}};
  array<Memory, T> out{std::vector<T>(formula_count * n), reference::sizes{formula_count, n}};
  const array<Memory, std::uint8_t> flags{std::vector<std::uint8_t>(n), reference::sizes{n}};
  call_all(ctx, inputs.view, out.view, flags.view);
  CHECK(test::difference(out.read(), all_results(rows)) == "");
}

/// Lines around the lengths at which the host changes its ways.
inline reference::sizes some_sizes(test::dice& roll, std::size_t most) {
  if (roll.below(5) == 0) return test::some_shape(roll);
  constexpr std::size_t lengths[] = {1, 2, 3, 7, 8, 9, 16, 17, 33, 49, 64, 70, 150, 1100, 2100};
  reference::sizes shape(1 + roll.below(3));
  std::size_t count = 1;
  for (std::size_t& size : shape) {
    do {
      size = lengths[roll.below(std::size(lengths))];
    } while (count * size > most);
    count *= size;
  }
  return shape;
}

template <class Memory, class S>
array<Memory, S> some_array(test::dice& roll, const reference::sizes& shape, bool is_output) {
  const placing where{is_output ? test::some_layout(roll, shape) : test::some_part(roll, shape),
                      shape};
  std::vector<S> values(where.room(), S(0));
  for (const std::size_t place : where.places) {
    if constexpr (sizeof(S) == 1) {
      values[place] = static_cast<S>(roll.below(3) * 64);
    } else {
      values[place] = S(static_cast<double>(roll.below(2001)) / 211 - 4);
    }
  }
  return {values, where};
}

/// Stores `value` as a call does.
template <class S, class T>
S stored(T value) {
  return S(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value);
}

/// Each kind of loop on random shapes and strides. `A` is also the output's type.
template <class Memory, class A, class B, class Context>
void check_layouts(const Context& ctx, std::uint64_t seed, int rounds, std::size_t most) {
  using T = sb::arithmetic_t<A>;
  test::dice roll{seed};
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    const reference::sizes shape = some_sizes(roll, most);
    auto a = some_array<Memory, A>(roll, shape, false);
    auto b = some_array<Memory, B>(roll, shape, false);
    auto out = some_array<Memory, A>(roll, shape, true);
    auto flags = some_array<Memory, std::uint8_t>(roll, shape, round % 8 == 3);
    const auto expect = [&](const char* call, T (*f)(T, T, T, bool)) __attribute__((noinline)) {
      for (std::size_t i = 0; i < out.where.places.size(); ++i) {
        out[i] = stored<A>(
            f(static_cast<T>(a[i]), static_cast<T>(b[i]), static_cast<T>(out[i]), flags[i] != 0));
      }
      out.check(call);
    };
    switch (round % 8) {
      case 0:
        sb::subtract(ctx, a.view, b.view, out.view, {.accumulate = true});
        expect("subtract", [](T x, T y, T old, bool) { return old + (x - y); });
        break;
      case 1:
        sb::multiply_add(ctx, out.view, 0.1, b.view, out.view);
        expect("in place",
               [](T, T y, T old, bool) { return std::fma(old, static_cast<T>(0.1), y); });
        break;
      case 2:
        sb::where(ctx, flags.view, a.view, b.view, out.view);
        expect("where", [](T x, T y, T, bool flag) { return flag ? x : y; });
        break;
      case 3:
        sb::is_less(ctx, a.view, b.view, flags.view);
        for (std::size_t i = 0; i < flags.where.places.size(); ++i)
          flags[i] = static_cast<T>(a[i]) < static_cast<T>(b[i]) ? 1 : 0;
        flags.check("is_less");
        break;
      case 4:
        sb::copy(ctx, a.view, out.view);
        expect("copy", [](T x, T, T, bool) { return x; });
        sb::copy(ctx, b.view, out.view);
        expect("converting copy", [](T, T y, T, bool) { return y; });
        sb::copy(ctx, 2.5, out.view);
        expect("fill", [](T, T, T, bool) { return T{2.5}; });
        break;
      case 5:
        sb::sqrt(ctx, b.view, out.view);
        expect("sqrt", [](T, T y, T, bool) { return std::sqrt(y); });
        break;
      case 6:
        if constexpr (sizeof(A) == 2) {
          sb::hypot(ctx, a.view, b.view, out.view);
          expect("hypot", [](T x, T y, T, bool) { return sb::hypot(x, y); });
        } else {
          sb::transform(ctx, a.view, b.view, out.view, sb::multiplies{});
          expect("transform", [](T x, T y, T, bool) { return x * y; });
        }
        break;
      default:
        sb::multiply(ctx, a.view, b.view, out.view);
        expect("multiply", [](T x, T y, T, bool) { return x * y; });
        sb::subtract(ctx, out.view, b.view, out.view);
        expect("subtract in place", [](T, T y, T old, bool) { return old - y; });
    }
  }
}

template <class Memory, class To, class From, class Context>
void check_conversion(const Context& ctx, const std::vector<From>& from,
                      const std::vector<To>& to) {
  // Repeated, so that each value meets both the vectors and the tail.
  const std::size_t n = 33 * from.size();
  std::vector<From> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = from[i % from.size()];
  const array<Memory, From> x{values, reference::sizes{n}};
  array<Memory, To> out{std::vector<To>(n), reference::sizes{n}};
  for (std::size_t i = 0; i < n; ++i) out[i] = to[i % to.size()];
  sb::copy(ctx, x.view, out.view);
  out.check("copy");
}

template <class Memory, class Context>
void check_conversions(const Context& ctx) {
  using bytes = std::vector<std::uint8_t>;
  using bfloats = std::vector<sb::bfloat16>;
  const auto odd_nan = test::from_bits<float>(test::special<float>::odd_nan);
  const auto bits = sb::bfloat16::from_bits;
  const std::vector<float> x{odd_nan, -HUGE_VALF, 3e9F, -1.9F, -0.0F, 1e-45F, 255.9F};
  check_conversion<Memory, std::int32_t>(ctx, x, {0, INT32_MIN, INT32_MAX, -1, 0, 0, 255});
  check_conversion<Memory>(ctx, x, bytes{0, 0, 255, 0, 0, 0, 255});
  check_conversion<Memory>(ctx, x, x);
  check_conversion<Memory>(ctx, x,
                           bfloats{bits(0x7fc0), bits(0xff80), bits(0x4f33), bits(0xbff3),
                                   bits(0x8000), bits(0), bits(0x4380)});
  check_conversion<Memory, float, double>(
      ctx, {test::from_bits<double>(test::special<double>::odd_nan), 1e300, 0.1},
      {test::from_bits<float>(test::special<float>::nan), HUGE_VALF, 0.1F});
  // Just above a tie, which rounding through float would make it.
  check_conversion<Memory, sb::bfloat16, double>(ctx, {0x1.0100000001p0}, {bits(0x3f81)});
  check_conversion<Memory, float, std::int32_t>(ctx, {-7, 16777219}, {-7, 16777220.0F});
  check_conversion<Memory, std::uint8_t, std::int32_t>(ctx, {-1, 256, 7}, {255, 0, 7});

  const array<Memory, float> some{x, reference::sizes{x.size()}};
  array<Memory, std::uint8_t> truths{bytes(40 * x.size()), reference::sizes{40, x.size()}};
  const sb::tensor_view as_bool{reinterpret_cast<bool*>(truths.view.data()), truths.view.shape()};
  sb::copy(ctx, some.view, as_bool);
  for (std::size_t i = 0; i < truths.expected.size(); ++i) truths[i] = i % x.size() == 4 ? 0 : 1;
  truths.check("to bool");
  array<Memory, float> numbers{std::vector<float>(40 * x.size()), reference::sizes{40, x.size()}};
  sb::copy(ctx, as_bool, numbers.view);
  for (std::size_t i = 0; i < truths.expected.size(); ++i) numbers[i] = truths[i];
  numbers.check("from bool");

  // Signalling NaNs, transposed.
  bfloats nans;
  for (unsigned i = 0; i < 17 * 19; ++i)
    nans.push_back(bits(static_cast<std::uint16_t>(0xff01 + i)));
  const array<Memory, sb::bfloat16> wide{nans, reference::sizes{17, 19}};
  array<Memory, sb::bfloat16> tall{nans, reference::sizes{19, 17}};
  sb::copy(ctx, wide.view.transposed(), tall.view);
  for (std::size_t i = 0; i < nans.size(); ++i) tall[i] = nans[i % 17 * 19 + i / 17];
  tall.check("transposed");
}

}  // namespace elementwise_test
