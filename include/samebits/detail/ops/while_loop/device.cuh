// The overlapped while_loop on cuda_grid: a launch does a window of work parts, one to a thread,
// and the host commits their results.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>

namespace samebits::SAMEBITS_DETAIL {

#if defined(__NVCC__)

/// Whether host code can ask what `Work` returns. nvcc hides that for some lambdas.
template <class Work>
inline constexpr bool shows_its_result =
    !__nv_is_extended_device_lambda_closure_type(Work) ||
    __nv_is_extended_device_lambda_with_preserved_return_type(Work);

/// Not as const, which the host's stand-in for a __device__ lambda does not allow.
template <class Work, class Stream>
using work_result = std::remove_cvref_t<std::invoke_result_t<Work&, std::size_t, Stream>>;

#else

template <class Work>
inline constexpr bool shows_its_result = true;

/// Clang lets host code ask what a device call returns only through a function for both sides.
template <class Work, class Stream>
__host__ __device__ auto call_work(const Work& work, Stream stream) {
  return work(std::size_t{}, stream);
}

template <class Work, class Stream>
using work_result = decltype(call_work(std::declval<Work>(), std::declval<Stream>()));

#endif

template <class Result, class Stream, class Work>
__global__ void __launch_bounds__(block_threads)
    loop_work_kernel(Stream stream, const Work work, std::size_t first, std::size_t count,
                     Result* results) {
  // Neighbours go to different blocks, so that a narrow window still spreads over the device.
  const std::size_t k = std::size_t{threadIdx.x} * gridDim.x + blockIdx.x;
  if (k < count) results[k] = work(std::size_t{first + k}, stream.child(first + k));
}

/// A window's results arrive together, so their order of arrival is that of the iterations.
template <class Stream, class Work, class Loop>
void overlap(const cuda_executor& on, const Stream& stream, const Work& work, Loop& loop,
             std::size_t width, bool /*on_arrival*/) {
  static_assert(shows_its_result<Work>,
                "samebits: the host cannot see what this __device__ lambda returns; give it a "
                "trailing return type, or make it __host__ __device__");
  using result = work_result<Work, Stream>;
  static_assert(std::is_trivially_copyable_v<result> && std::is_default_constructible_v<result>,
                "samebits: on the GPU, the result of a work part travels as bytes; its type must "
                "be trivially copyable and have a default constructor");
  on.check_may_wait();
  width = smaller(width, larger<std::size_t>(on.scratch_left() / sizeof(result), 1));
  // The commits may use the same workspace: by then, these results are on the host.
  const scratch<result> on_device{on, width};
  on.clear_padding(on_device.data(), width);
  const scratch<result> on_host{executor{}, width};
  for (;;) {
    const std::size_t first = loop.trips();
    const std::size_t count = smaller(width, loop.limit() - first);
    on.launch(loop_work_kernel<result, Stream, Work>,
              larger(divide_up(count, block_threads), on.resident_blocks(divide_up(count, 32))),
              stream, work, first, count, on_device.data());
    on.fetch(on_device.data(), count, on_host.data());
    for (std::size_t k = 0; k < count; ++k) {
      loop.advance(first + k, std::move(on_host[k]));
      if (!loop.goes_on()) return;
    }
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
