// The schedule for OpenMP, which is tested with libgomp and libomp. A call is a task scheduling
// point. If all threads of a region call, each makes a call of its own. Under libomp, threads at a
// barrier may sleep and not join in, notably with OMP_WAIT_POLICY=passive.
#pragma once

#if !defined(_OPENMP)
#error \
    "samebits: the openmp schedule needs OpenMP; compile with -fopenmp, or link CMake's OpenMP::OpenMP_CXX"
#else

#include <omp.h>

#include <concepts>
#include <cstddef>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/task_claims.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits {

/// Runs the tasks on the program's OpenMP threads.
///
/// Outside a parallel region it opens one. Inside, the caller does the work, and those of its team
/// that are idle join in. No other thread has to, so any thread may call at any time.
class openmp {
 public:
  /// As many threads as OpenMP offers at the time of each call.
  SAMEBITS_API openmp() = default;

  /// At most `count` threads, the caller included. 0 asks for the default.
  template <integer Count>
  SAMEBITS_API constexpr explicit openmp(Count count)
      : count_(detail::checked_size("openmp", "the thread count", count)) {}

  /// If bodies throw, the lowest index's exception reaches the caller.
  template <std::invocable<std::size_t> Body>
  SAMEBITS_API void for_each(std::size_t tasks, Body&& body) const {
    const std::size_t team = tasks <= 1 ? 1 : concurrency();
    if (team == 1) {
      sequential{}.for_each(tasks, body);
      return;
    }
    detail::guarded_loop(body, [&](detail::task_ref task) { run(tasks, team, task); });
  }

  [[nodiscard]] SAMEBITS_API std::size_t concurrency() const noexcept {
    if (const auto team = static_cast<std::size_t>(omp_get_num_threads()); team > 1) {
      return count_ == 0 ? team : detail::smaller(count_, team);
    }
    if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
    const auto limit = static_cast<std::size_t>(omp_get_thread_limit());
    return detail::smaller(limit, count_ == 0 ? static_cast<std::size_t>(omp_get_max_threads())
                                              : detail::smaller(count_, detail::most_threads));
  }

 private:
  SAMEBITS_API static void run(std::size_t tasks, std::size_t team,
                               detail::task_ref body) noexcept {
    detail::task_claims claims{tasks, team, body};
    const auto drain = [&] { claims.drain(static_cast<std::size_t>(omp_get_thread_num())); };
    if (omp_get_num_threads() == 1) {
      // The whole team even for few tasks: libgomp ends the threads that a region leaves out.
      [[maybe_unused]] const auto threads = static_cast<int>(team);  // nvcc skips pragmas
#pragma omp parallel num_threads(threads) default(none) shared(drain)
      drain();
      return;
    }
    // A taskwait would also wait for the tasks that the user has made.
#pragma omp taskgroup
    {
      for (std::size_t helper = 1; helper < detail::smaller(team, tasks); ++helper) {
#pragma omp task default(none) shared(drain)
        drain();
      }
      drain();
    }
  }

  std::size_t count_ = 0;
};

}  // namespace samebits

#endif
