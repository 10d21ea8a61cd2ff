// Constant, huge and tiny rows have the right values, and a lack of memory spoils no row.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <span>
#include <vector>

#include "statistics/rows.hpp"
#include "support/allocations.hpp"

namespace statistics_test {

template <class T>
std::vector<T> layer_norm_of(std::vector<T> x, double epsilon = 1e-5) {
  sb::layer_norm(team<>{}, x, x, epsilon);
  return x;
}

TEST_CASE_TEMPLATE("a constant row has no variance, whatever its size", T, float, double) {
  using limits = std::numeric_limits<T>;
  for (const T value : {T(1000.1), T(12345.678), T(-1.7e9), T(1e-4), T(1e-30), limits::max(),
                        limits::max() / 3, limits::min() * T(1.1), limits::denorm_min()}) {
    for (const std::size_t n : std::array<std::size_t, 5>{1, 3, 768, 1001, 70'001}) {
      INFO(n, " times ", value);
      const std::vector<T> x(n, value);
      CHECK(test::bits_of(sb::variance(x)) == 0);
      CHECK(test::difference(layer_norm_of(x), std::vector<T>(n)) == "");
      CHECK(std::abs(sb::mean(x) / value - 1) <= 4 * limits::epsilon());
    }
  }
}

TEST_CASE("so has one with more elements than a float can count") {
  const float value = 3.3e38F;
  const sb::matrix_view row{&value, 1, 3 * (1 << 23) / test::thrift + 1, 0, 0};
  std::vector<float> out(1);
  sb::row_variances(team<>{}, row, out);
  CHECK(test::bits_of(out[0]) == 0);
}

/// The statistics in long double, where nothing overflows. Differences from the first
/// element are exact in a nearly constant row.
struct wide_statistics {
  long double mean = 0;
  long double variance = 0;
  long double mean_square = 0;
  std::vector<long double> deviations;

  template <class T>
  explicit wide_statistics(const std::vector<T>& x) : deviations(x.begin(), x.end()) {
    const auto n = static_cast<long double>(x.size());
    const long double first = deviations[0];
    for (long double& d : deviations) {
      mean_square += d * d / n;
      mean += d -= first;
    }
    mean /= n;
    for (long double& d : deviations) {
      d -= mean;
      variance += d * d / n;
    }
    mean += first;
  }
};

/// Whether `got` is `right`, give or take 8 roundings at `size` and 2 of the least subnormal.
template <class T>
bool is_near(T got, long double right, long double size) {
  using limits = std::numeric_limits<T>;
  if (std::abs(right) > limits::max()) return std::isinf(got);
  return std::abs(got - right) <= 4 * limits::epsilon() * size + 2.0L * limits::denorm_min();
}

template <class T>
void check_accuracy(const std::vector<T>& x, T epsilon) {
  const wide_statistics right{x};
  CHECK(is_near(sb::mean(x), right.mean, std::sqrt(right.mean_square)));
  CHECK(is_near(sb::variance(x), right.variance, right.variance));
  if (right.variance + epsilon == 0) return;
  const std::vector<T> centred = layer_norm_of(x, epsilon);
  std::vector<T> scaled(x.size());
  sb::rms_norm(team<>{}, x, std::vector<T>(x.size(), 1), scaled, epsilon);
  const long double deviation = std::sqrt(right.variance + epsilon);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double d = right.deviations[i];
    const long double y = x[i] / std::sqrt(right.mean_square + epsilon);
    wrong +=
        !is_near(centred[i], d / deviation, (std::abs(d) + std::sqrt(right.variance)) / deviation);
    wrong += !is_near(scaled[i], y, std::abs(y));
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("nearly constant, huge and tiny rows are accurate", T, float, double) {
  using limits = std::numeric_limits<T>;
  if (std::numeric_limits<long double>::max_exponent < 4 * limits::max_exponent) return;
  constexpr int bias = test::special<T>::bias;
  test::dice roll{1};
  for (int field = 0; field <= 2 * bias;
       field += field < 3 || field > 2 * bias - 9 ? 1 : bias / 31) {
    for (const T epsilon : {T{0}, T(1e-5), limits::denorm_min(), limits::max()}) {
      const std::size_t n = 2 + roll.below(300);
      INFO(n, " elements with exponent field ", field, ", epsilon ", epsilon);
      const auto top = static_cast<std::uint64_t>(field);
      std::vector<T> x = test::with_exponents<T>(n, roll.next(), top < 3 ? 0 : top - 3, top);
      x[1] = -x[0];  // so that even a short row is far from constant
      check_accuracy(x, epsilon);
      if (field == 0) continue;
      const T base = std::ldexp(T(1.3), field - bias);
      check_accuracy(nearly_constant(n, base, 1U << roll.below(12), roll), epsilon);
      x.assign(n, base);
      x[roll.below(n)] = std::nextafter(base, T{0});
      check_accuracy(x, epsilon);
    }
  }
}

TEST_CASE("small elements of a huge row keep their digits") {
  const float most = std::numeric_limits<float>::max();
  CHECK(sb::mean(std::vector<float>{most, most, -most, -most, 5e-30F}) == 5e-30F / 5);
  check_accuracy<float>({1e20F, -1e20F, 1.2345678e-15F}, 0);
}

TEST_CASE_TEMPLATE("a row that the plain formula serves keeps its bits", T, float, double) {
  test::dice roll{2};
  for (const T size : {T(1e-12), T(1), T(-3e14)}) {
    std::vector<T> x(2 * (1 + roll.below(300)));
    for (std::size_t i = 0; i < x.size(); ++i) {
      const T apart = T(1.001e-3) + T(1e-9) * static_cast<T>(roll.below(1000));
      x[i] = size * (i % 2 == 0 ? 1 + apart : 1 - apart);
    }
    const auto n = static_cast<T>(x.size());
    const T m = reference::tree_sum(x) / n;
    std::vector<T> d = x;
    for (T& value : d) value -= m;
    const T v = reference::tree_dot(d, d) / n;
    for (T& value : d) value *= 1 / std::sqrt(v);
    CHECK(test::bits_of(sb::variance(x)) == test::bits_of(v));
    CHECK(test::difference(layer_norm_of(x, 0), d) == "");
  }
}

/// Makes each allocation of `call(x)` fail in turn, and returns how many there were.
template <class Call>
int check_lack_of_memory(const std::vector<float>& start, const Call& call) {
  std::vector<float> finished = start;
  sb::detail::trim_workspace(0);
  const auto allocations = static_cast<int>(test::allocations_in([&] { call(finished); }));
  for (int nth = 1; nth <= allocations; ++nth) {
    std::vector<float> x = start;
    bool has_failed = false;
    try {
      const test::failing_allocation failing{nth};
      call(x);
    } catch (const std::bad_alloc&) {
      has_failed = true;
    }
    CHECK(test::difference(x, has_failed ? start : finished) == "");
  }
  return allocations;
}

TEST_CASE("a lack of memory leaves rows in place either untouched or finished") {
  const auto check = [](const runner<float>& run, shape form) {
    const row_case<float> given{form.rows, form.columns, false, 8};
    int allocations = 0;
    for (std::size_t f = first_mapping; f < function_names.size(); ++f) {
      allocations += check_lack_of_memory(form.lay_out(given.x), [&](std::vector<float>& x) {
        run({f, form.over(x.data()), given.weight, given.bias, {}, form.over(x.data())});
      });
    }
    return allocations;
  };
  CHECK(check(on_host<float>(team<>{0, sb::threads{1}}), {1100, 40, layout::column_major}) == 0);
  CHECK(check(on_host<float>(team<>{0, sb::threads{2}}), {2, 40'000, layout::column_major}) > 0);
  CHECK(check(on_host<float>(team<sb::exact>{0, sb::threads{2}}),
              {3, 30'000, layout::column_major}) > 0);
  CHECK(check(on_host<float>(team<>{0, sb::threads{2}}), {1, 150'000, layout::row_major}) > 0);
}

/// A reduction that allocates.
struct collecting {
  static constexpr bool reproducible = true;

  template <class T>
  struct accumulator {
    std::vector<T> terms;

    void add(std::span<const T> values, std::uint64_t /*offset*/) {
      terms.insert(terms.end(), values.begin(), values.end());
    }
    void merge(const accumulator& other) { add(other.terms, 0); }
    [[nodiscard]] T result() const { return reference::tree_sum(terms); }
  };
};

TEST_CASE("also under a user's reduction") {
  const std::vector<float> start = test::order_sensitive<float>(3 * 5000, 1, 3);
  const auto normalize = [](const auto& ctx, std::vector<float>& x) {
    const sb::matrix_view rows{x.data(), 3, 5000};
    sb::rms_norm(ctx, rows, rows);
  };
  const team<collecting> ctx{0, sb::threads{1}};
  CHECK(check_lack_of_memory(start, [&](std::vector<float>& x) { normalize(ctx, x); }) > 3);
  std::vector<float> ours = start;
  std::vector<float> theirs = start;
  normalize(team<>{}, ours);
  normalize(ctx, theirs);
  CHECK(test::difference(theirs, ours) == "");
}

}  // namespace statistics_test
