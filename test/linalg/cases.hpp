// Checks of factorizations and Dirichlet draws against the references, for the host and the device.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <samebits/algorithm/factorizations.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/synchronize.hpp>
#include <samebits/random/beta.hpp>
#include <samebits/random/dirichlet.hpp>
#include <samebits/random/orthogonal.hpp>

#include "reference/linalg.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace linalg_test {

namespace sb = samebits;
using reference::matrix;

struct shape {
  std::size_t batches;
  std::size_t rows;
  std::size_t columns;

  [[nodiscard]] std::size_t size() const { return batches * rows * columns; }

  [[nodiscard, gnu::noinline]] std::string text() const {
    return std::to_string(batches) + " of " + std::to_string(rows) + " x " +
           std::to_string(columns) + ", ";
  }
};

template <class T>
[[gnu::noinline]] void check_same(const std::vector<T>& actual, const std::vector<T>& expected,
                                  const char* name = "the result") {
  CHECK_MESSAGE(test::difference(actual, expected) == "", doctest::String{name});
}

/// Matrices where a platform reaches them: by rows, by columns, with gaps, or with the batch last.
template <class T, class Platform>
class stored {
 public:
  [[gnu::noinline]] stored(const shape& s, std::size_t layout, const std::vector<T>& values = {})
      : shape_(s), strides_(strides_for(s, layout % 4)) {
    std::vector<T> memory(s.size() * (layout % 4 == 2 ? 2 : 1), T{77});
    for (std::size_t at = 0; at < values.size(); ++at) memory[place(at)] = values[at];
    memory_ = Platform::array(memory);
  }

  [[gnu::noinline]] sb::tensor_view<T> view() {
    return {memory_.data(), {shape_.batches, shape_.rows, shape_.columns}, strides_};
  }

  [[nodiscard, gnu::noinline]] std::vector<T> values() const {
    const std::vector<T> memory = Platform::read(memory_);
    std::vector<T> all(shape_.size());
    for (std::size_t at = 0; at < all.size(); ++at) all[at] = memory[place(at)];
    return all;
  }

 private:
  static sb::per_axis<> strides_for(const shape& s, std::size_t layout) {
    if (layout == 1) return {s.rows * s.columns, 1, s.rows};
    if (layout == 3) return {1, s.columns * s.batches, s.batches};
    return {s.rows * s.columns << layout / 2, s.columns << layout / 2, 1 << layout / 2};
  }

  [[nodiscard]] std::size_t place(std::size_t at) const {
    const std::size_t row = at / shape_.columns;
    return row / shape_.rows * strides_[0] + row % shape_.rows * strides_[1] +
           at % shape_.columns * strides_[2];
  }

  shape shape_;
  sb::per_axis<> strides_;
  decltype(Platform::array(std::vector<T>{})) memory_;
};

template <class T>
[[gnu::noinline]] matrix<T> matrix_of(const std::vector<T>& all, const shape& s,
                                      std::size_t number) {
  const T* const first = all.data() + number * s.rows * s.columns;
  return {s.rows, s.columns, {first, first + s.rows * s.columns}};
}

template <class T>
[[gnu::noinline]] void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

template <class T>
std::vector<T> seeded(const shape& s, std::uint64_t seed) {
  return test::order_sensitive<T>(s.size(), seed, 2);
}

/// Each triangle stands for a positive definite matrix, and is well conditioned.
template <class T>
std::vector<T> dominant(std::size_t batches, std::size_t n, std::uint64_t seed) {
  std::vector<T> a = seeded<T>({batches, n, n}, seed);
  for (std::size_t at = 0; at < a.size(); ++at) {
    a[at] = at / n % n == at % n ? std::abs(a[at]) + 8 : a[at] / static_cast<T>(n);
  }
  return a;
}

/// By its number, a matrix is huge, tiny, subnormal, triangular, graded, of rank 1, 0, or has NaN.
template <class T>
std::vector<T> hard(const shape& s) {
  constexpr int top = std::numeric_limits<T>::max_exponent;
  std::vector<T> a = seeded<T>(s, 5);
  for (std::size_t at = 0; at < a.size(); ++at) {
    const std::size_t i = at / s.columns % s.rows;
    const std::size_t j = at % s.columns;
    const T choices[] = {std::ldexp(a[at], top - 10),
                         std::ldexp(a[at], 30 - top),
                         std::ldexp(a[at], -5 - top),
                         i > j ? a[at] * 0 : a[at],
                         i > j ? std::ldexp(a[at], 20 - top) : a[at],
                         static_cast<T>((i + 1) * (j + 2)),
                         0,
                         i == 1 && j == 1 ? test::from_bits<T>(test::special<T>::odd_nan) : a[at]};
    a[at] = choices[at / s.columns / s.rows % 8];
  }
  return a;
}

// Each check computes the reference once. `each(body)` calls `body(ctx)` for the contexts to try,
// and each call takes the next layouts.

template <class T, class Platform, class Each>
void check_qr(const Each& each, const shape& s, bool complete, const std::vector<T>& values) {
  INFO(s.text(), complete);
  const std::size_t inner = complete ? s.rows : std::min(s.rows, s.columns);
  std::vector<T> all_q;
  std::vector<T> all_r;
  for (std::size_t b = 0; b < s.batches; ++b) {
    reference::householder<T> expected{matrix_of(values, s, b), inner};
    append(all_q, expected.q().cells);
    append(all_r, expected.r().cells);
  }
  std::size_t layout = s.rows;
  each([&](const auto& ctx) {
    stored<T, Platform> a{s, ++layout, values};
    stored<T, Platform> q{{s.batches, s.rows, inner}, layout + s.columns};
    stored<T, Platform> r{{s.batches, inner, s.columns}, layout / 2};
    sb::qr(ctx, a.view(), q.view(), r.view());
    check_same(q.values(), all_q, "q");
    check_same(r.values(), all_r, "r");
    if (layout % 4 != 0 || inner != s.rows) return;
    sb::qr(ctx, a.view(), a.view());
    check_same(a.values(), all_r);
  });
}

template <class T, class Platform, class Each>
void check_cholesky(const Each& each, const shape& s, bool upper, const std::vector<T>& values) {
  INFO(s.text(), upper);
  std::vector<T> all;
  std::vector<int> statuses(s.batches);
  std::string message = "nothing was thrown";
  for (std::size_t b = 0; b < s.batches; ++b) {
    const matrix<T> a = matrix_of(values, s, b);
    const matrix<T> l = reference::cholesky(upper ? a.transposed() : a, statuses[b]);
    append(all, (upper ? l.transposed() : l).cells);
    if (statuses[b] == 0 || message[0] != 'n') continue;
    message = "samebits::cholesky: matrix " + std::to_string(b) +
              " of a is not positive definite: the pivot in row " +
              std::to_string(statuses[b] - 1) + " is not positive";
  }
  std::size_t layout = s.rows;
  each([&](const auto& ctx) {
    stored<T, Platform> a{s, ++layout, values};
    stored<T, Platform> l{s, layout / 2};
    auto status = Platform::array(std::vector<int>(s.batches, -1));
    sb::cholesky(ctx, a.view(), l.view(), status, {.upper = upper});
    check_same(l.values(), all);
    check_same(Platform::read(status), statuses, "status");
    CHECK(test::message_of([&] {
            sb::cholesky(ctx, a.view(), a.view(), {.upper = upper});
            sb::synchronize(ctx);
          }) == message);
    check_same(a.values(), message[0] == 'n' ? all : values);
  });
}

/// With an odd number of columns, all share one matrix.
template <class T, class Platform, class Each>
void check_solve(const Each& each, const shape& s, sb::triangular_solve_options options,
                 bool has_edges = false) {
  INFO(s.text(), options.upper);
  const shape square{s.columns % 2 == 0 ? s.batches : 1, s.rows, s.rows};
  std::vector<T> triangles = dominant<T>(square.batches, s.rows, 3);
  std::vector<T> values = seeded<T>(s, 4);
  for (std::size_t at = 0; at < triangles.size(); ++at) {
    const std::size_t i = at / s.rows % s.rows;
    const std::size_t j = at % s.rows;
    if (i == j ? options.unit_diagonal : (i > j) == options.upper) triangles[at] = NAN;
  }
  if (has_edges) {
    const std::vector<T> edges = test::edge_values<T>();
    for (std::size_t at = 0; at < values.size(); at += 5) values[at] = edges[at % edges.size()];
    triangles.back() = 0;
  }
  std::vector<T> all;
  for (std::size_t b = 0; b < s.batches; ++b) {
    append(all, reference::triangular_solve(matrix_of(triangles, square, b % square.batches),
                                            matrix_of(values, s, b), options.upper,
                                            options.unit_diagonal)
                    .cells);
  }
  std::size_t layout = s.rows;
  each([&](const auto& ctx) {
    stored<T, Platform> a{square, ++layout, triangles};
    stored<T, Platform> b{s, layout + s.columns, values};
    stored<T, Platform> apart{s, layout / 2};
    stored<T, Platform>& x = layout % 3 == 0 ? b : apart;
    sb::triangular_solve(ctx, a.view(), b.view(), x.view(), options);
    check_same(x.values(), all);
  });
}

template <class T, class Platform, class Each>
void check_orthogonal(const Each& each, std::size_t rows, std::size_t columns) {
  const auto expected =
      reference::orthogonal<T>(reference::stream<>::of_seed(3), rows, columns, 1.5);
  std::size_t layout = rows;
  each([&](const auto& ctx) {
    stored<T, Platform> out{{1, rows, columns}, ++layout};
    sb::orthogonal(ctx, sb::rng<>{3}, out.view().select(0, 0), 1.5);
    check_same(out.values(), expected.cells);
  });
}

template <class T>
std::vector<T> concentrations(std::size_t count, std::size_t first) {
  using limits = std::numeric_limits<T>;
  const T choices[] = {0.5,
                       3,
                       T(0.001),
                       T(0.002),
                       1,
                       limits::denorm_min(),
                       2 * limits::denorm_min(),
                       T(0.9),
                       100,
                       limits::max(),
                       limits::max(),
                       T(0.05),
                       2};
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = choices[(first + i) % (count > 99 ? 9 : 13)];
  return values;
}

template <class T, class Platform, class Each>
void check_dirichlet(const Each& each, std::size_t rows, std::size_t size, std::uint64_t offset) {
  INFO(rows, " x ", size, " of ", sizeof(T), " bytes");
  const shape given{1, size % 2 == 0 ? rows : 1, size};
  const std::vector<T> shapes = concentrations<T>(given.size(), size);
  std::vector<T> all;
  for (std::size_t i = 0; i < rows; ++i) {
    append(all,
           reference::dirichlet(reference::stream<>::of_seed(3),
                                matrix_of(shapes, {0, 1, size}, i % given.rows).cells, offset + i));
  }
  std::size_t layout = rows;
  each([&](const auto& ctx) {
    stored<T, Platform> in{given, ++layout, shapes};
    stored<T, Platform> apart{{1, rows, size}, layout / 2};
    stored<T, Platform>& out = given.rows == rows && layout % 2 == 0 ? in : apart;
    sb::dirichlet(ctx, sb::rng<>{3}, in.view(), out.view(), offset);
    check_same(out.values(), all);
  });
}

template <class T, class Platform, class Each>
void check_beta(const Each& each, T a, T b, std::size_t count, std::uint64_t offset) {
  INFO(a, " and ", b);
  const std::vector<T> all = reference::tabulate(count, offset, [&](std::uint64_t i) {
    return reference::dirichlet<T>(reference::stream<>::of_seed(3), {a, b}, i)[0];
  });
  const sb::beta_distribution dist{a, b};
  CHECK(test::bits_of(dist(sb::rng<>{3}, offset + count - 1)) == test::bits_of(all.back()));
  each([&](const auto& ctx) {
    auto out = Platform::template zeros<T>(count);
    sb::generate(ctx, sb::rng<>{3}, dist, out, offset);
    check_same(Platform::read(out), all);
  });
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) result[i] = static_cast<To>(values[i]);
  return result;
}

/// From half to bfloat16, each call gives its rounded result for float.
template <class Platform, class Context>
void check_16_bits(const Context& ctx, std::size_t batches, std::size_t n) {
  const shape s{batches, n, n};
  const auto values = converted<sb::half>(dominant<float>(batches, n, 6));
  stored<sb::half, Platform> narrow{s, 1, values};
  stored<float, Platform> wide{s, 0, converted<float>(values)};
  stored<sb::bfloat16, Platform> out{s, 0};
  stored<float, Platform> exact{s, 0};
  const auto compare = [&](const auto& call) {
    call(narrow.view(), out.view());
    call(wide.view(), exact.view());
    check_same(out.values(), converted<sb::bfloat16>(exact.values()));
  };
  compare([&](auto a, auto r) { sb::qr(ctx, a, r); });
  compare([&](auto a, auto l) { sb::cholesky(ctx, a, l); });
  compare([&](auto a, auto x) { sb::triangular_solve(ctx, a, a, x, {.upper = true}); });
}

template <class Platform, class Context>
void check_bad_concentration(const Context& ctx) {
  stored<float, Platform> in{{1, 2, 2}, 0, {1, 2, 0, NAN}};
  stored<float, Platform> out{{1, 2, 2}, 0};
  CHECK(test::message_of([&] {
          sb::dirichlet(ctx, sb::rng<>{3}, in.view(), out.view());
          sb::synchronize(ctx);
        }) ==
        "samebits::dirichlet: concentrations must be positive and finite, but the one for element "
        "2 of out is 0");
  check_same(out.values(), std::vector<float>(4, 77));
}

/// Matrices 2 and 4 fail, late and early, and one has an infinite pivot.
template <class T>
std::vector<T> indefinite(std::size_t n) {
  std::vector<T> a = dominant<T>(5, n, 7);
  a[0] = std::numeric_limits<T>::infinity();
  a[3 * n * n - 1] = 0;
  a[4 * n * n + n + 1] = NAN;
  return a;
}

}  // namespace linalg_test
