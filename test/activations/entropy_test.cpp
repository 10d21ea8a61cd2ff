// Entropy and its gradient on the host.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include <samebits/algorithm/entropy.hpp>

#include "activations/inputs.hpp"
#include "reference/activations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"
#if defined(SAMEBITS_HAVE_MPFR)
#include "activations/oracle.hpp"
#endif

namespace entropy_test {

namespace sb = samebits;
using activations_test::logit_rows;
using activations_test::logits;

/// Each row's entropy, and then the gradient in row-major order. That is computed in place.
template <class Context, class T>
std::vector<T> results(const Context& ctx, const std::vector<T>& x, const std::vector<T>& dy,
                       bool column_major = false) {
  const std::size_t rows = dy.size();
  const std::size_t columns = x.size() / rows;
  std::vector<T> memory(rows * (columns + 1));
  const sb::matrix_view stored{memory.data(), rows, columns, column_major ? 1 : columns + 1,
                               column_major ? rows : 1};
  for (std::size_t i = 0; i < x.size(); ++i) stored(i / columns, i % columns) = x[i];
  std::vector<T> all(rows);
  sb::entropy(ctx, stored, all);
  sb::entropy_gradient(ctx, dy, stored, stored);
  for (std::size_t i = 0; i < x.size(); ++i) all.push_back(stored(i / columns, i % columns));
  return all;
}

template <class T>
std::vector<T> of_row(const std::vector<T>& x) {
  return results(test::alone<>, x, {1});
}

template <class T>
std::vector<T> expected(const std::vector<T>& x, const std::vector<T>& dy, bool is_exact = false) {
  const std::size_t columns = x.size() / dy.size();
  std::vector<T> all(dy.size());
  for (std::size_t i = 0; i < dy.size(); ++i) {
    const T* const first = x.data() + i * columns;
    const reference::activations::entropy<T> row{{first, first + columns}, is_exact};
    all[i] = row.value();
    for (const T slope : row.gradient(dy[i])) all.push_back(slope);
  }
  return all;
}

TEST_CASE_TEMPLATE("entropy and its gradient have the reference's bits", T, float, double) {
  const std::vector<T> dy = test::order_sensitive<T>(logit_rows);
  for (const std::size_t columns : {0U, 1U, 2U, 3U, 8U, 17U, 64U, 141U, 513U, 4099U}) {
    if (columns > 4099 / test::thrift) break;
    CAPTURE(columns);
    const std::vector<T> x = logits<T>(columns);
    const std::vector<T> wanted = expected(x, dy);
    test::for_each_isa([&] {
      CHECK(test::difference(results(test::alone<>, x, dy), wanted) == "");
      CHECK(test::difference(results(test::alone<>, x, dy, true), wanted) == "");
    });
  }
}

TEST_CASE("entropy has one result on every schedule, for many rows and for long ones") {
  for (const std::size_t rows : {1400U, 2U}) {
    const std::vector<float> x =
        test::order_sensitive<float>(70'000 / test::thrift / rows * rows, 1, 3);
    const std::vector<float> dy = test::order_sensitive<float>(rows);
    const std::vector<float> wanted = expected(x, dy);
    test::for_each_schedule(
        [&](const auto& ctx) { CHECK(test::difference(results(ctx, x, dy), wanted) == ""); });
  }
}

TEST_CASE_TEMPLATE("a masked logit adds nothing to entropy, and has no gradient", T, float,
                   double) {
  using row = std::vector<T>;
  using limits = std::numeric_limits<T>;
  const T masked = -limits::infinity();
  const T most = limits::max();
  const T nan = limits::quiet_NaN();
  const T ln2 = std::numbers::ln2_v<T>;
  CHECK(test::difference(of_row<T>({0, 0, masked}), row{ln2, 0, 0, 0}) == "");
  CHECK(test::difference(of_row<T>({most, -most, most}), row{ln2, 0, 0, 0}) == "");
  CHECK(test::difference(of_row<T>({masked, -most}), row{0, 0, 0}) == "");
  CHECK(test::difference(of_row<T>({masked, masked}), row{0, 0, 0}) == "");
  CHECK(test::difference(of_row<T>({}), row{0}) == "");
  CHECK(test::difference(of_row<T>({1, masked, -nan}), row{nan, nan, 0, nan}) == "");
  CHECK(test::difference(of_row<T>({1, masked, -masked}), row{nan, nan, 0, nan}) == "");
}

TEST_CASE("masked logits change no bit at a row's end, and under exact none anywhere") {
  const float masked = -std::numeric_limits<float>::infinity();
  const std::vector<float> x = test::order_sensitive<float>(300, 7, 1);
  const std::vector<float> plain = of_row(x);
  const std::vector<float> exact = results(test::alone<sb::exact>, x, {1});
  CHECK(test::difference(exact, expected(x, {1}, true)) == "");
  for (const std::size_t count : {1U, 13U, 300U}) {
    std::vector<float> padded = x;
    padded.resize(x.size() + count, masked);
    std::vector<float> found = of_row(padded);
    found.resize(plain.size());
    CHECK(test::difference(found, plain) == "");
    std::rotate(padded.begin() + 5, padded.begin() + 300, padded.end());
    found = results(test::alone<sb::exact>, padded, {1});
    found.erase(found.begin() + 6, found.end() - 295);
    CHECK(test::difference(found, exact) == "");
  }
}

TEST_CASE_TEMPLATE("entropy agrees with PyTorch's in double", T, float, double) {
  test::vector_case line = std::move(test::read_vectors("torch_layers.txt")[1]);
  const std::vector<float> x = line.array<float>();
  const std::vector<T> ours = results(test::alone<>, std::vector<T>(x.begin(), x.end()), {1, -2});
  const std::vector<double> theirs = line.array<double>();
  REQUIRE(ours.size() == theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    CHECK(std::abs(ours[i] - theirs[i]) <= 4 * std::numeric_limits<T>::epsilon());
  }
}

#if defined(SAMEBITS_HAVE_MPFR)
TEST_CASE_TEMPLATE("entropy keeps its digits however far one logit leads", T, float, double) {
  using activations_test::precise;
  for (int step = 0; step < 100; step += test::thrift) {
    const double lead = (sizeof(T) == 4 ? 115 : 765) * std::pow(0.93, step);
    CAPTURE(lead);
    std::vector<T> x = test::order_sensitive<T>(20, 8, 1);
    x[7] = *std::max_element(x.begin(), x.end()) + static_cast<T>(lead);
    precise others;
    precise weighted;
    const auto depth = [&](std::size_t i) { return precise{x[7]} - x[i]; };
    const auto likelihood = [&](std::size_t i) { return (0 - depth(i)).then(mpfr_exp); };
    for (std::size_t i = 0; i < x.size(); ++i) {
      others = others + (i == 7 ? 0 : likelihood(i));
      weighted = weighted + likelihood(i) * depth(i);
    }
    const precise mean = weighted / (1 + others);
    const std::vector<T> found = of_row(x);
    CHECK((mean + others.then(mpfr_log1p)).ulps_from(found[0]) <= 5);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const precise share = likelihood(i) / (1 + others);
      const double size = (share * (depth(i) + mean)).rounded();
      CHECK((share * (depth(i) - mean)).ulps_from(found[1 + i], size) <= 8);
    }
  }
}
#endif

TEST_CASE("each subnormal term of entropy is off by at most half the least subnormal") {
  constexpr int others = 1000;
  for (const double lead : {96.0, 100.0, 106.0, 110.0}) {
    CAPTURE(lead);
    std::vector<float> x(1 + others);
    x[0] = static_cast<float>(lead);
    const double wanted = others * (lead + 1) * std::exp(-lead);
    CHECK(std::abs(of_row(x)[0] - wanted) <= 0x1p-21 * wanted + others * 0x1p-150);
  }
}

TEST_CASE("entropy refuses bad arguments, and writes nothing") {
  const auto& ctx = test::alone<>;
  const std::vector<float> before = test::order_sensitive<float>(9);
  std::vector<float> all = before;
  const sb::matrix_view x{all.data(), 2, 3};
  const std::span three = std::span{all}.last(3);
  const std::span inside = std::span{all}.first(2);
  CHECK(test::message_of([&] { sb::entropy(ctx, x, three); }) ==
        "samebits::entropy: x has 2 rows but out has 3 elements");
  CHECK(test::message_of([&] { sb::entropy_gradient(ctx, three, x, x); }) ==
        "samebits::entropy_gradient: x has 2 rows but dy has 3 elements");
  CHECK(test::message_of([&] { sb::entropy_gradient(ctx, inside, x, x); }) ==
        "samebits::entropy_gradient: out overlaps dy at a distance of 0 bytes; they must be apart");
  CHECK(test::difference(all, before) == "");
}

}  // namespace entropy_test
