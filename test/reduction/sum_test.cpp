// sum and dot against the references, under both reproducible reductions.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/reduce.hpp>
#include <samebits/algorithm/sum.hpp>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/data.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace reduction_sum_test {
namespace {

namespace sb = samebits;
using test::bits_of;
using test::from_bits;

/// The four results for one pair of arrays.
template <class T>
struct totals {
  using total = reference::total_t<T>;
  static_assert(std::is_same_v<total, decltype(sb::sum(std::span<const T>{}))>);

  total tree_sum;
  total tree_dot;
  total exact_sum;
  total exact_dot;

  totals(std::span<const T> x, std::span<const T> y) {
    const std::vector<total> a = reference::addends(x);
    const std::vector<total> b = reference::addends(y);
    tree_sum = reference::tree_sum(a);
    tree_dot = reference::tree_dot(a, b);
    exact_sum = reference::exact_sum(a);
    exact_dot = reference::exact_dot(a, b);
  }

  template <class Schedule>
  void check(const Schedule& how, std::span<const T> x, std::span<const T> y) const {
    const sb::context<sb::philox4x32, sb::fixed_tree, Schedule> tree{0, how};
    const sb::context<sb::philox4x32, sb::exact, Schedule> exact{0, how};
    const std::size_t n = x.size();
    CAPTURE(n);
    test::for_each_isa([&] {
      CHECK(bits_of(sb::sum(tree, x)) == bits_of(tree_sum));
      CHECK(bits_of(sb::dot(tree, x, y)) == bits_of(tree_dot));
      CHECK(bits_of(sb::sum(exact, x)) == bits_of(exact_sum));
      CHECK(bits_of(sb::dot(exact, x, y)) == bits_of(exact_dot));
    });
  }
};

template <class T>
void check_alone(const std::vector<T>& x, const std::vector<T>& y) {
  totals<T>{x, y}.check(sb::sequential{}, x, y);
}

template <class T>
void check_everywhere(const std::vector<T>& x, const std::vector<T>& y) {
  const totals<T> expected{x, y};
  test::for_each_schedule([&](const auto& ctx) { expected.check(ctx.schedule(), x, y); });
}

template <class T>
std::vector<T> repeated(const std::vector<T>& values, std::size_t times) {
  std::vector<T> all;
  while (times-- != 0) all.insert(all.end(), values.begin(), values.end());
  return all;
}

/// The files let any NaN stand for the canonical one.
template <class T>
void check_vector(test::vector_case& line, bool products) {
  const std::string name = line.word();
  CAPTURE(name);
  const T expected = reference::canonical(line.value<T>());
  const std::size_t times = line.decimal();
  if (test::thrift > 1 && times > 1000) return;
  const std::vector<T> x = repeated(line.array<T>(), times);
  const std::vector<T> y =
      products ? repeated(line.array<T>(), times) : std::vector<T>(x.size(), 1);
  const totals<T> plain{x, y};
  CHECK(bits_of(products ? plain.exact_dot : plain.exact_sum) == bits_of(expected));
  test::for_each_schedule([&](const auto& ctx) { plain.check(ctx.schedule(), x, y); });

  // Most cases are too short for the vector kernels, so they also run among terms of -0.
  if (x.empty() || x.size() > 1000) return;
  std::vector<T> wide_x(3000, -T{0});
  std::vector<T> wide_y(3000, 1);
  std::copy(x.begin(), x.end(), wide_x.begin() + 1023);
  std::copy(y.begin(), y.end(), wide_y.begin() + 1023);
  const totals<T> wide{wide_x, wide_y};
  CHECK(bits_of(products ? wide.exact_dot : wide.exact_sum) == bits_of(expected));
  wide.check(sb::sequential{}, wide_x, wide_y);
}

}  // namespace

TEST_CASE_TEMPLATE("the test data shows a wrong order", T, float, double) {
  int differing = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto x = test::order_sensitive<T>(1000, seed);
    differing += std::accumulate(x.begin(), x.end(), T{0}) != reference::tree_sum(x) ? 1 : 0;
  }
  CHECK(differing >= 15);
}

TEST_CASE("the tree splits at the largest power of two below the length") {
  const std::vector<float> x{0x1p24F, 1, 1, 1, -0x1p24F, 1};
  CHECK(sb::sum(x) == 3);  // ((2^24 + 1) + (1 + 1)) + (-2^24 + 1), where the first 1 is lost
  CHECK(sb::sum(test::alone<sb::exact>, x) == 4);
}

TEST_CASE("exact passes the vector files") {
  for (const bool products : {false, true}) {
    for (test::vector_case& line :
         test::read_vectors(products ? "exact_dot.txt" : "exact_sum.txt")) {
      const std::string type = line.word();
      CAPTURE(type);
      (type == "f32" ? check_vector<float> : check_vector<double>)(line, products);
    }
  }
}

TEST_CASE_TEMPLATE("boundary sizes, under every schedule", T, float, double, std::int32_t) {
  for (const std::size_t n : test::boundary_sizes(1 << 17)) {
    check_everywhere(test::order_sensitive<T>(n, n), test::order_sensitive<T>(n, n + 1));
  }
  constexpr std::size_t many = 1'000'003 / test::thrift;
  check_everywhere(test::order_sensitive<T>(many, 1), test::order_sensitive<T>(many, 2));
}

TEST_CASE_TEMPLATE("every small size, with nothing read past either end", T, float, double,
                   std::int8_t, std::uint16_t, std::int32_t, std::uint64_t) {
  test::guarded_pages left{8000};
  test::guarded_pages right{8000};
  for (std::size_t n = 0; n <= 600; n += n < 40 ? 1 : test::thrift) {
    const auto x = test::order_sensitive<T>(n, n);
    const auto y = test::order_sensitive<T>(n, n + 1);
    const totals<T> expected{x, y};
    expected.check(sb::sequential{}, left.place(x, 0), right.place_last(y));
    expected.check(sb::sequential{}, left.place_last(x), right.place(y, 0));
  }
}

TEST_CASE_TEMPLATE("the greatest and least integers overflow nothing on the way to 64 bits", T,
                   std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                   std::uint32_t) {
  using total = reference::total_t<T>;
  // More terms than a vector's lanes of 32 bits can take.
  constexpr std::size_t n = (std::size_t{1} << 21) / test::thrift + 1001;
  for (const T value : {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()}) {
    const std::vector<T> x(n, value);
    const auto wide = static_cast<std::uint64_t>(total{value});
    test::for_each_isa([&] {
      CHECK(sb::sum(test::alone<>, x) == static_cast<total>(n * wide));
      CHECK(sb::dot(test::alone<>, x, x) == static_cast<total>(n * wide * wide));
    });
  }
  const auto x = test::order_sensitive<T>(1000, 1);
  const auto y = test::order_sensitive<T>(1000, 2);
  const total expected = reference::tree_dot(reference::addends(x), reference::addends(y));
  test::for_each_isa([&] { CHECK(sb::dot(test::alone<>, x, y) == expected); });
}

TEST_CASE("integers are added in the type of an integer out") {
  const std::vector<std::uint8_t> pixels(1000, 200);
  CHECK(sb::sum(test::alone<sb::fast_atomic>, pixels) == 200'000);
  std::uint8_t same[1]{};
  std::int32_t wider[1]{};
  sb::sum_into(test::alone<>, pixels, same);
  CHECK(same[0] == 200'000 % 256);
  sb::sum_into(test::alone<>, pixels, wider);
  CHECK(wider[0] == 200'000);
  sb::dot_into(test::alone<>, pixels, pixels, wider);
  CHECK(wider[0] == 40'000'000);
}

TEST_CASE_TEMPLATE("every misalignment", T, float, double, std::int8_t) {
  for (const std::size_t n : {191U, 192U, 767U, 768U, 1023U, 1024U, 2047U, 2048U, 2049U, 2304U,
                              4099U, 8191U, 16384U, 40'001U}) {
    if (n > 40'001 / test::thrift) continue;
    const auto x = test::order_sensitive<T>(n, n);
    const auto y = test::order_sensitive<T>(n, n + 1);
    const totals<T> expected{x, y};
    test::guarded_pages left{n * sizeof(T) + 64};
    test::guarded_pages right{n * sizeof(T) + 64};
    constexpr std::size_t most = 64 / sizeof(T);
    for (std::size_t shift = 0; shift <= most; ++shift) {
      CAPTURE(shift);
      expected.check(sb::sequential{}, left.place(x, shift), right.place(y, shift * 3 % most));
    }
    expected.check(sb::sequential{}, left.place_last(x), right.place_last(y));
  }
}

TEST_CASE_TEMPLATE("arrays beyond the caches, with nothing read past either end", T, float,
                   double) {
  const std::size_t n = (std::size_t{1} << 20) / sizeof(T) / test::thrift + 16 / sizeof(T);
  const auto x = test::order_sensitive<T>(n, 1);
  const auto y = test::order_sensitive<T>(n, 2);
  const totals<T> expected{x, y};
  test::guarded_pages left{n * sizeof(T)};
  test::guarded_pages right{n * sizeof(T)};
  expected.check(sb::sequential{}, left.place(x, 0), right.place_last(y));
  expected.check(sb::sequential{}, left.place_last(x), right.place(y, 0));
}

#ifdef SAMEBITS_X86_KERNELS
TEST_CASE_TEMPLATE("the kernel that only AMD's processors choose is right on any", T, float,
                   double) {
  if (!sb::isa_available(sb::isa::avx2)) return;
  using sb::detail::leaves;
  using sb::detail::avx2::fold_in_parts;
  constexpr std::size_t n = 3 * sb::detail::parts_step;
  const auto x = test::order_sensitive<T>(n, 1);
  const auto y = test::order_sensitive<T>(n, 2);
  std::vector<T> subtrees(n >> 2 * sb::detail::avx2::group_depth<T>);
  fold_in_parts<sb::plus>(n, leaves<T, false>{x.data()}, subtrees.data());
  CHECK(bits_of(reference::tree_sum(subtrees)) == bits_of(reference::tree_sum(x)));
  fold_in_parts<sb::plus>(n, leaves<T, true>{x.data(), y.data()}, subtrees.data());
  CHECK(bits_of(reference::tree_sum(subtrees)) == bits_of(reference::tree_dot(x, y)));
}
#endif

TEST_CASE_TEMPLATE("short sums ignore the caller's mode, and keep it", T, float, double) {
  for (const auto& x : {test::order_sensitive<T>(100), test::tiny<T>(100)}) {
    const auto y = test::near_one<T>(x.size());
    const totals<T> expected{x, y};
    for (const test::fp_mode& mode : test::fp_modes) {
      CAPTURE(mode.name);
      const test::in_mode callers{mode};
      expected.check(sb::sequential{}, x, y);
      CHECK(test::current_mode() == mode);
    }
  }
}

TEST_CASE_TEMPLATE("fast_atomic adds each term once, and reads nothing past either end", T, float,
                   double) {
  constexpr std::size_t most = 100'003;
  test::guarded_pages left{most * sizeof(T) + 64};
  test::guarded_pages right{most * sizeof(T)};
  test::dice roll{4};
  const auto check = [&](std::size_t n) {
    CAPTURE(n);
    std::vector<T> x(n);
    std::vector<T> y(n);
    for (T& value : x) value = static_cast<T>(1 + roll.below(9));  // every order is exact
    for (T& value : y) value = static_cast<T>(1 + roll.below(9));
    const T total = reference::tree_sum(x);
    const T products = reference::tree_dot(x, y);
    const auto a = left.place(x, n % (64 / sizeof(T)));
    const auto b = right.place_last(y);
    test::for_each_isa([&] {
      CHECK(sb::sum(test::alone<sb::fast_atomic>, a) == total);
      CHECK(sb::sum(test::alone<sb::fast_atomic>, b) == reference::tree_sum(y));
      CHECK(sb::dot(test::alone<sb::fast_atomic>, a, b) == products);
      CHECK(sb::dot(test::alone<sb::fast_atomic>, b, a) == products);
    });
  };
  for (std::size_t n = 0; n <= 700; n += n < 40 ? 1 : test::thrift) check(n);
  for (const std::size_t n : {std::size_t{16384}, std::size_t{16385}, most}) check(n);
}

TEST_CASE_TEMPLATE("fast_atomic keeps -0, subnormals and the one NaN in any mode", T, float,
                   double) {
  const auto sum = [](const std::vector<T>& x) {
    return bits_of(sb::sum(test::alone<sb::fast_atomic>, x));
  };
  for (const std::size_t n : {3U, 100U, 1000U, 20'000U}) {
    CAPTURE(n);
    const std::vector<T> zeros(n, -T{0});
    const std::vector<T> specks(n, from_bits<T>(1));
    const std::vector<T> huge(n, T{0x1p120F});
    const T products = reference::tree_dot(specks, huge);
    std::vector<T> inexact(n, 0);
    inexact.front() = 1;
    inexact.back() = T{0x1p-80F};
    std::vector<T> opposed(n, 1);
    opposed.front() = from_bits<T>(test::special<T>::infinity);
    opposed.back() = -opposed.front();
    for (const test::fp_mode& mode : test::fp_modes) {
      CAPTURE(mode.name);
      const test::in_mode callers{mode};
      test::for_each_isa([&] {
        CHECK(sum(zeros) == test::special<T>::sign);
        CHECK(sum(specks) == n);
        CHECK(bits_of(sb::dot(test::alone<sb::fast_atomic>, specks, huge)) == bits_of(products));
        CHECK(sum(inexact) == test::special<T>::one);
        CHECK(sum(opposed) == test::special<T>::nan);
      });
    }
  }
}

TEST_CASE_TEMPLATE("fast_atomic takes the tree at every size on request", T, float, double) {
  const bool before = sb::determinism_enabled();
  sb::enable_determinism();
  for (const std::size_t n : {100U, 1000U, 20'000U}) {
    const auto x = test::order_sensitive<T>(n, 1);
    const auto y = test::order_sensitive<T>(n, 2);
    CHECK(bits_of(sb::sum(test::alone<sb::fast_atomic>, x)) == bits_of(reference::tree_sum(x)));
    CHECK(bits_of(sb::dot(test::alone<sb::fast_atomic>, x, y)) ==
          bits_of(reference::tree_dot(x, y)));
  }
  sb::enable_determinism(before);
}

TEST_CASE_TEMPLATE("a short exact sum is right beside a tie, and counts its init", T, float,
                   double) {
  constexpr T half_unit = std::numeric_limits<T>::epsilon() / 2;
  for (const std::size_t n : {std::size_t{3}, std::size_t{100}, sb::detail::most_to_estimate<T>,
                              sb::detail::most_to_estimate<T> + 1}) {
    for (const T speck : {T{0}, from_bits<T>(1), -from_bits<T>(1)}) {
      std::vector<T> x(n, 0);
      x[0] = speck;
      x[n / 2] = half_unit;
      x[n - 1] = 1;
      check_alone(x, x);
      const T expected = reference::exact_sum(x);
      x[0] = 0;
      test::for_each_isa([&] {
        CHECK(bits_of(sb::reduce(test::alone<sb::exact>, x, speck, sb::plus{})) ==
              bits_of(expected));
      });
    }
  }
}

TEST_CASE_TEMPLATE("subnormals are kept", T, float, double) {
  for (const std::size_t n : {1U, 2U, 17U, 1025U, 70'001U / test::thrift}) {
    check_everywhere(test::tiny<T>(n, n), test::near_one<T>(n));
    check_everywhere(test::tiny<T>(n, n), test::tiny<T>(n));
    CHECK(bits_of(sb::sum(std::vector<T>(n, from_bits<T>(1)))) == n);
  }
}

TEST_CASE_TEMPLATE("a sum is -0 only if every term is", T, float, double) {
  for (const std::size_t n : test::boundary_sizes(1 << 16)) {
    std::vector<T> x(n, -T{0});
    const std::vector<T> ones(n, 1);
    CHECK(bits_of(sb::sum(x)) == (n == 0 ? 0 : test::special<T>::sign));
    check_everywhere(x, ones);
    if (n == 0) continue;
    x[n * 2 / 3] = 0;
    CHECK(bits_of(sb::sum(x)) == 0);
    check_everywhere(x, ones);
  }
}

TEST_CASE_TEMPLATE("each pair of special values, at each kind of position", T, float, double) {
  test::dice roll{1};
  for (const T a : test::edge_values<T>()) {
    check_alone<T>({a}, {1});
    for (const T b : test::edge_values<T>()) {
      CAPTURE(bits_of(a));
      CAPTURE(bits_of(b));
      check_alone<T>({a, b}, {b, a});
      for (const bool among_zeros : {false, true}) {
        const std::size_t n = 2 + roll.size(12);
        auto x = among_zeros ? std::vector<T>(n, -T{0}) : test::order_sensitive<T>(n, n);
        auto y = test::near_one<T>(n);
        const std::size_t place = roll.below(n);
        x[place] = a;
        x[roll.below(n)] = b;
        y[place] = b;
        check_alone(x, y);
      }
    }
  }
}

TEST_CASE_TEMPLATE("infinities in different tasks meet as NaN", T, float, double) {
  auto x = test::order_sensitive<T>(100'000 / test::thrift);
  x.front() = from_bits<T>(test::special<T>::infinity);
  check_everywhere(x, x);
  x.back() = -x.front();
  check_everywhere(x, x);
  CHECK(bits_of(sb::sum(x)) == test::special<T>::nan);
}

TEST_CASE_TEMPLATE("exact loses no bit, whatever exponents a tile spans", T, float, double) {
  constexpr std::uint64_t top = 2 * test::special<T>::bias;
  test::dice roll{2};
  for (int trial = 0; trial < 600 / test::thrift; ++trial) {
    CAPTURE(trial);
    const std::uint64_t span = std::min<std::uint64_t>(roll.size(11), top);
    const std::uint64_t lowest = trial % 3 == 0   ? 0
                                 : trial % 3 == 1 ? top - span
                                                  : roll.below(top - span + 1);
    const std::size_t half = 1 + roll.size(11);
    auto x = test::with_exponents<T>(half, roll.next(), lowest, lowest + span);
    auto y = trial % 2 == 0 ? test::order_sensitive<T>(half, roll.next(), roll.below(60))
                            : test::full_range<T>(half, roll.next());
    // All but the least value cancel, so a bit that is dropped anywhere becomes the result.
    const auto least =
        std::min_element(x.begin(), x.end(), [](T a, T b) { return std::fabs(a) < std::fabs(b); }) -
        x.begin();
    for (std::size_t i = half; i-- != 0;) {
      x.push_back(i == static_cast<std::size_t>(least) ? 0 : -x[i]);
      y.push_back(y[i]);
    }
    CHECK(bits_of(sb::sum(test::alone<sb::exact>, x)) == bits_of(*(x.begin() + least) + T{0}));
    check_alone(x, y);
  }
}

TEST_CASE_TEMPLATE("exact keeps full tiles of the largest significand", T, float, double) {
  using special = test::special<T>;
  for (std::uint64_t gap = 0; gap < 120; ++gap) {
    for (const std::uint64_t sign : {std::uint64_t{0}, special::sign}) {
      CAPTURE(gap);
      const T large = from_bits<T>(sign | (special::one - 1));
      std::vector<T> x(2048, large);
      x[5] = from_bits<T>(special::one - 1 - gap * special::min_normal);
      x.resize(4095, -large);
      check_alone(x, std::vector<T>(x.size(), large));
    }
  }
}

TEST_CASE_TEMPLATE("exact keeps full tiles of one value beside the extremes", T, float, double) {
  using special = test::special<T>;
  constexpr std::uint64_t top = 2 * special::bias;
  for (std::uint64_t field = 0; field <= top; field += field % 16 == 15 ? 1 : 15) {
    for (const std::uint64_t sign : {std::uint64_t{0}, special::sign}) {
      CAPTURE(field);
      // The second tile is narrow, so the two take different ways and must cancel.
      const T value = from_bits<T>(sign | ((field + 1) * special::min_normal - 1));
      std::vector<T> x(1024, value);
      x[1] = from_bits<T>(special::infinity - 1);
      x[2] = -x[1];
      x[3] = from_bits<T>(3);
      x.resize(2045, -value);
      test::for_each_isa([&] { CHECK(bits_of(sb::sum(test::alone<sb::exact>, x)) == 3); });
    }
  }
}

TEST_CASE_TEMPLATE("random sizes, data and schedules", T, float, double) {
  test::dice roll{3};
  for (int trial = 0; trial < 200 / test::thrift; ++trial) {
    CAPTURE(trial);
    const std::size_t n = roll.size(18);
    const auto x = test::order_sensitive<T>(n, roll.next(), roll.below(50));
    const auto y = test::order_sensitive<T>(n, roll.next(), roll.below(10));
    const totals<T> expected{x, y};
    expected.check(sb::threads{1 + roll.below(9)}, x, y);
    expected.check(sb::shuffled{roll.next()}, x, y);
  }
}

}  // namespace reduction_sum_test
