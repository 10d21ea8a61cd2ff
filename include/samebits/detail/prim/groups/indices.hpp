// Reads and checks the indices of a scattering call, on the host.
#pragma once

#include <concepts>
#include <cstddef>
#include <mutex>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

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
    Index lowest = index[0];
    Index greatest = index[0];
    std::mutex mutex;
    on.for_chunks(count, on.chunk_size(count, kernel_grain), [&](std::size_t first, std::size_t n) {
      constexpr std::size_t tile = 16384 / sizeof(Index);  // read twice, from the nearest cache
      Index low = index[first];
      Index high = low;
      for (const Index* from = index + first; n != 0;
           from += smaller(n, tile), n -= smaller(n, tile)) {
        low = smaller(low, tree_of<minimum>(smaller(n, tile), from));
        high = larger(high, tree_of<maximum>(smaller(n, tile), from));
      }
      const std::lock_guard lock{mutex};
      lowest = smaller(lowest, low);
      greatest = larger(greatest, high);
    });
    if (limit.refuses(lowest) || limit.refuses(greatest)) {
      std::size_t i = 0;
      while (!limit.refuses(index[i])) ++i;
      limit.fault(i, index[i]).raise(on.call());
    }
    least = to_uint64(lowest);
    span = to_uint64(greatest) - least + 1;
  }

  [[nodiscard]] std::size_t operator[](std::size_t i) const noexcept { return to_uint64(data[i]); }
};

}  // namespace samebits::SAMEBITS_DETAIL
