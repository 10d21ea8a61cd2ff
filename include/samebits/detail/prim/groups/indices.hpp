// Reads and checks the indices of a scattering call, on the host.
#pragma once

#include <concepts>
#include <cstddef>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <integer Index>
struct index_bounds {
  Index low;
  Index high;

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void include(index_bounds other) noexcept {
    low = smaller(low, other.low);
    high = larger(high, other.high);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/groups/indices.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <integer Index>
index_bounds<Index> bounds_of_indices(const Index* index, std::size_t count) {
  SAMEBITS_DISPATCH(find_bounds(index, count));
}

/// Terms in memory: where they are, or else computed into scratch memory.
template <class T>
class held_terms {
 public:
  template <class Executor, class Terms>
  held_terms(const Executor& on, const Terms& terms, std::size_t count)
      : spare_(on, are_stored<Terms> ? 0 : count), data_(spare_.data()) {
    if constexpr (are_stored<Terms>) {
      data_ = terms.data;
    } else if constexpr (!std::same_as<Executor, executor>) {
      write_terms(on, terms, range_view{spare_.data(), count});
    } else {
      on.for_chunks(count, on.chunk_size(count, callable_grain),
                    [&](std::size_t first, std::size_t n) {
                      copy_terms(terms, first, n, spare_.data() + first);
                    });
    }
  }

  [[nodiscard]] const T* data() const noexcept { return data_; }

 private:
  scratch<T> spare_;
  const T* data_;
};

template <class Executor, class Terms>
held_terms(Executor, Terms, std::size_t) -> held_terms<typename Terms::value_type>;

/// Indices that all lie among the `span` cells from `least` on.
template <integer Index>
struct checked_indices {
  const Index* data;
  std::size_t count;
  std::size_t least = 0;
  std::size_t span = 0;

  /// Throws for the first index that `limit` refuses.
  checked_indices(const executor& on, const Index* index, std::size_t size, index_limit limit)
      : data(index), count(size) {
    if (count == 0) return;
    index_bounds<Index> all{index[0], index[0]};
    if (const std::size_t chunk = on.chunk_size(count, kernel_grain); chunk >= count) {
      all = bounds_of_indices(index, count);
    } else {
      std::mutex mutex;
      on.for_chunks(count, chunk, [&](std::size_t first, std::size_t n) {
        const index_bounds<Index> some = bounds_of_indices(index + first, n);
        const std::lock_guard lock{mutex};
        all.include(some);
      });
    }
    if (limit.refuses(all.low) || limit.refuses(all.high)) {
      std::size_t i = 0;
      while (!limit.refuses(index[i])) ++i;
      limit.fault(i, index[i]).raise(on.call());
    }
    least = to_uint64(all.low);
    span = to_uint64(all.high) - least + 1;
  }

  [[nodiscard]] std::size_t operator[](std::size_t i) const noexcept { return to_uint64(data[i]); }
};

}  // namespace samebits::SAMEBITS_DETAIL
