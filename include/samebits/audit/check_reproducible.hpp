// Reruns a user's function in every way that must not change its result.
//
// The function is compiled once, and may be a plain one. It returns numbers, enums or types without
// padding, alone or in ranges, tuples, optionals, complex numbers and tensors. `like` is a host
// context. By default there are up to 18 runs, and all but `threads_at_once` give the same report
// each time. Checks on different threads wait for each other.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <samebits/audit/rerun/varied_schedule.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/audit/isa_scope.hpp>
#include <samebits/detail/audit/snapshot.hpp>
#include <samebits/simd/isa.hpp>

namespace samebits::audit {

/// What the function under test receives.
template <class Engine = philox4x32, class Reduction = fixed_tree>
using varied_context = context<Engine, Reduction, varied_schedule>;

struct reproducibility {
  std::size_t runs = 0;
  std::optional<variation> changed_by;  ///< the first that changed the result
  std::string difference;               ///< how it changed

  /// Whether every run gave the same bits.
  SAMEBITS_API explicit operator bool() const noexcept { return !changed_by; }
};

inline namespace SAMEBITS_ABI {

[[nodiscard]] inline std::string to_string(const variation& how) {
  using kind = variation::kind;
  const std::string number = std::to_string(how.number);
  switch (how.what) {
    case kind::repeat:
      return "a plain second run";
    case kind::instruction_set:
      return "instruction set " + std::string{isa_name(all_isas.at(how.number))};
    case kind::threads_in_turn:
      return number + " threads, taking turns";
    case kind::reversed:
      return "the tasks in reverse order";
    case kind::shuffled:
      return "shuffled{" + number + "}";
    case kind::threads_at_once:
      break;
  }
  return number + " threads at once";
}

[[nodiscard]] inline std::string to_string(const reproducibility& result) {
  if (!result.changed_by) return "the same bits in " + std::to_string(result.runs) + " runs";
  constexpr std::string_view order =
      "a generator that tasks share, or floats that are added as they arrive, as by an atomic";
  constexpr std::array<std::string_view, 6> suspects{
      "state that outlives the call, a clock, an address, or uninitialised memory",
      "code that asks for active_isa(); if there is none, run self_test()",
      "partial results or generators that are kept for each thread, or fast_atomic",
      order,
      order,
      "a data race"};
  return "the result changed with " + to_string(*result.changed_by) + ": " + result.difference +
         "\n  look for " + std::string{suspects[static_cast<std::size_t>(result.changed_by->what)]};
}

/// So that a test framework shows the cause when a check fails.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const reproducibility& result) {
  return out << to_string(result);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL {

/// Those that go the same way each time come first, so that a report can be repeated.
inline std::vector<audit::variation> variations(const std::vector<isa>& sets, std::size_t orders) {
  using kind = audit::variation::kind;
  std::vector<audit::variation> all{{kind::repeat}};
  for (std::size_t i = 1; i < sets.size(); ++i) {
    all.push_back({kind::instruction_set, static_cast<std::size_t>(sets[i])});
  }
  for (const std::size_t count : {2U, 3U, 8U}) all.push_back({kind::threads_in_turn, count});
  all.push_back({kind::reversed});
  for (std::size_t seed = 1; seed <= orders; ++seed) all.push_back({kind::shuffled, seed});
  for (const std::size_t count : {2U, 8U}) all.push_back({kind::threads_at_once, count});
  return all;
}

template <class Run>
audit::reproducibility rerun(const Run& run, std::size_t orders) {
  const isa_scope scope;
  const std::vector<isa> sets = scope.sets();
  const snapshot first = run(audit::variation{});
  audit::reproducibility result{1, {}, {}};
  for (const audit::variation& how : variations(sets, orders)) {
    limit_isa(how.what == audit::variation::kind::instruction_set ? all_isas[how.number] : sets[0]);
    ++result.runs;
    result.difference = run(how).difference_from(first);
    if (result.difference.empty()) continue;
    result.changed_by = how;
    break;
  }
  return result;
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit::inline SAMEBITS_ABI {

/// Calls `function(ctx)` under several instruction sets and thread counts and in `orders` shuffled
/// orders, until its result changes by a bit. Each `ctx` is a `varied_context` with the seed,
/// engine and reduction of `like`. An exception passes through, with the program's settings back.
template <any_context Context, class Function, integer Orders = int>
[[nodiscard]] reproducibility check_reproducible(const Context& like, Function&& function,
                                                 Orders orders = 8) {
  using varied = varied_context<typename Context::engine_type, typename Context::reduction_type>;
  static_assert(!detail::is_device_schedule<typename Context::schedule_type>,
                "samebits: check_reproducible varies host schedules; pass a host context");
  static_assert(std::invocable<Function&, const varied&>,
                "samebits: the function must take the context that it is to run with, as in "
                "[](const auto& ctx) { ... }");
  const auto run = [&](const variation& how) {
    const varied ctx{like.seed(), varied_schedule{how}};
    static_assert(!std::is_void_v<decltype(function(ctx))>,
                  "samebits: the function must return its result, or a digest of it");
    detail::snapshot result;
    result.add(function(ctx));
    return result;
  };
  return detail::rerun(run, detail::checked_size("check_reproducible", "orders", orders));
}

/// The same with seed 0 and the default policies.
template <class Function, integer Orders = int>
  requires(!any_context<Function>)
[[nodiscard]] reproducibility check_reproducible(Function&& function, Orders orders = 8) {
  return audit::check_reproducible(context<>{}, function, orders);
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
