#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <samebits/core/number.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/reduction/policies.hpp>
#include <samebits/reduction/reduction.hpp>
#include <samebits/schedule/schedule.hpp>
#include <samebits/schedule/threads.hpp>

namespace samebits {

/// A seed and three policies. The engine and the reduction decide the bits; the schedule decides
/// only the time taken. A context is immutable and cheap to copy.
template <class Engine = philox4x32, class Reduction = fixed_tree, class Schedule = threads>
class context {
  static_assert(
      engine<Engine>,
      "samebits: the first policy is an engine, such as samebits::philox4x32. It needs "
      "key_type and counter_type, both samebits::words, and a static block(key, counter)");
  static_assert(reduction<Reduction>,
                "samebits: the second policy is a reduction, such as samebits::fixed_tree. It "
                "needs a constant `reproducible` and an accumulator<T> with add(span, offset), "
                "merge and result");
  static_assert(samebits::schedule<Schedule>,
                "samebits: the third policy is a schedule, such as samebits::threads. It needs a "
                "const for_each(tasks, body) and a const concurrency()");
  static_assert(!detail::is_device_schedule<Schedule> || detail::builtin_reduction<Reduction>,
                "samebits: a reduction of your own runs on the host only; with cuda_grid, use "
                "samebits::fixed_tree, samebits::exact or samebits::fast_atomic");

 public:
  using engine_type = Engine;
  using reduction_type = Reduction;
  using schedule_type = Schedule;

  /// Seed 0.
  SAMEBITS_API context() = default;
  SAMEBITS_API constexpr explicit context(Schedule how) : schedule_(std::move(how)) {}

  /// The seed is taken modulo 2^64.
  template <integer Seed>
  SAMEBITS_API constexpr explicit context(Seed seed, Schedule how = Schedule{})
      : seed_(detail::to_uint64(seed)), schedule_(std::move(how)) {}

  [[nodiscard]] SAMEBITS_API constexpr std::uint64_t seed() const noexcept { return seed_; }
  [[nodiscard]] SAMEBITS_API constexpr const Schedule& schedule() const noexcept {
    return schedule_;
  }

  /// The seed's root stream.
  [[nodiscard]] SAMEBITS_API constexpr samebits::rng<Engine> rng() const noexcept {
    return samebits::rng<Engine>{seed_};
  }

  /// The root stream's child with this name or number.
  template <class Label>
    requires integer<Label> || std::convertible_to<const Label&, std::string_view>
  [[nodiscard]] SAMEBITS_API constexpr samebits::rng<Engine> rng(const Label& label) const {
    return rng().child(label);
  }

 private:
  std::uint64_t seed_ = 0;
  Schedule schedule_{};
};

namespace SAMEBITS_DETAIL {

template <class Engine, class Reduction, class Schedule>
void as_context(const context<Engine, Reduction, Schedule>&);

}  // namespace SAMEBITS_DETAIL

/// A `context` with any policies.
template <class C>
concept any_context = requires(const C& ctx) { detail::as_context(ctx); };

/// Whether the context's results depend on its inputs and seed alone.
template <any_context Context>
inline constexpr bool reproducible = std::remove_cvref_t<Context>::reduction_type::reproducible;

}  // namespace samebits
