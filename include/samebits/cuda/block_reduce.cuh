#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/block_exact.cuh>
#include <samebits/detail/prim/fold/block_layout.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/values.cuh>
#include <samebits/reduction/policies.hpp>

namespace samebits {

/// Reduces values across a block of the user's own kernel, in the manner of cub::BlockReduce:
///
///     using reducer = samebits::block_reduce<float, 128>;
///     __shared__ reducer::temp_storage storage;
///     const float total = reducer{storage}.sum(items);  // valid in thread 0
///
/// All threads make the call, and a barrier comes before the storage's next use. Thread t, in
/// row-major order, holds elements t * Items to t * Items + Items - 1. With `valid`, only that many
/// elements of the block count.
///
/// Bits:        those of `samebits::sum` over the elements, or their tree under `op`. Here
///              `fast_atomic` takes the tree too.
/// Same across: block size and shape, items per thread, and host or device.
/// Edges:       a sum of no elements is +0, and any other reduction of none is the first item.
template <std::copyable T, int ThreadsX, reduction Reduction = fixed_tree, int ThreadsY = 1,
          int ThreadsZ = 1>
class block_reduce {
  static constexpr int threads = ThreadsX * ThreadsY * ThreadsZ;
  static_assert(detail::allowed_block<ThreadsX, ThreadsY, ThreadsZ>());
  static_assert(detail::builtin_reduction<Reduction>,
                "samebits: block_reduce takes samebits::fixed_tree, samebits::exact or "
                "samebits::fast_atomic");
  static_assert(detail::allowed_reduction<Reduction>() && detail::allowed_on_device<T>());

  using plain = detail::plain_t<T>;
  static constexpr bool sums_exactly = std::same_as<Reduction, exact> && real<plain>;
  using exact_block = detail::block_exact<std::conditional_t<sums_exactly, plain, float>, ThreadsX,
                                          ThreadsY, ThreadsZ>;

  static constexpr int slot_count = detail::slot_count<T, threads>;

 public:
  struct temp_storage {
    std::conditional_t<sums_exactly, typename exact_block::storage,
                       detail::raw_array<T, slot_count>>
        contents;
  };

  /// Uses shared memory of its own, which all such objects of this type share.
  __device__ block_reduce() noexcept : block_reduce(detail::own_storage<temp_storage>()) {}
  __device__ explicit block_reduce(temp_storage& storage) noexcept : storage_(storage) {}

  template <int Items>
  [[nodiscard]] __device__ T sum(const T (&items)[Items], int valid = threads * Items) {
    const T total = reduce(items, plus{}, valid);
    return valid > 0 ? total : T{};
  }

  [[nodiscard]] __device__ T sum(T value, int valid = threads) {
    const T items[1] = {value};
    return sum(items, valid);
  }

  template <int Items, class Op>
  [[nodiscard]] __device__ T reduce(const T (&items)[Items], Op op, int valid = threads * Items) {
    using operation = detail::pinned_t<Op, T>;
    static_assert(detail::allowed_operator<Reduction, operation>());
    using held = std::conditional_t<detail::pinned_operator<operation>, plain, T>;
    held values[Items];
#pragma unroll
    for (int i = 0; i < Items; ++i) values[i] = static_cast<held>(items[i]);
    valid = detail::smaller(detail::larger(valid, 1), threads * Items);
    if constexpr (sums_exactly) {
      return exact_sum(values, valid);
    } else {
      return detail::device_finished<operation>(tree(values, detail::pin<T>(op), valid));
    }
  }

  template <class Op>
  [[nodiscard]] __device__ T reduce(T value, Op op, int valid = threads) {
    const T items[1] = {value};
    return reduce(items, op, valid);
  }

 private:
  __device__ static int thread() noexcept {
    return detail::thread_in_block<ThreadsX, ThreadsY, ThreadsZ>();
  }

  template <int Items>
  __device__ plain exact_sum(plain (&items)[Items], int valid) {
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (thread() * Items + i >= valid) items[i] = detail::identity<plus, plain>();
    }
    const detail::exact_parts<plain, Items, false> parts{items};
    exact_block{storage_.contents, thread()}.add(parts);
    return thread() == 0 ? storage_.contents.sum.round_and_discard() : plain{};
  }

  template <class Held, int Items, class Op>
  __device__ Held tree(const Held (&items)[Items], const Op& op, int valid) {
    constexpr int whole = static_cast<int>(detail::ceil_power_of_two(Items));
    if constexpr (whole == Items || threads == 1) {
      const Held mine = detail::thread_tree<0, Items>(items, valid - thread() * Items, op);
      return detail::block_tree<threads>(mine, thread(), (valid + Items - 1) / Items,
                                         storage_.contents.template data<Held>(), op);
    } else {
      Held subtree[whole]{};
      detail::deal_again<slot_count>(items, subtree, threads * Items, thread(),
                                     storage_.contents.template data<Held>());
      return tree(subtree, op, valid);
    }
  }

  temp_storage& storage_;
};

}  // namespace samebits
