#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/schedule/threads.hpp>

#include "support/allocations.hpp"

namespace workspace_test {
namespace {

namespace sb = samebits;
using sb::detail::scratch;
using sb::detail::usual_scratch;

constexpr sb::detail::executor here;

/// Runs `body` on a thread whose workspace is new.
template <class Body>
void on_new_thread(const Body& body) {
  std::thread{[&] {
    sb::detail::keep_scratch(0);
    body();
  }}.join();
}

/// How often the second of two runs of `body` allocates.
template <class Body>
std::size_t allocations_again(const Body& body) {
  body();
  return test::allocations_in(body);
}

/// Holds a block of each size, one within the other, and checks that none overwrites another.
void nest(const std::vector<std::size_t>& sizes, std::size_t depth = 0) {
  if (depth == sizes.size()) return;
  const scratch<std::size_t> held{here, sizes[depth]};
  for (std::size_t i = 0; i < held.size(); ++i) held[i] = depth;
  nest(sizes, depth + 1);
  std::size_t changed = 0;
  for (std::size_t i = 0; i < held.size(); ++i) changed += held[i] == depth ? 0U : 1U;
  CHECK(changed == 0);
}

TEST_CASE("nested scratch memory is apart, and a loop stops allocating it after one round") {
  const std::vector<std::vector<std::size_t>> calls{
      {1, 5000}, {9000}, {300, 0, 300, 2}, {20, 7000, 7000}, {6000, 10, 10, 10, 8000}};
  on_new_thread([&] {
    CHECK(allocations_again([&] {
            for (const auto& sizes : calls) nest(sizes);
          }) == 0);
  });
}

TEST_CASE("scratch memory is aligned for its type, and at least on a cache line") {
  struct alignas(4096) page {
    char bytes[4096];
  };
  const scratch<char> small{here, 1};
  const scratch<page> pages{here, 3};
  CHECK(reinterpret_cast<std::uintptr_t>(small.data()) % 64 == 0);
  CHECK(reinterpret_cast<std::uintptr_t>(pages.data()) % 4096 == 0);
  pages[2].bytes[4095] = 1;
  CHECK(scratch<page>{here, 0}.data() == nullptr);
}

TEST_CASE("a thread keeps only so much, unless it is asked to keep more") {
  const auto half = [] { const scratch<char> held{here, usual_scratch / 2 + 1}; };
  const auto halves = [&] {
    const scratch<char> held{here, usual_scratch / 2 + 1};
    half();
  };
  on_new_thread([&] {
    CHECK(allocations_again(half) == 0);
    CHECK(allocations_again(halves) == 1);
    sb::detail::keep_scratch(2);
    CHECK(allocations_again(halves) == 0);
  });
}

TEST_CASE("scratch memory that cannot be had is a bad_alloc, and the workspace still serves") {
  on_new_thread([] {
    nest({100});
    {
      const test::failing_allocation failure{2};
      CHECK_THROWS_AS(nest({200, 200}), std::bad_alloc);
    }
    CHECK(allocations_again([] { const scratch<std::size_t> held{here, 200}; }) == 0);
  });
}

TEST_CASE("scratch objects start empty, and are destroyed") {
  const auto shared = std::make_shared<int>();
  for (int round = 0; round < 2; ++round) {
    const sb::detail::scratch_objects<std::shared_ptr<int>> held{here, 3};
    CHECK(held[2] == nullptr);
    held[2] = shared;
  }
  CHECK(shared.use_count() == 1);
}

TEST_CASE("if a scratch object cannot be made, those before it are destroyed") {
  const auto shared = std::make_shared<int>();
  const auto make = [&](std::size_t i) { return i < 2 ? shared : throw std::bad_alloc{}; };
  CHECK_THROWS_AS((sb::detail::scratch_objects<std::shared_ptr<int>>{here, 3, make}),
                  std::bad_alloc);
  CHECK(shared.use_count() == 1);
}

TEST_CASE("sums, scans and shuffles on threads allocate only the first time") {
  const std::vector<float> x(std::size_t{1} << 19, 1);
  std::vector<float> out(x.size());
  std::vector<float> sums(1024);
  const sb::context<> ctx{0, sb::threads{3}};
  on_new_thread([&] {
    CHECK(allocations_again([&] {
            out[0] = sb::sum(ctx, x);
            sb::shuffle(ctx, ctx.rng(), out);
            sb::inclusive_scan(ctx, x, out);
            sb::column_sums(ctx, sb::matrix_view{x.data(), 512, 1024}, sums);
          }) == 0);
  });
  CHECK(out.back() == 0x1p19F);
  CHECK(sums == std::vector<float>(1024, 512));
}

}  // namespace
}  // namespace workspace_test
