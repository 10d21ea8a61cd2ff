// Work on elements that do not depend on each other, written once for vectors and for the device.
//
// A job is plain data. It has a `walk` called `views`, its `value_type`, the `cost` of an element
// in copies, and `suits_lanes()`, which says whether a line can go a vector at a time. Its kernel
// is an overload of `lanewise::apply(job, place)`, in a file that each_isa.inl includes.
//
// A formula of up to three tensors is better served by elements.hpp.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/lanewise/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <class Job>
void apply_lanewise(const Job& job, std::size_t first, std::size_t count) {
  SAMEBITS_DISPATCH(lanewise::apply_to_some(job, job.views, first, count));
}

template <class Job>
void run_lanewise(const executor& on, const Job& job) {
  on.for_chunks(job.views.size(), on.chunk_size(job.views.size(), kernel_grain / Job::cost),
                [&](std::size_t first, std::size_t count) { apply_lanewise(job, first, count); });
}

}  // namespace samebits::SAMEBITS_DETAIL

// NOLINTBEGIN(bugprone-macro-parentheses): it names a template
/// Puts the kernels of `job<float>` and `job<double>` among those of samebits::compiled.
#define SAMEBITS_PREBUILD_LANEWISE(job)                                           \
  template <real T>                                                               \
  void apply_##job(const job<T>& work, std::size_t first, std::size_t count) {    \
    SAMEBITS_UNLESS_PREBUILT(apply_##job, (T), work, first, count) {              \
      SAMEBITS_DISPATCH(lanewise::apply_to_some(work, work.views, first, count)); \
    }                                                                             \
  }                                                                               \
  template <real T>                                                               \
  void apply_lanewise(const job<T>& work, std::size_t first, std::size_t count) { \
    apply_##job<T>(work, first, count);                                           \
  }                                                                               \
  SAMEBITS_PREBUILD(apply_##job, every<reals>)
// NOLINTEND(bugprone-macro-parentheses)
