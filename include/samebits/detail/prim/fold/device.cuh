// Reductions on cuda_grid: chooses the kernels for a policy, and delivers the result.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/atomic_fold.cuh>
#include <samebits/detail/prim/fold/exact_fold.cuh>
#include <samebits/detail/prim/fold/subtrees.hpp>
#include <samebits/detail/prim/fold/tree_fold.cuh>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Integers are exact in any order, and only sums have atomic instructions: the rest is the tree's.
template <class Reduction, class Narrow = void, class Terms, class Op>
void enqueue_fold(const cuda_executor& on, const fold_job<Terms, Op>& job,
                  typename Terms::value_type* out) {
  constexpr bool adds_reals = real<typename Terms::value_type> && std::same_as<Op, plus>;
  if (job.count == 0) {
    store_value(on, job.init, out);
  } else if constexpr (adds_reals && std::same_as<Reduction, exact>) {
    enqueue_exact<Narrow>(on, job, out);
  } else {
    if constexpr (adds_reals && std::same_as<Reduction, fast_atomic>) {
      if (!determinism_enabled() && job.count > tile_shape<Terms>::size) {
        enqueue_atomic_sum(on, job, out);
        return;
      }
    }
    enqueue_tree(on, job.terms, job.count, job.op, {out, job.init, true});
  }
}

template <class Reduction, class Narrow = void, class Terms, class Op>
typename Terms::value_type fold(const cuda_executor& on, const fold_job<Terms, Op>& job) {
  using value = typename Terms::value_type;
  return computed_on_device<value>(
      on, [&](value* slot) { enqueue_fold<Reduction, Narrow>(on, job, slot); });
}

template <class Reduction, class Terms, class Op, class Out>
void fold_into(const cuda_executor& on, const fold_job<Terms, Op>& job,
               const range_view<Out>& out) {
  using value = typename Terms::value_type;
  if constexpr (std::same_as<Out, value*>) {
    enqueue_fold<Reduction>(on, job, out.begin());
  } else {
    const scratch<value> slot{on, 1};
    enqueue_fold<Reduction, narrow_or_void<std::iter_value_t<Out>>>(on, job, slot.data());
    write_terms(on, terms_of<std::iter_value_t<Out>>(range_view{slot.data(), 1}), out);
  }
}

/// The tree of `count` > 0 terms from `first` on.
template <class Terms, class Op>
typename Terms::value_type fold_in_order(const cuda_executor& on, const Terms& terms,
                                         std::size_t first, std::size_t count, const Op& op) {
  using value = typename Terms::value_type;
  return computed_on_device<value>(on, [&](value* slot) {
    enqueue_tree(on, terms_from(terms, first), count, op, {slot, value{}, false});
  });
}

/// Hands out values that the device has made, one after another.
template <class T>
struct fetched_subtrees {
  scratch_objects<T> values;
  mutable std::size_t next = 0;

  T operator()(std::size_t /*first*/, std::size_t /*size*/) const { return values[next++]; }
};

/// It folds all the subtrees at once, and so waits once.
template <class Terms, class Op>
auto subtree_folder(const cuda_executor& on, const Terms& terms, std::size_t count,
                    std::uint64_t offset, const Op& op) {
  using value = typename Terms::value_type;
  std::size_t subtrees = 0;
  for_each_subtree(offset, offset + count,
                   [&](std::uint64_t /*start*/, std::uint64_t /*size*/) { ++subtrees; });
  fetched_subtrees<value> fetched{{executor{}, subtrees}};
  if (subtrees == 0) return fetched;
  on.check_may_wait();
  const scratch<value> slots{on, subtrees};
  on.clear_padding(slots.data(), subtrees);
  value* slot = slots.data();
  for_each_subtree(offset, offset + count, [&](std::uint64_t start, std::uint64_t size) {
    // With the slots, this takes no more scratch memory than one tree may.
    enqueue_tree(on, terms_from(terms, start - offset), size, op, {slot++, value{}, false},
                 most_subtrees / 2);
  });
  on.fetch(slots.data(), subtrees, fetched.values.data());
  return fetched;
}

}  // namespace samebits::SAMEBITS_DETAIL
