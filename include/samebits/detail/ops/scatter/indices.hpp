// Reads and checks the indices of a scattering call, on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/scratch_array.hpp>
#include <samebits/detail/ops/scatter/groups.hpp>
#include <samebits/detail/ops/scatter/job.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The terms in memory: where they are, or else computed into `spare`.
template <class Terms, class T = typename Terms::value_type>
const T* array_of([[maybe_unused]] const executor& on, const Terms& terms,
                  [[maybe_unused]] std::size_t count, [[maybe_unused]] scratch_array<T>& spare) {
  if constexpr (are_stored<Terms>) {
    return terms.data;
  } else {
    T* const array = spare.reserve(count);
    on.for_chunks(
        count, on.chunk_size(count, callable_grain),
        [&](std::size_t first, std::size_t n) { copy_terms(terms, first, n, array + first); });
    return array;
  }
}

/// The bounds of `count` > 0 indices. A negative one puts `least` above `greatest`, or both out of
/// any range.
template <integer Index>
index_bounds bounds_of(const executor& on, const Index* index, std::size_t count) {
  Index least = index[0];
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
    least = smaller(least, low);
    greatest = larger(greatest, high);
  });
  return {to_uint64(least), to_uint64(greatest)};
}

/// A job's indices, in memory and known to be in range.
template <integer Index>
class checked_indices {
 public:
  /// Throws for the first index that `limit` refuses.
  template <class Terms>
  checked_indices(const executor& on, const Terms& terms, std::size_t count, index_limit limit)
      : data_(array_of(on, terms, count, spare_)), count_(count) {
    if (count == 0) return;
    bounds_ = bounds_of(on, data_, count);
    if (bounds_.least <= bounds_.greatest && bounds_.greatest < limit.cells) return;
    std::size_t i = 0;
    while (!limit.refuses(data_[i])) ++i;
    limit.fault(i, data_[i]).raise(on.call());
  }

  [[nodiscard]] const Index* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return count_; }
  [[nodiscard]] index_bounds bounds() const noexcept { return bounds_; }

  template <class Item, class Source>
  void group(const executor& on, Source source, std::size_t grain,
             const group_sink<Item>& sink) const {
    if (count_ != 0) group_by_cell(on, data_, count_, bounds_, source, grain, sink);
  }

 private:
  scratch_array<Index> spare_;
  const Index* data_;
  std::size_t count_;
  index_bounds bounds_{};
};

template <class Terms>
checked_indices(executor, Terms, std::size_t, index_limit)
    -> checked_indices<typename Terms::value_type>;

/// The least number of rows of `columns` elements that is worth a task.
inline std::size_t row_grain(std::size_t columns) noexcept {
  return floor_power_of_two(larger<std::size_t>(kernel_grain / columns, 1));
}

}  // namespace samebits::SAMEBITS_DETAIL
