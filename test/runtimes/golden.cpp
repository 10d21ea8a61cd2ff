// Runs the golden cases, and so every algorithm, on OpenMP's threads and on TBB's.
#include <omp.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <vector>

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/thread_pool.hpp>
#include <samebits/schedule/openmp.hpp>
#include <samebits/schedule/tbb_arena.hpp>

#include "golden/all.hpp"

namespace {

namespace sb = samebits;

/// One type for both schedules, so that the cases are compiled once.
struct either : sb::detail::executor {
  using executor::executor;
};

}  // namespace

/// Even the small cases are cut into tasks.
template <>
inline constexpr bool sb::detail::is_hostile_schedule<either> = true;

namespace {

template <class Schedule>
bool passes(const char* name, const Schedule& how) {
  golden::platform<either, std::vector> on{either{how, ""}};
  golden::run_all(on);
  const bool started = sb::program_state::running_pool.load() != nullptr;
  std::printf("%s: %zu checks\n%s%s", name, on.checks(), on.failures().c_str(),
              started ? "the built-in pool was started\n" : "");
  return !started && on.failures().empty();
}

}  // namespace

int main() try {
  bool passed = passes("openmp", sb::openmp{3});
#pragma omp parallel num_threads(3)
#pragma omp single
  passed = passes("openmp, in a region", sb::openmp{}) && passed;

  const tbb::global_control many{tbb::global_control::max_allowed_parallelism, 4};
  tbb::task_arena arena{4};
  passed = passes("tbb_arena", sb::tbb_arena{arena}) && passed;
  std::puts(passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
} catch (const std::exception& failure) {
  std::printf("FAILED: %s\n", failure.what());
  return 1;
}
