// Contexts, ranges, errors and the choice of instruction set.
#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/sum.hpp>
#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/simd/isa.hpp>

#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/schedules.hpp"

namespace core_context_test {
namespace {

namespace sb = samebits;
using test::message_of;

static_assert(
    std::is_same_v<sb::context<>, sb::context<sb::philox4x32, sb::fixed_tree, sb::threads>>);
static_assert(std::is_trivially_copyable_v<sb::context<>>);
static_assert(sb::reproducible<sb::context<>> && sb::reproducible<const sb::context<>&>);
static_assert(sb::reproducible<sb::context<sb::threefry4x64, sb::exact, sb::shuffled>>);
static_assert(!sb::reproducible<sb::context<sb::philox4x32, sb::fast_atomic>>);

static_assert(sb::engine<sb::philox4x64> && !sb::engine<sb::exact> && !sb::engine<int>);
static_assert(sb::reduction<sb::exact> && !sb::reduction<sb::threads> && !sb::reduction<int>);
static_assert(sb::schedule<sb::threads> && !sb::schedule<sb::exact> && !sb::schedule<int>);

static_assert(sb::indexed_range<std::array<float, 2>> && sb::indexed_range<float[2]>);
static_assert(sb::writable_range<std::span<float>> && !sb::writable_range<std::span<const float>>);
static_assert(!sb::indexed_range<std::list<float>> && !sb::indexed_range<float*>);

static_assert(std::is_base_of_v<sb::error, sb::argument_error> &&
              std::is_base_of_v<sb::error, sb::format_error> &&
              std::is_base_of_v<std::exception, sb::error>);

}  // namespace

TEST_CASE("a context of a schedule alone has seed 0") {
  const sb::context<> ctx{sb::threads{3}};
  CHECK(ctx.seed() == 0);
  CHECK(ctx.schedule().concurrency() == 3);
}

TEST_CASE("seeds and thread counts take any integer type") {
  CHECK(sb::context<>{}.seed() == 0);
  CHECK(sb::context<>{std::int8_t{-1}}.seed() == UINT64_MAX);
  CHECK(sb::context<>{1ULL << 40}.seed() == 1ULL << 40);
  CHECK(sb::context<>{1, sb::threads{std::uint8_t{3}}}.schedule().concurrency() == 3);
  CHECK(sb::threads{UINT64_MAX}.concurrency() == 4096);
  CHECK(message_of([] { return sb::threads{-2}; }) ==
        "samebits::threads: the thread count is negative: -2");
}

TEST_CASE("range_view makes a range of iterators, and refuses a negative size") {
  std::array<int, 5> x{1, 2, 3, 4, 5};
  CHECK(sb::sum(sb::range_view{x.data(), 3}) == 6);
  CHECK(sb::sum(sb::range_view{x.rbegin(), x.rend() - 2}) == 12);
  CHECK(sb::sum(sb::range_view{x.data(), x.size()}.subview(1, 2)) == 5);
  CHECK(sb::sum(sb::range_view{static_cast<int*>(nullptr), 0}) == 0);
  CHECK(message_of([&] { return sb::range_view{x.data(), -1}; }) ==
        "samebits::range_view: the size is negative: -1");
  CHECK(message_of([&] { return sb::range_view{x.end(), x.begin()}; }) ==
        "samebits::range_view: the size is negative: -5");
}

TEST_CASE("kernels use the widest instruction set within the limit") {
  sb::isa widest = sb::isa::scalar;
  test::for_each_isa([&] {
    const sb::isa active = sb::active_isa();
    CHECK(sb::limit_isa(active) == active);
    widest = active;
  });
  CHECK(sb::active_isa() == widest);
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_ISA=avx512") {
#if defined(__x86_64__)
  CHECK(sb::isa_available(sb::isa::avx2) ==
        (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         sb::detail::processor_has_f16c()));
  CHECK((sb::active_isa() == sb::isa::avx512) == (__builtin_cpu_supports("avx512vl") != 0));
#else
  CHECK(sb::active_isa() == sb::isa::neon);
#endif
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_ISA=avx2") {
  CHECK(!sb::isa_available(sb::isa::avx512));
  CHECK(sb::active_isa() <= sb::isa::avx2);
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_ISA=scalar") {
  sb::limit_isa(sb::isa::avx512);
  CHECK(sb::active_isa() == sb::isa::scalar);
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_ISA=sse9") {
  const std::vector<int> x(100'000, 1);
  test::for_each_schedule([&](const auto& ctx) {
    std::array<int, 1> out{7};
    CHECK(message_of([&] { sb::sum_into(ctx, x, out); }) ==
          "samebits::active_isa: SAMEBITS_ISA is \"sse9\"; use scalar, neon, avx2 or avx512");
    CHECK(out[0] == 7);
  });
}

}  // namespace core_context_test
