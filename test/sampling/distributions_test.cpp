// Every path gives the reference's bits.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/categorical.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform_int.hpp>

#include "reference/sampling.hpp"
#include "sampling/draws.hpp"
#include "support/data.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace sampling_distributions_test {

namespace sb = samebits;

namespace {

using test::difference;

/// One schedule type that stands for any, so that each sampler is compiled once.
struct any_schedule {
  std::size_t team;
  std::function<void(std::size_t, const std::function<void(std::size_t)>&)> run;

  void for_each(std::size_t tasks, const std::function<void(std::size_t)>& body) const {
    run(tasks, body);
  }
  [[nodiscard]] std::size_t concurrency() const { return team; }
};

using any_context = sb::context<sb::philox4x32, sb::fixed_tree, any_schedule>;

template <class Schedule>
any_context erased(Schedule how) {
  return any_context{0, {how.concurrency(), [how](std::size_t tasks, const auto& body) {
                           how.for_each(tasks, body);
                         }}};
}

const any_context one_thread = erased(sb::sequential{});

template <class T>
using fill_function = std::function<void(const any_context&, std::span<T>, std::uint64_t)>;

template <class T>
using draw_function = std::function<T(std::uint64_t)>;

/// Single draws, and `generate` on each instruction set, give the expected elements: over several
/// tiles, in short pieces at every alignment, and at the very end of the stream.
template <class T>
void check_paths(const fill_function<T>& fill, const draw_function<T>& single,
                 const draw_function<T>& expected) {
  constexpr std::size_t n = 4500;
  test::guarded_pages pages{n * sizeof(T)};
  for (const std::uint64_t offset : {std::uint64_t{0}, ~std::uint64_t{0} - n}) {
    CAPTURE(offset);
    const std::vector<T> wanted = reference::tabulate(n, offset, expected);
    CHECK(difference(reference::tabulate(n, offset, single), wanted) == "");
    test::for_each_isa([&] {
      const std::span<T> out = pages.place_last(std::vector<T>(n));
      fill(one_thread, out, offset);
      CHECK(difference(out, wanted) == "");
      std::fill(out.begin(), out.end(), T{});
      for (std::size_t end = n, size = 0; end != 0; end -= size) {
        size = std::min(size + 1, end);
        fill(one_thread, out.subspan(end - size, size), offset + end - size);
      }
      CHECK(difference(out, wanted) == "");
    });
  }
}

template <class Engine, class Plain, class Dist, class Reference>
void check_on(const Dist& dist, const Reference& expected) {
  using T = typename Dist::result_type;
  const sb::rng<Engine> stream{7};
  check_paths<T>(
      [&](const any_context& ctx, std::span<T> out, std::uint64_t offset) {
        sb::generate(ctx, stream, dist, out, offset);
      },
      [&](std::uint64_t i) { return dist(stream, i); },
      [&](std::uint64_t i) { return expected(reference::stream<Plain>::of_seed(7), i); });
}

template <class Dist, class Reference>
void check(const Dist& dist, const Reference& expected) {
  check_on<sb::philox4x32, reference::philox4x32>(dist, expected);
  INFO("on the lopsided engine");
  check_on<test::lopsided<>, test::plain_lopsided<>>(dist, expected);
}

/// 40,961 draws begin with the 40,960, and a length that is cut into tasks ignores the schedule.
template <class Dist>
void check_prefix_and_schedules(const Dist& dist) {
  using T = typename Dist::result_type;
  const std::vector<T> all = test::draws(dist, 140'001, 3);
  for (const std::size_t n : {40'960U, 40'961U}) {
    CHECK(difference(test::draws(dist, n, 3), std::span{all}.first(n)) == "");
  }
  for (const any_context& ctx : {erased(sb::threads{3}), erased(sb::shuffled{1})}) {
    std::vector<T> out(all.size() - 5);
    sb::generate(ctx, sb::rng<>{3}, dist, out, 5);
    CHECK(difference(out, std::span{all}.subspan(5)) == "");
  }
}

double library_erf(double x) { return sb::erf(x); }

}  // namespace
}  // namespace sampling_distributions_test

template <class Dist>
std::vector<typename Dist::result_type> test::draws(const Dist& dist, std::size_t count,
                                                    std::uint64_t seed) {
  std::vector<typename Dist::result_type> out(count);
  samebits::generate(sampling_distributions_test::one_thread, samebits::rng<>{seed}, dist, out);
  return out;
}

#define SHARE_DRAWS(Dist, T) \
  template std::vector<T> test::draws(const samebits::Dist<T>&, std::size_t, std::uint64_t)
SHARE_DRAWS(uniform_int, std::int64_t);
SHARE_DRAWS(bernoulli, std::uint8_t);
SHARE_DRAWS(normal, float);
SHARE_DRAWS(normal, double);
SHARE_DRAWS(truncated_normal, float);
SHARE_DRAWS(truncated_normal, double);
SHARE_DRAWS(exponential, float);
SHARE_DRAWS(exponential, double);
SHARE_DRAWS(gamma, float);
SHARE_DRAWS(gamma, double);
SHARE_DRAWS(poisson, std::int64_t);
SHARE_DRAWS(categorical, int);

namespace sampling_distributions_test {

TEST_CASE_TEMPLATE("uniform_int has the reference's values in every width", T, std::int8_t,
                   std::uint16_t, std::int32_t, std::int64_t, std::uint64_t) {
  constexpr T least = std::numeric_limits<T>::min();
  constexpr T most = std::numeric_limits<T>::max();
  for (const auto& range : std::vector<reference::uniform_int<T>>{
           {1, 6}, {most, most}, {least, most}, {most / 2, most}, {least + 1, most}}) {
    const sb::uniform_int<T> dist{range.low, range.high};
    CHECK(dist.low() == range.low);
    CHECK(dist.high() == range.high);
    const std::vector<T> expected = reference::tabulate(
        999, 0, [&](std::uint64_t i) { return range(reference::stream<>::of_seed(1), i); });
    CHECK(dist(sb::rng<>{1}, 998) == expected.back());
    test::for_each_isa([&] { CHECK(difference(test::draws(dist, 999, 1), expected) == ""); });
  }
}

TEST_CASE("uniform_int rejects the right words at every size of count") {
  for (const std::int64_t high : {2LL, 0xfffffffeLL, 0xffffffffLL, 1LL << 32, 1LL << 62}) {
    CAPTURE(high);
    check(sb::uniform_int<std::int64_t>{0, high}, reference::uniform_int<std::int64_t>{0, high});
  }
}

TEST_CASE("bernoulli has the reference's bits") {
  for (const double p : {0.0, 1e-300, 1e-9, 0x1.8p-16, 0.3, 0.5, 0.5 + 1e-6, 1 - 1e-9, 1.0}) {
    CAPTURE(p);
    check(sb::bernoulli<std::uint8_t>{p}, reference::bernoulli<std::uint8_t>{p});
  }
}

TEST_CASE("bernoulli gives the same values in every type") {
  const auto wanted = test::draws(sb::bernoulli<std::uint8_t>{0.3}, 999, 1);
  const auto check_type = [&]<class T>(std::vector<T> out) {
    test::for_each_isa([&] {
      sb::generate(one_thread, sb::rng<>{1}, sb::bernoulli<T>{0.3}, out);
      CHECK(out == std::vector<T>(wanted.begin(), wanted.end()));
    });
  };
  check_type(std::vector<bool>(999));
  check_type(std::vector<float>(999));
  check_type(std::vector<double>(999));
}

TEST_CASE_TEMPLATE("normal has the reference's bits", T, float, double) {
  constexpr T tiny = 1000 * std::numeric_limits<T>::denorm_min();
  check(sb::normal<T>{}, reference::normal<T>{0, 1});
  for (const auto& n : std::vector<reference::normal<T>>{{-3, T{1} / 50}, {5, 0}, {0, tiny}}) {
    CAPTURE(n.stddev);
    check(sb::normal<T>{n.mean, n.stddev}, n);
  }
}

TEST_CASE_TEMPLATE("exponential has the reference's bits", T, float, double) {
  check(sb::exponential<T>{}, reference::exponential<T>{1});
  for (const T rate : {T{3}, std::numeric_limits<T>::max()}) {
    check(sb::exponential<T>{rate}, reference::exponential<T>{rate});
  }
}

TEST_CASE_TEMPLATE("truncated_normal has the reference's bits", T, float, double) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  constexpr T huge = std::numeric_limits<T>::max() / 4;
  constexpr T small = std::numeric_limits<T>::min();
  for (const auto& [mean, stddev, low, high] :
       std::vector<std::array<T, 4>>{{0, 1, -2, 2},
                                     {1, 3, 1, infinity},
                                     {0, huge, -infinity, infinity},
                                     {0, 1, -5, -1},
                                     {0, 100, -1, 3},
                                     {0, 100, -3, 1},
                                     {0, 8, 40, 41},
                                     {0, 1, 2, 3},
                                     {7, 2, -infinity, -90},
                                     {0, huge, -small, small},
                                     {-huge, 1, 0, 1},
                                     {-huge, small, 1, 2}}) {
    const std::array<T, 4> parameters{mean, stddev, low, high};
    INFO(parameters[0], " ", parameters[1], " ", parameters[2], " ", parameters[3]);
    check(sb::truncated_normal<T>{mean, stddev, low, high},
          reference::truncated_normal<T>{mean, stddev, low, high, library_erf});
  }
}

TEST_CASE_TEMPLATE("gamma has the reference's bits", T, float, double) {
  using limits = std::numeric_limits<T>;
  for (const T shape : {limits::denorm_min(), T{1} / 300, T{0.75}, T{1}, T{40}, limits::max()}) {
    CAPTURE(shape);
    check(sb::gamma<T>{shape, 0.75}, reference::gamma<T>{shape, 0.75});
  }
}

TEST_CASE("poisson has the reference's values") {
  for (const double mean : {0.0, 1e-3, 4.5, 31.99, 32.0, 1234.5, 1e10}) {
    CAPTURE(mean);
    const sb::poisson<std::int64_t> dist{mean};
    check_on<sb::philox4x32, reference::philox4x32>(dist, reference::poisson<std::int64_t>{mean});
    // The lopsided engine comes within rounding error of ties, which this reference cannot settle.
    check_on<test::lopsided<>, test::plain_lopsided<>>(dist, [&](auto /*plain*/, std::uint64_t i) {
      const std::int64_t k = dist(sb::rng<test::lopsided<>>{7}, i);
      REQUIRE(std::abs(static_cast<double>(k) - mean) <= 15 * std::sqrt(mean) + 5);
      return k;
    });
  }
}

TEST_CASE("categorical has the reference's values, and never picks a zero weight") {
  constexpr double most = std::numeric_limits<double>::max();
  constexpr double least = std::numeric_limits<double>::denorm_min();
  std::vector<double> sparse = test::order_sensitive<double>(3000, 1, 20);
  for (double& weight : sparse) weight = std::max(weight, 0.0);
  for (const auto& weights : std::vector<std::vector<double>>{{5},
                                                              {0, 0, 1, -0.0, 3, 0, 0},
                                                              {least, most, 0, most, least},
                                                              {least, 0, 3 * least},
                                                              std::vector<double>(255, 1.999),
                                                              sparse}) {
    CAPTURE(weights.size());
    const auto table = sb::categorical_table(weights);
    const sb::categorical dist{table};
    check(dist, reference::categorical<int>{weights});
    double lightest = most;
    for (int i = 0; i < 20'000; ++i) {
      const int picked = dist(sb::rng<test::lopsided<>>{1}, i);
      lightest = std::min(lightest, weights.at(static_cast<std::size_t>(picked)));
    }
    CHECK(lightest > 0);
    if (weights[0] == least) CHECK(lightest == least);
  }
}

TEST_CASE("samplers read blocks that are wider or narrower than an attempt") {
  const sb::gamma<double> dist{1};
  check_on<sb::threefry4x64, reference::threefry4x64>(dist, reference::gamma<double>{1, 1});
  check_on<test::lopsided<1>, test::plain_lopsided<1>>(dist, reference::gamma<double>{1, 1});
}

TEST_CASE("draws keep their values under any length, offset and schedule") {
  const auto table = sb::categorical_table(std::vector{1, 2, 3});
  check_prefix_and_schedules(sb::uniform_int<std::int64_t>{0, 1LL << 62});
  check_prefix_and_schedules(sb::bernoulli<std::uint8_t>{0.1});
  check_prefix_and_schedules(sb::normal<float>{});
  check_prefix_and_schedules(sb::normal<double>{});
  check_prefix_and_schedules(sb::truncated_normal<float>{0, 1, -2, 2});
  check_prefix_and_schedules(sb::truncated_normal<float>{0, 1, 3, 4});
  check_prefix_and_schedules(sb::exponential<float>{});
  check_prefix_and_schedules(sb::gamma<float>{0.5});
  check_prefix_and_schedules(sb::poisson<std::int64_t>{3});
  check_prefix_and_schedules(sb::poisson<std::int64_t>{50});
  check_prefix_and_schedules(sb::categorical{table});
}

TEST_CASE("generate fills scattered ranges of strict values") {
  std::deque<sb::strict<float>> out(9001);
  sb::generate(one_thread, sb::rng<>{1}, sb::normal<float>{}, out);
  CHECK(difference(out, test::draws(sb::normal<float>{}, out.size(), 1)) == "");
}

TEST_CASE("generate uses the draw of a class derived from a distribution") {
  struct half_normal : sb::normal<float> {
    float operator()(const sb::rng<>& stream, std::uint64_t i) const {
      return std::abs(sb::normal<float>::operator()(stream, i));
    }
  };
  std::vector<float> expected = test::draws(sb::normal<float>{}, 100, 1);
  for (float& x : expected) x = std::abs(x);
  CHECK(difference(test::draws(half_normal{}, 100, 1), expected) == "");
}

TEST_CASE("the approximations are within 4 ulp, out to the ends of the tails") {
  const auto check_type = []<class T>(T /*type*/) {
    const sb::rng<test::lopsided<>> stream{1};
    const auto plain = reference::stream<test::plain_lopsided<>>::of_seed(1);
    const auto ulps = [](long double error, T x) {
      return std::ldexp(std::abs(error), std::numeric_limits<T>::digits - 1 - std::ilogb(x));
    };
    long double worst = 0;
    T farthest = 0;
    for (std::uint64_t i = 0; i < 100'000; ++i) {
      const reference::split_word<T> word{plain.bits<reference::word_for<T>>(i)};
      const bool refined = sizeof(T) == 4 && word.q < T{0x1p-12};
      if (word.q > T{0x1.fp-13} && word.q < T{0x1.1p-12}) continue;  // may go either way
      const long double below = refined ? plain.retry(1).bits<std::uint32_t>(i) + 0.5L : 0x1p31L;
      const long double q =
          std::ldexp(static_cast<long double>(word.k) + std::ldexp(below, -32), -word.width);
      const T e = sb::exponential<T>{}(stream, i);
      const T z = std::abs(sb::normal<T>{}(stream, i));
      const long double x = z / std::sqrt(2.0L);
      const long double miss = q < 0.5L ? std::erfc(x) - q : std::erf(x) - (1 - q);
      const long double density = std::exp(-x * x) * std::sqrt(2 / std::numbers::pi_v<long double>);
      worst = std::max({worst, ulps(e + std::log(q), e), ulps(miss / density, z)});
      farthest = std::max(farthest, z);
    }
    CHECK(worst < 4);
    CHECK(farthest > T{9.125});
  };
  check_type(float{});
  check_type(double{});
}

}  // namespace sampling_distributions_test
