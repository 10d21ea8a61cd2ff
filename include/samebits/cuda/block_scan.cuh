// Scans inside a kernel. A short row can be padded with anything that the operator accepts. The
// last inclusive result is the block's total. Adding that to the next tile's results is
// reproducible, but is not the tree of the longer row.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/scan/block_prefix.cuh>
#include <samebits/detail/ops/scan/definition.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/block_layout.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/values.cuh>
#include <samebits/reduction/policies.hpp>

namespace samebits {

/// Scans values across a block of the user's own kernel, in the manner of cub::BlockScan:
///
///     using scanner = samebits::block_scan<float, 128>;
///     __shared__ scanner::temp_storage storage;
///     scanner{storage}.inclusive_sum(items, items);
///
/// All threads make the call, and a barrier comes before the storage's next use. Thread t, in
/// row-major order, holds elements t * Items to t * Items + Items - 1. `in` and `out` are both
/// values or both arrays, and may be the same. No result depends on a later element.
///
/// Bits:        those of `samebits::inclusive_scan` and `samebits::exclusive_scan`.
/// Same across: block size and shape, items per thread, and host or device.
template <std::copyable T, int ThreadsX, reduction Reduction = fixed_tree, int ThreadsY = 1,
          int ThreadsZ = 1>
class block_scan {
  static constexpr int threads = ThreadsX * ThreadsY * ThreadsZ;
  static constexpr int warps = detail::warp_count<threads>;
  static_assert(detail::allowed_block<ThreadsX, ThreadsY, ThreadsZ>() &&
                detail::allowed_on_device<T>());

 public:
  struct temp_storage {
    detail::raw_array<T, detail::slot_count<T, threads>> slots;
  };

  /// Uses shared memory of its own, which all such objects of this type share.
  __device__ block_scan() noexcept : block_scan(detail::own_storage<temp_storage>()) {}
  __device__ explicit block_scan(temp_storage& storage) noexcept : storage_(storage) {}

  template <int Items, class Op>
  __device__ void inclusive_scan(const T (&in)[Items], T (&out)[Items], Op op) {
    scan<false, Items>(in, out, T{}, op);
  }

  template <class Op>
  __device__ void inclusive_scan(T in, T& out, Op op) {
    scan<false, 1>(&in, &out, T{}, op);
  }

  template <int Items, class Op>
  __device__ void exclusive_scan(const T (&in)[Items], T (&out)[Items], T init, Op op) {
    scan<true, Items>(in, out, init, op);
  }

  template <class Op>
  __device__ void exclusive_scan(T in, T& out, T init, Op op) {
    scan<true, 1>(&in, &out, init, op);
  }

  template <class In, class Out>
  __device__ void inclusive_sum(const In& in, Out& out) {
    inclusive_scan(in, out, plus{});
  }

  /// From an `init` of 0.
  template <class In, class Out>
  __device__ void exclusive_sum(const In& in, Out& out) {
    exclusive_scan(in, out, T{}, plus{});
  }

 private:
  template <bool Exclusive, int Items, class Op>
  __device__ SAMEBITS_INLINE void scan(const T* in, T* out, T init, const Op& op) {
    using operation = detail::pinned_t<Op, T>;
    using held = std::conditional_t<detail::pinned_operator<operation>, detail::plain_t<T>, T>;
    static_assert(detail::allowed_scan<Reduction, operation, held>());
    const int thread = detail::thread_in_block<ThreadsX, ThreadsY, ThreadsZ>();
    held* const slots = storage_.slots.template data<held>();
    held items[Items];
#pragma unroll
    for (int i = 0; i < Items; ++i) items[i] = static_cast<held>(in[i]);

    constexpr int whole = static_cast<int>(detail::ceil_power_of_two(Items));
    if constexpr (whole == Items || threads == 1) {
      scan_subtrees<Exclusive>(items, threads * Items, static_cast<held>(init), detail::pin<T>(op),
                               thread, slots);
    } else {
      constexpr int slot_count = detail::slot_count<T, threads>;
      held subtree[whole]{};
      detail::deal_again<slot_count>(items, subtree, threads * Items, thread, slots);
      scan_subtrees<Exclusive>(subtree, threads * Items, static_cast<held>(init),
                               detail::pin<T>(op), thread, slots);
      __syncthreads();
      detail::deal_again<slot_count>(subtree, items, threads * Items, thread, slots);
    }
#pragma unroll
    for (int i = 0; i < Items; ++i) out[i] = T(items[i]);
  }

  template <bool Exclusive, class Held, int Items, class Op>
  __device__ SAMEBITS_INLINE static void scan_subtrees(Held (&items)[Items], int count, Held init,
                                                       const Op& op, int thread, Held* totals) {
    detail::thread_prefixes<Exclusive, Held, Items, Op> prefixes{
        items, detail::smaller(count - thread * Items, Items), op};
    prefixes.template join_lanes<threads>(thread, totals);
    if constexpr (warps > 1) {
      __syncthreads();
      if constexpr (warps > 2) {  // the first warp's total is a greatest subtree as it is
        if (thread < detail::warp_size) {
          detail::sweep_warps<warps>(totals, thread, count / (detail::warp_size * Items), op);
        }
        __syncthreads();
      }
      prefixes.join_warps(thread, totals);
    }
    if constexpr (Exclusive) prefixes.join(init);
    prefixes.finish();
    if (Exclusive && thread == 0) items[0] = init;
  }

  temp_storage& storage_;
};

}  // namespace samebits
