// What makes a type a schedule. If a `for_each` runs out of memory, it waits for the tasks that it
// has started and throws std::bad_alloc. The algorithm then runs the others on the calling thread,
// in jobs of up to 8,192 tasks.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>

namespace samebits {

/// A schedule that runs on the CPU. `for_each(tasks, body)` calls `body(i)` once for each i in
/// [0, tasks), in any order and on any threads, and returns when all have returned.
/// `concurrency()` is how many may run at once. The bodies that algorithms pass never throw.
template <class S>
concept host_schedule = std::copy_constructible<S> &&
                        requires(const S& s, std::size_t tasks, void (&body)(std::size_t)) {
                          s.for_each(tasks, body);
                          { s.concurrency() } -> std::convertible_to<std::size_t>;
                        };

namespace SAMEBITS_DETAIL {

inline constexpr std::size_t most_threads = 4096;

/// Set by the schedule that has an executor of its own.
template <class S>
inline constexpr bool is_device_schedule = false;

/// Set by the schedule that wants even small inputs cut into many tasks.
template <class S>
inline constexpr bool is_hostile_schedule = false;

}  // namespace SAMEBITS_DETAIL

/// Decides who does the work and when, and so only the time taken.
template <class S>
concept schedule = host_schedule<S> || detail::is_device_schedule<S>;

}  // namespace samebits
