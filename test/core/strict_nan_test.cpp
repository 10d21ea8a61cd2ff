// A strict<T> may hold any NaN, and nothing that reads it may show which.
#include <doctest/doctest.h>

#include <cstddef>
#include <deque>
#include <sstream>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/audit/snapshot.hpp>

#include "reference/xxh64.hpp"
#include "support/data.hpp"
#include "support/schedules.hpp"

namespace core_strict_nan_test {

namespace sb = samebits;
using test::bits_of;
using test::special;

template <class T>
sb::strict<T> odd_nan() {
  return test::from_bits<T>(special<T>::odd_nan);
}

TEST_CASE_TEMPLATE("a strict NaN is read as the canonical one", T, float, double) {
  const sb::strict<T> odd = odd_nan<T>();
  REQUIRE(bits_of(odd) == special<T>::odd_nan);
  CHECK(bits_of(odd.value()) == special<T>::nan);
  CHECK(bits_of(static_cast<float>(odd)) == special<float>::nan);
  CHECK(bits_of(static_cast<double>(odd)) == special<double>::nan);
  CHECK_FALSE(signbit(odd));
  CHECK(copysign(2, odd) == 2);
  CHECK_FALSE(signbit(copysign(odd, -1)));
  CHECK(bits_of(sb::fabs(test::from_bits<T>(special<T>::odd_nan))) == special<T>::nan);
  std::ostringstream text;
  text << odd;
  CHECK(text.str() == "nan");
}

TEST_CASE_TEMPLATE("digests see the canonical NaN in a strict", T, float, double) {
  for (const std::size_t n : {1U, 512U, 513U, 1500U}) {
    std::vector<T> plain = test::order_sensitive<T>(n);
    plain[n / 3] = -T{0};
    std::vector<sb::strict<T>> x(plain.begin(), plain.end());
    plain.front() = plain.back() = test::from_bits<T>(special<T>::nan);
    x.front() = test::from_bits<T>(special<T>::signalling_nan);
    x.back() = odd_nan<T>();
    CHECK(sb::digest(test::alone<>, x) == reference::digest(plain));
    CHECK(sb::digest(test::alone<>, std::deque(x.begin(), x.end())) == reference::digest(plain));

    sb::detail::snapshot first;
    sb::detail::snapshot second;
    first.add(plain);
    second.add(x);
    CHECK(second.difference_from(first) == "");
  }
}

TEST_CASE("algorithms that only pass a strict NaN on give the canonical one") {
  const std::vector<sb::strict<float>> x{odd_nan<float>()};
  std::vector<float> out(1);
  const auto is_canonical = [&] {
    const test::pattern written = bits_of(out[0]);
    out[0] = 0;
    return written == special<float>::nan;
  };
  sb::transform(test::alone<>, x, out, [](sb::strict<float> same) { return same; });
  CHECK(is_canonical());
  sb::sum_into(test::alone<>, x, out);
  CHECK(is_canonical());
  sb::min_into(test::alone<>, x, out);
  CHECK(is_canonical());
  sb::inclusive_scan(test::alone<>, x, out);
  CHECK(is_canonical());
  sb::row_sums(test::alone<>, sb::matrix_view{x.data(), 1, 1}, out);
  CHECK(is_canonical());
}

}  // namespace core_strict_nan_test
