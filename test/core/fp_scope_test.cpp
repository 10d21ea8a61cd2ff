#include <doctest/doctest.h>

#include <atomic>
#include <cfenv>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>

#include "support/bits.hpp"
#include "support/fp_modes.hpp"
#include "support/schedules.hpp"

namespace core_fp_scope_test {
namespace {

namespace sb = samebits;

/// Whether arithmetic behaves as in the default mode, whatever the registers say.
bool acts_as_default() {
  const sb::strict least{test::from_bits<float>(1)};
  return test::bits_of(least + least) == 2 && 1 + least == 1 && 1 - least == 1 &&
         sb::strict{1.0} + 0x1p-60 == 1 && sb::strict{1.0} - 0x1p-60 == 1;
}

}  // namespace

TEST_CASE("fp_scope gives the default mode, and then the previous one") {
  for (const test::fp_mode& mode : test::fp_modes) {
    CAPTURE(mode.name);
    const test::in_mode callers{mode};
    CHECK(acts_as_default() == (mode == test::fp_modes[0]));
    {
      const sb::fp_scope outer;
      {
        const sb::fp_scope inner;
      }
      CHECK(acts_as_default());
      CHECK(test::current_mode() == test::fp_modes[0]);
      std::fesetround(FE_TOWARDZERO);
    }
    CHECK(test::current_mode() == mode);
  }
}

TEST_CASE("callables run in the default mode on every thread, and the caller keeps its own") {
  for (const test::fp_mode& mode : test::fp_modes) {
    CAPTURE(mode.name);
    const test::in_mode callers{mode};
    test::for_each_schedule([&](const auto& ctx) {
      // Leaves the workers in a bad mode, as a body that loads a fast-math library would.
      ctx.schedule().for_each(1000, [&](std::size_t) { std::fesetround(mode.rounding); });
      std::vector<int> seen(50'000);
      sb::transform(ctx, seen, seen, [](int) { return acts_as_default() ? 1 : 0; });
      CHECK(seen == std::vector<int>(seen.size(), 1));
      CHECK(test::current_mode() == mode);

      const auto throwing = [](std::size_t) {
        if (acts_as_default()) throw std::domain_error{"thrown"};
      };
      CHECK_THROWS_AS(sb::for_each(ctx, 100, throwing), std::domain_error);
      CHECK(test::current_mode() == mode);
    });
  }
  sb::threads{5}.for_each(1000, [](std::size_t) { std::fesetround(FE_TONEAREST); });
}

#if defined(__GLIBC__) && defined(__x86_64__)
TEST_CASE("a caller's traps are masked for the call, and then restored") {
  std::vector<float> x{0, 1};
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  sb::transform(test::alone<>, x, x, [](float value) { return sb::strict{value} / 0; });
  CHECK(fedisableexcept(FE_ALL_EXCEPT) == (FE_INVALID | FE_DIVBYZERO));
  CHECK(test::bits_of(x[0]) == test::special<float>::nan);
  CHECK(test::bits_of(x[1]) == test::special<float>::infinity);
}
#endif

}  // namespace core_fp_scope_test
