#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/audit/check_reproducible.hpp>
#include <samebits/random/uniform.hpp>

#include "support/data.hpp"
#include "support/errors.hpp"

namespace audit_reproducible_test {
namespace {

namespace sb = samebits;
using sb::audit::check_reproducible;
using sb::audit::variation;
using kind = variation::kind;
using varied = sb::audit::varied_context<>;

const std::vector<float>& addends() {
  static const std::vector<float> x = test::order_sensitive<float>(500);
  return x;
}

std::vector<std::uint64_t> from_shared_generator(const varied& ctx) {
  std::mt19937 generator{42};
  std::vector<std::uint64_t> draws(2);
  sb::for_each(ctx, draws.size(), [&](std::size_t i) { draws[i] = generator(); });
  return draws;
}

float by_float_atomic(const varied& ctx) {
  std::atomic<float> total{0};
  sb::for_each(ctx, addends().size(), [&](std::size_t i) { total += addends()[i]; });
  return total;
}

/// The partial sums are even added in a fixed order: that in which their threads first appeared.
float by_partial_sums(const varied& ctx) {
  std::mutex mutex;
  std::map<std::thread::id, std::size_t> slots;
  std::array<float, 64> partial{};
  sb::for_each(ctx, addends().size(), [&](std::size_t i) {
    const std::lock_guard held{mutex};
    partial.at(slots.try_emplace(std::this_thread::get_id(), slots.size()).first->second) +=
        addends()[i];
  });
  float total = 0;
  for (const float part : partial) total += part;
  return total;
}

template <class T>
std::string difference_between(const T& first, const T& later) {
  sb::detail::snapshot a;
  sb::detail::snapshot b;
  a.add(first);
  b.add(later);
  return b.difference_from(a);
}

}  // namespace

TEST_CASE("check_reproducible: sound code passes, on every instruction set and in every order") {
  std::vector<sb::isa> sets;
  const auto result = check_reproducible(sb::context<>{7}, [&](const auto& ctx) {
    CHECK(ctx.seed() == 7);
    if (sets.empty() || sb::active_isa() < sets.back()) sets.push_back(sb::active_isa());
    std::vector<float> x(30);
    sb::for_each(ctx, x.size(), [&](std::size_t i) {  // with a nested loop
      x[i] = sb::uniform<float>{}(ctx.rng("x"), i) + sb::sum(ctx, addends());
    });
    return std::tuple{sb::sum(ctx, x), x};
  });
  CHECK(result);
  CHECK(sets.back() == sb::isa::scalar);
  CHECK(result.runs == 15 + sets.size());
  CHECK(to_string(result) == "the same bits in " + std::to_string(result.runs) + " runs");
}

TEST_CASE("check_reproducible: it names the same first variation every time") {
  for (int trial = 0; trial < 20; ++trial) {
    CHECK(check_reproducible(from_shared_generator).changed_by == variation{kind::reversed});
    CHECK(check_reproducible(by_float_atomic).changed_by == variation{kind::reversed});
    CHECK(check_reproducible(by_partial_sums).changed_by == variation{kind::threads_in_turn, 2});
  }
  std::ostringstream text;
  text << check_reproducible(from_shared_generator);
  CHECK(text.str() ==
        "the result changed with the tasks in reverse order: value 0 of 2 is 3421126067, not "
        "1608637542\n  look for a generator that tasks share, or floats that are added as they "
        "arrive, as by an atomic");
}

TEST_CASE("check_reproducible: leftover state, fast_atomic and a symmetric dependence on order") {
  CHECK(check_reproducible([calls = 0](const varied&) mutable { return ++calls; }).changed_by ==
        variation{kind::repeat});
  const sb::context<sb::philox4x32, sb::fast_atomic> fast;
  CHECK(!check_reproducible(fast, [](const auto& ctx) { return sb::sum(ctx, addends()); }));

  const auto middle = [](const varied& ctx) {
    std::vector<std::size_t> order;
    sb::for_each(ctx, 101, [&](std::size_t i) { order.push_back(i); });
    return order[50];
  };
  CHECK(check_reproducible(middle).changed_by == variation{kind::shuffled, 1});
  CHECK(test::message_of([&] { return check_reproducible(middle, -1); }) ==
        "samebits::check_reproducible: orders is negative: -1");
}

TEST_CASE("check_reproducible: the instruction-set limit comes back, also after an exception") {
  const sb::isa before = sb::active_isa();
  const auto which = [](const varied&) { return sb::active_isa(); };
  CHECK(static_cast<bool>(check_reproducible(which)) == (before == sb::isa::scalar));
  CHECK(sb::active_isa() == before);

  const auto on_scalar = [](const varied&) {
    if (sb::active_isa() == sb::isa::scalar) throw std::logic_error{"scalar"};
    return 0;
  };
  CHECK_THROWS_WITH(static_cast<void>(check_reproducible(on_scalar)), "scalar");
  CHECK(sb::active_isa() == before);

  const auto on_a_worker = [caller = std::this_thread::get_id()](const varied& ctx) {
    ctx.schedule().for_each(4, [&](std::size_t) {
      if (std::this_thread::get_id() != caller) throw std::logic_error{"worker"};
    });
    return 0;
  };
  CHECK_THROWS_WITH(static_cast<void>(check_reproducible(on_a_worker)), "worker");

  const sb::isa limit = sb::limit_isa(sb::isa::scalar);
  CHECK(check_reproducible(which));
  CHECK(sb::limit_isa(limit) == sb::isa::scalar);
}

TEST_CASE("check_reproducible: results are compared by their bits and their shape") {
  const auto nan = test::from_bits<float>(0x7fc00000);
  CHECK(difference_between(nan, nan) == "");
  CHECK(difference_between(0.0F, -0.0F) == "it is -0 (0x80000000), not 0 (0x00000000)");
  CHECK(difference_between(std::tuple{-1, std::complex{1.0, 2.0}}, {-1, {1.0, 3.0}}) ==
        "value 2 of 3 is 3 (0x4008000000000000), not 2 (0x4000000000000000)");
  using lists = std::vector<std::vector<int>>;
  CHECK(difference_between(lists{{1}, {2}}, lists{{1, 2}, {}}) == "its ranges have other sizes");
  CHECK(difference_between(std::optional<bool>{}, {true}) ==
        "the number of its values is 1, not 0");
}

}  // namespace audit_reproducible_test
