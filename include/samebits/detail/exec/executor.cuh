// The executor of cuda_grid: views, launches, scratch memory and waiting.
#pragma once

#include <thrust/version.h>
#if THRUST_MAJOR_VERSION < 3
#include <thrust/type_traits/is_contiguous_iterator.h>
#else
#include <thrust/type_traits/unwrap_contiguous_iterator.h>
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/error_record.cuh>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/memory.cuh>
#include <samebits/detail/exec/memory_pool.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The block size of every device-wide kernel.
inline constexpr int block_threads = 256;

/// A launch bound that allows 128 registers. Left to choose, ptxas spills a few in some kernels, to
/// fit one more block on a multiprocessor.
inline constexpr int least_blocks = 2;

/// For a kernel's template argument that may be a pointer. nvcc would spell it with the program's
/// own alias, as in `real*`, in a stub inside this namespace, where that name means something else.
template <class T>
using unaliased = std::type_identity_t<T>;

class cuda_executor {
 public:
  cuda_executor(const cuda_grid& how, const char* call) noexcept : grid_(how), call_(call) {}

  [[nodiscard]] const char* call() const noexcept { return call_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return grid_.stream(); }

  template <indexed_range Range>
  [[nodiscard]] auto view(Range& range, const char* name) const {
    static_assert(
        !host_container<std::remove_const_t<Range>>,
        "samebits: this range is in host memory, but the context runs on the GPU; copy it "
        "to a thrust::device_vector, or use a context with a host schedule");
    const auto whole = view_of(range);
    static_assert(!views_host<Range, decltype(whole.begin())>,
                  "samebits: the GPU cannot call the iterators of a standard view or an Eigen "
                  "expression; use "
                  "samebits::range_view over Thrust's iterators, or samebits::transform_reduce");
    const range_view raw{thrust::try_unwrap_contiguous_iterator(whole.begin()), whole.size()};
    if (raw.size() != 0) check_on_device(call_, name, raw.begin());
    return raw;
  }

  template <class View>
  void check_reachable(const View& array, const char* name) const {
    const range_view first_element{array.data(), 1};
    if (!array.empty()) static_cast<void>(view(first_element, name));
  }

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), std::size_t blocks,
              std::type_identity_t<Parameters>... arguments) const {
    void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
    check("launching a kernel",
          cudaLaunchKernel(reinterpret_cast<const void*>(kernel), static_cast<unsigned>(blocks),
                           block_threads, addresses, 0, grid_.stream()));
  }

  /// For a kernel that strides over `tiles`, and pays for each block: enough to fill the device.
  [[nodiscard]] std::size_t resident_blocks(std::size_t tiles) const {
    const int processors = attribute("counting multiprocessors", cudaDevAttrMultiProcessorCount);
    return smaller(tiles, 16 * static_cast<std::size_t>(processors));
  }

  /// The most bytes that a `scratch` could still take, for work that can do with less.
  [[nodiscard]] std::size_t scratch_left() const noexcept {
    const cuda_workspace* const workspace = grid_.workspace();
    if (workspace == nullptr) return highest<std::size_t>;
    return workspace->size() - smaller(workspace->size(), scratch_in_use_ + 16);
  }

  template <class T>
  void clear(T* memory, std::size_t count) const {
    check("clearing memory", cudaMemsetAsync(memory, 0, count * sizeof(T), grid_.stream()));
  }

  /// For memory that kernels will fill and the host will fetch. Storing a value may leave its
  /// padding unwritten, and compute-sanitizer's initcheck reports a copy of such bytes.
  template <class T>
  void clear_padding([[maybe_unused]] T* memory, [[maybe_unused]] std::size_t count) const {
    if constexpr (!convertible_number<T> && !std::has_unique_object_representations_v<T>) {
      clear(memory, count);
    }
  }

  /// A call that will wait starts with this, so that it leaves a capture intact.
  void check_may_wait() const {
    if (is_capturing()) {
      fail(call_,
           "the stream is being captured in a graph, and this call waits for it; use a call "
           "that does not, such as sum_into");
    }
  }

  /// Copies to the host, and waits.
  template <class T>
  void fetch(const T* from, std::size_t count, T* to) const {
    check("the work on the stream",
          cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, grid_.stream()));
    wait();
  }

  /// Where this call's kernels report a bad argument; see `device_check`.
  [[nodiscard]] error_record* record() const {
    if (grid_.framework_ != nullptr) grid_.framework_->expect_verdict();
    error_record* found = nullptr;
    with_error_slot(true, [&](error_slot& slot) { found = slot.on_device(call_); });
    return found;
  }

  void synchronize() const {
    check_may_wait();
    wait();
  }

  /// Lends a `scratch` its memory: the next piece of the workspace, or without one its own.
  friend loan borrow(const cuda_executor& on, std::size_t bytes, std::size_t alignment) {
    const cuda_workspace* const workspace = on.grid_.workspace();
    if (workspace == nullptr) return on.allocate(bytes);
    const std::size_t before = on.scratch_in_use_;
    on.make_room(before + bytes + larger<std::size_t>(alignment, 16));
    const std::uintptr_t free = reinterpret_cast<std::uintptr_t>(workspace->data()) + before;
    const std::size_t start = before + (0 - free) % larger<std::size_t>(alignment, 16);
    if (start + bytes > workspace->size()) {
      fail(on.call_, "the workspace has ", workspace->size(),
           " bytes, and the call needs at least ", start + bytes);
    }
    on.scratch_in_use_ = start + bytes;
    return {static_cast<std::byte*>(workspace->data()) + start,
            [](const loan& lent) noexcept { *static_cast<std::size_t*>(lent.lender) = lent.mark; },
            &on.scratch_in_use_, before};
  }

  /// For a workspace of the library's own: it takes more memory where it would refuse a call.
  static void let_grow(cuda_workspace& workspace) noexcept { workspace.grows_ = true; }

 private:
  void make_room(std::size_t bytes) const {
    cuda_workspace& workspace = *grid_.workspace();
    if (workspace.grows_ && workspace.size() < bytes) {
      workspace.move_to(larger(bytes, 2 * workspace.size()));
    }
  }

  [[nodiscard]] loan allocate(std::size_t bytes) const {
    if (grid_.framework_ != nullptr) return grid_.framework_->lend(bytes);
    loan lent{nullptr, free_in_order, stream()};
    if (attribute("asking for memory pools", cudaDevAttrMemoryPoolsSupported) != 0) {
      check("allocating scratch memory",
            cudaMallocFromPoolAsync(&lent.memory, bytes, memory_pool(call_), stream()));
      return lent;
    }
    if (is_capturing()) {
      fail(call_,
           "this GPU has no memory pools, so a graph cannot allocate the call's scratch memory; "
           "give cuda_grid a cuda_workspace");
    }
    check("allocating scratch memory", cudaMalloc(&lent.memory, bytes));
    lent.take_back = wait_and_free;
    return lent;
  }

  static void free_in_order(const loan& lent) noexcept {
    static_cast<void>(cudaFreeAsync(lent.memory, static_cast<cudaStream_t>(lent.lender)));
  }

  /// cudaFree does not promise to wait.
  static void wait_and_free(const loan& lent) noexcept {
    static_cast<void>(cudaStreamSynchronize(static_cast<cudaStream_t>(lent.lender)));
    static_cast<void>(cudaFree(lent.memory));
  }

  void check(const char* action, cudaError_t status) const { check_cuda(call_, action, status); }

  [[nodiscard]] int attribute(const char* action, cudaDeviceAttr which) const {
    int device = 0;
    int value = 0;
    check("finding the device", cudaGetDevice(&device));
    check(action, cudaDeviceGetAttribute(&value, which, device));
    return value;
  }

  [[nodiscard]] bool is_capturing() const {
    cudaStreamCaptureStatus capture{};
    check("querying the stream", cudaStreamIsCapturing(grid_.stream(), &capture));
    return capture != cudaStreamCaptureStatusNone;
  }

  void wait() const {
    check("the work on the stream", cudaStreamSynchronize(grid_.stream()));
    with_error_slot(false, [](error_slot& slot) { slot.raise_and_clear(); });
  }

  template <class Use>
  void with_error_slot(bool create, const Use& use) const {
    if (cuda_workspace* const workspace = grid_.workspace()) {
      use(workspace->errors_);
    } else {
      with_stream_slot(call_, grid_.stream(), create, use);
    }
  }

  const cuda_grid& grid_;
  const char* call_;
  mutable std::size_t scratch_in_use_ = 0;  // bytes of the workspace
};

template <>
struct executor_of<cuda_grid> {
  using type = cuda_executor;
};

/// The value that `produce(slot)` has the device write to `slot`.
template <class T, class Produce>
T computed_on_device(const cuda_executor& on, const Produce& produce) {
  on.check_may_wait();
  const scratch<T> slot{on, 1};
  on.clear_padding(slot.data(), 1);
  produce(slot.data());
  T value{};
  on.fetch(slot.data(), 1, &value);
  return value;
}

}  // namespace samebits::SAMEBITS_DETAIL
