// What the MPI calls do with elements on the GPU. It needs no MPI itself. The tables that a call
// copies to the device are about as large as the values that it fetches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include <samebits/core/range.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/mpi/own_rows.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>
#include <samebits/detail/ops/scatter_add/plan.cuh>
#include <samebits/detail/ops/sums/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/device.cuh>
#include <samebits/detail/prim/lines/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// `from` is pageable, so CUDA has read it when the copy returns.
template <class T>
scratch<T> uploaded(const cuda_executor& on, const T* from, std::size_t count) {
  on.check_may_wait();
  scratch<T> copy{on, count};
  if (count != 0) {
    check_cuda(
        on.call(), "copying to the device",
        cudaMemcpyAsync(copy.data(), from, count * sizeof(T), cudaMemcpyDefault, on.stream()));
  }
  return copy;
}

template <class T>
scratch<T> within_reach(const cuda_executor& on, const std::vector<T>& table) {
  return uploaded(on, table.data(), table.size());
}

template <class Iterator, class T>
void copy_out(const cuda_executor& on, const range_view<Iterator>& x,
              const std::vector<local_index>& places, T* to) {
  if (places.empty()) return;
  const scratch<local_index> picks = within_reach(on, places);
  const scratch<T> packed{on, places.size()};
  on.clear_padding(packed.data(), packed.size());
  write_terms(on, picked_terms<decltype(terms_of<T>(x)), local_index>{terms_of<T>(x), picks.data()},
              range_view{packed.data(), packed.size()});
  on.fetch(packed.data(), packed.size(), to);
}

template <class T, class Iterator>
struct element_placer {
  const T* from;
  const local_index* places;
  Iterator out;

  __device__ void operator()(std::size_t k) const { assign(out, places[k], from[k]); }
};

template <class T, class Iterator>
void copy_in(const cuda_executor& on, const T* from, const std::vector<local_index>& places,
             const range_view<Iterator>& out) {
  const scratch<local_index> picks = within_reach(on, places);
  const scratch<T> packed = uploaded(on, from, places.size());
  run_indices(on, 0, places.size(), 1,
              element_placer<T, Iterator>{packed.data(), picks.data(), out.begin()});
}

struct word_redirector {
  sorted_items items;
  std::uint64_t* words;
  const local_index* sources;

  __device__ void operator()(std::size_t p) const {
    words[p] += std::uint64_t{sources[items.payload(p)]} - items.payload(p);
  }
};

inline void redirect(const cuda_executor& on, sorted_plan& plan,
                     const std::vector<local_index>& sources) {
  const scratch<local_index> table = within_reach(on, sources);
  const sorted_items items{plan.words.data(), plan.size(), bits_below(plan.size())};
  run_indices(on, 0, plan.size(), 1, word_redirector{items, plan.words.data(), table.data()});
  on.synchronize();
}

template <class Terms>
__device__ SAMEBITS_INLINE typename Terms::value_type device_term(const owned_terms<Terms>& terms,
                                                                  std::size_t i) {
  return terms.is_copy[i] != 0 ? terms.blank : device_term(terms.from, i);
}

/// A few pieces are each a range of its own, and many are segments.
template <class Terms, number T>
void fill_rows(const cuda_executor& on, const sum_plan& plan, const Terms& terms, T* rows,
               std::size_t stride) {
  constexpr std::size_t few = 64;
  const std::vector<std::size_t>& offsets = plan.pieces.offsets;
  const std::size_t count = plan.pieces.rows();
  if (count == 0) return;
  on.check_may_wait();
  const scratch<T> trees{on, count};
  if (count <= few) {
    for (std::size_t row = 0; row < count; ++row) {
      enqueue_tree(on, terms_from(terms, offsets[row]), offsets[row + 1] - offsets[row], plus{},
                   {trees.data() + row, T{}, false});
    }
  } else {
    const scratch<std::size_t> bounds = within_reach(on, offsets);
    fold_each_line<fixed_tree, plus, T>(
        on, terms, segment_lines<const std::size_t*>{count, bounds.data(), plan.count},
        range_view{trees.data(), count});
  }
  const scratch<T> fetched{executor{}, count};
  on.fetch(trees.data(), count, fetched.data());
  for (std::size_t row = 0; row < count; ++row) rows[row * stride] = fetched[row];
}

/// The callable runs once, so its terms go through memory.
template <class F, class R, class Part>
void fill_columns(const cuda_executor& on, const sum_plan& plan, const called_terms<F, R>& terms,
                  Part* rows) {
  using parts = parts_t<R>;
  using part = typename parts::part;
  on.check_may_wait();
  const std::size_t pitch = divide_up(plan.count, warp_size) * warp_size;
  const scratch<part> stored{on, parts::count * pitch};
  run_indices(on, 0, plan.count, 1,
              part_spreader<called_terms<F, R>>{terms, 0, pitch, stored.data()});
  for (std::size_t k = 0; k < parts::count; ++k) {
    fill_rows(on, plan, stored_terms<part>{stored.data() + k * pitch}, rows + k, parts::count);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
