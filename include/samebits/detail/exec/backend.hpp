// What stands between an algorithm and a schedule.
//
// A public call makes a `backend`, turns its ranges into views with it, checks them, and calls a
// function that takes the back end first. Those functions are overloaded: an operation's host.hpp
// has them for every host schedule, and its device.cuh for the specialisation of `backend` for the
// GPU.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/every_task.hpp>
#include <samebits/detail/exec/first_failure.hpp>
#include <samebits/detail/exec/loop_depth.hpp>
#include <samebits/detail/exec/task_ref.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The least work worth a task, in elements: for kernels, and for a user's callable.
inline constexpr std::size_t kernel_grain = 16384;
inline constexpr std::size_t callable_grain = 4096;

template <class Schedule>
class backend {
 public:
  backend(const Schedule& how, const char* call) noexcept : schedule_(how), call_(call) {}

  [[nodiscard]] const char* call() const noexcept { return call_; }
  [[nodiscard]] const Schedule& schedule() const noexcept { return schedule_; }

  template <indexed_range Range>
  [[nodiscard]] auto view(Range& range, const char* /*name*/) const -> decltype(view_of(range)) {
    static_assert(!reaches_device_memory<begin_t<Range>>(),
                  "samebits: this range is in device memory, but the context runs on the host; use "
                  "a context with samebits::cuda_grid, or copy the range to the host");
    return view_of(range);
  }

  /// Host calls have finished when they return.
  void synchronize() const noexcept {}

  /// How many tasks may run at once: from 1 to 65,536.
  [[nodiscard]] std::size_t concurrency() const {
    const auto team = static_cast<std::size_t>(schedule_.concurrency());
    return smaller<std::size_t>(larger<std::size_t>(team, 1), 1U << 16);
  }

  /// How many of `count` elements one task should take: a power of two, or all of them.
  [[nodiscard]] std::size_t chunk_size(std::size_t count, std::size_t grain) const {
    if constexpr (is_hostile_schedule<Schedule>) {
      grain = 1;
    } else if (count < 4 * grain) {
      return count;
    }
    const std::size_t team = concurrency();
    return team <= 1 ? count : larger(grain, ceil_power_of_two(count / (8 * team)));
  }

  /// `chunk_size` for writing. Behind a proxy, as in std::vector<bool>, neighbouring elements may
  /// share a word, so one task writes them all.
  template <class Iterator>
  [[nodiscard]] std::size_t output_chunk_size(const range_view<Iterator>& out,
                                              std::size_t grain) const {
    constexpr bool packed = std::same_as<std::iter_value_t<Iterator>, bool> &&
                            !std::is_reference_v<std::iter_reference_t<Iterator>>;
    return packed ? out.size() : chunk_size(out.size(), grain);
  }

  /// For a user's loop, whose iterations may each be long: `grain`, or a multiple of it where that
  /// still leaves tasks enough for any number of threads.
  [[nodiscard]] static std::size_t loop_chunk_size(std::size_t count, std::size_t grain) noexcept {
    return is_hostile_schedule<Schedule> ? grain
                                         : grain * larger<std::size_t>(count / grain >> 14, 1);
  }

  /// Calls `body(first, size)` on each chunk of [0, count), in the default floating-point mode.
  /// If bodies throw, the lowest chunk's exception reaches the caller, whatever the schedule.
  template <class Body>
  void for_chunks(std::size_t count, std::size_t chunk, const Body& body) const {
    if (count == 0) return;
    const in_loop marker;
    const auto run = [&](std::size_t task) {
      in_default_mode([&] { body(task * chunk, smaller(chunk, count - task * chunk)); });
    };
    if (count <= chunk) {
      run(0);
      return;
    }
    first_failure failure;
    const auto guarded = [&](std::size_t task) noexcept { failure.run(task, run); };
    // Behind a pointer, the schedule's code is built once and not for every algorithm.
    run_tasks(divide_up(count, chunk), task_ref{guarded});
    failure.rethrow();
  }

 private:
  /// Apart, as GCC would warn of a reference to a schedule that has no members to initialise.
  [[gnu::noinline]] void run_tasks(std::size_t tasks, task_ref body) const {
    run_every_task(schedule_, tasks, body);
  }

  const Schedule& schedule_;
  const char* call_;
};

template <any_context Context>
using backend_for = backend<typename Context::schedule_type>;

}  // namespace samebits::SAMEBITS_DETAIL
