#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/platform/convert.hpp>

#include "matmul/foreign_half.hpp"
#include "matmul/narrow_sums.hpp"
#include "reference/xxh64.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"

namespace matmul_half_test {
namespace {

namespace sb = samebits;
using test::bits_of;
using test::difference;
using test::foreign_half;
using test::format_of;

template <class Reduction>
using context = sb::context<sb::philox4x32, Reduction>;

template <class T, class Reduction>
void check_sums() {
  for (const std::vector<T>& values : test::narrow_inputs<T>(70'001)) {
    const std::vector<T> others = test::stored_values<T>(values.size(), 9);
    const std::vector<float> left = test::values_of(values);
    const std::vector<float> right = test::values_of(others);
    test::guarded_pages pages{2 * values.size()};
    const std::span<T> x = pages.place_last(values);
    const auto check = [&](int threads) {
      test::check_narrow_sums<T>(context<Reduction>{0, sb::threads{threads}}, x, others, left,
                                 right, [](const auto& write) {
                                   T out{};
                                   write(std::span{&out, 1});
                                   return out;
                                 });
    };
    test::for_each_isa([&] { check(1); });
    check(3);
  }
}

}  // namespace

static_assert(sb::half{1.5F}.bits() == 0x3e00 && sb::bfloat16{-3}.bits() == 0xc040);
static_assert(static_cast<float>(sb::half::from_bits(1)) == 0x1p-24F);
static_assert(sb::half{0.0F} == sb::half{-0.0} &&
              sb::half::from_bits(0x7e00) != sb::half::from_bits(0x7e00));

TEST_CASE_TEMPLATE("every 16-bit value widens exactly, and every tie rounds to even", T, sb::half,
                   sb::bfloat16) {
  constexpr reference::float16 format = format_of<T>;
  std::vector<T> all;
  for (unsigned bits = 0; bits <= 0xffff; ++bits) all.push_back(test::with_bits<T>(bits));
  const std::vector<float> values = test::values_of(all);

  // The values themselves, the ties between them, and the ties' neighbours.
  std::vector<float> floats = test::edge_values<float>();
  std::vector<double> doubles = test::edge_values<double>();
  std::vector<T> rounded = test::stored_as<T>(floats);
  std::vector<T> doubles_rounded;
  doubles_rounded.reserve(doubles.size() + 4 * std::size_t{format.infinity()});
  for (const double x : doubles) doubles_rounded.push_back(test::with_bits<T>(format.rounded(x)));
  for (unsigned bits = 0; bits < format.infinity(); ++bits) {
    const double sign = bits % 3 == 0 ? -1 : 1;
    const double tie = sign * (format.magnitude(bits) + format.magnitude(bits + 1)) / 2;
    const auto near = static_cast<float>(tie);
    floats.insert(floats.end(), {static_cast<float>(sign) * values[bits],
                                 std::nextafter(near, 0.0F), near, std::nextafter(near, 2 * near)});
    doubles.insert(doubles.end(), {sign * values[bits], std::nextafter(tie, 0.0), tie,
                                   std::nextafter(tie, 2 * tie)});
    for (const unsigned up : {0U, 0U, bits % 2, 1U}) {
      rounded.push_back(test::with_bits<T>((sign < 0 ? 0x8000 : 0) + bits + up));
      doubles_rounded.push_back(rounded.back());
    }
  }

  std::vector<float> widened(all.size());
  std::vector<T> narrowed(floats.size());
  for (const test::fp_mode& mode : test::fp_modes) {
    const test::in_mode scope{mode};
    for (std::size_t i = 0; i < all.size(); ++i) widened[i] = static_cast<float>(all[i]);
    CHECK(difference(widened, values) == "");
    for (std::size_t i = 0; i < floats.size(); ++i) narrowed[i] = T{floats[i]};
    CHECK(difference(narrowed, rounded) == "");
    for (std::size_t i = 0; i < doubles.size(); ++i) narrowed[i] = T{doubles[i]};
    CHECK(difference(narrowed, doubles_rounded) == "");
  }
  test::for_each_isa([&] {
    sb::detail::widen(all.data(), all.size(), widened.data());
    CHECK(difference(widened, values) == "");
  });
  sb::transform(context<sb::fixed_tree>{}, floats, narrowed, std::identity{});
  CHECK(difference(narrowed, rounded) == "");
}

TEST_CASE("an integer is rounded once") {
  CHECK(sb::half{2049}.bits() == 0x6800);
  CHECK(sb::half{2051U}.bits() == 0x6802);
  CHECK(sb::half{65'519}.bits() == 0x7bff);
  CHECK(sb::half{-65'520}.bits() == 0xfc00);
  constexpr std::int64_t tie = (std::int64_t{1} << 62) + (std::int64_t{1} << 54);
  CHECK(sb::bfloat16{tie}.bits() == 0x5e80);
  CHECK(sb::bfloat16{tie + 1}.bits() == 0x5e81);
  CHECK(sb::bfloat16{std::numeric_limits<std::int64_t>::min()}.bits() == 0xdf00);
  CHECK(sb::bfloat16{std::numeric_limits<std::uint64_t>::max()}.bits() == 0x5f80);
}

TEST_CASE("sums of 16-bit floats have the reference's bits") {
  check_sums<sb::half, sb::fixed_tree>();
  check_sums<sb::bfloat16, sb::fixed_tree>();
  check_sums<sb::half, sb::exact>();
  check_sums<sb::bfloat16, sb::exact>();
}

TEST_CASE("512 bfloat16 ones sum to 512 under every policy") {
  const std::vector<sb::bfloat16> ones(512, sb::bfloat16{1});
  CHECK(sb::sum(context<sb::fast_atomic>{}, ones) == 512);
  CHECK(sb::sum(context<sb::exact>{}, ones) == 512);
  CHECK(sb::reduce(ones, sb::bfloat16{0}, std::plus{}) == sb::bfloat16{512});
}

TEST_CASE("an exact sum is rounded straight to 16 bits, and a tree by way of float") {
  // Just above a tie of two bfloat16s, by less than a float can hold.
  const std::vector<sb::bfloat16> x{sb::bfloat16{1}, sb::bfloat16{0x1p-8F}, sb::bfloat16{0x1p-40F}};
  CHECK(sb::reduce(context<sb::exact>{}, x, sb::bfloat16{0}, sb::plus{}).bits() == 0x3f81);
  CHECK(sb::reduce(x, sb::bfloat16{0}, sb::plus{}).bits() == 0x3f80);
  sb::bfloat16 out[1]{};
  sb::sum_into(context<sb::exact>{}, x, out);
  CHECK(out[0].bits() == 0x3f81);
}

TEST_CASE("reduce first converts each element to a 16-bit init's type") {
  const std::vector<float> x = test::order_sensitive<float>(3000);
  const std::vector<float> rounded = test::values_of(test::stored_as<sb::half>(x));
  CHECK(sb::reduce(x, sb::half{3}, sb::plus{}).bits() ==
        reference::half.rounded(reference::tree_reduce(rounded, 3.0F, reference::plus{})));
}

TEST_CASE("16-bit floats come in any range, any type of their format, and beside floats") {
  const std::vector<foreign_half> x = test::stored_values<foreign_half>(3000, 1);
  const std::vector<float> values = test::values_of(x);
  const std::vector<float> y = test::order_sensitive<float>(3000);
  CHECK(bits_of(sb::sum(x)) == bits_of(reference::tree_sum(values)));
  CHECK(bits_of(sb::sum(std::deque<foreign_half>(x.begin(), x.end()))) ==
        bits_of(reference::tree_sum(values)));
  CHECK(bits_of(sb::dot(y, x)) == bits_of(reference::tree_dot(y, values)));
  CHECK(sb::digest(x) == reference::digest(x));
}

}  // namespace matmul_half_test
