// Several sums on cuda_grid. The tree's nodes hold all parts.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/exact_fold.cuh>
#include <samebits/detail/prim/fold/tree_fold.cuh>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class F, class R>
__device__ SAMEBITS_INLINE parts_t<R> device_term(const called_terms<F, R>& terms, std::size_t i) {
  return parts_of<R>(terms.f(std::size_t{i}));
}

/// Stores the terms from `first` on, with `pitch` places for each part.
template <class Terms>
struct part_spreader {
  using parts = typename Terms::value_type;

  Terms terms;
  std::size_t first;
  std::size_t pitch;
  typename parts::part* to;

  __device__ void operator()(std::size_t i) const {
    const parts term = device_term(terms, first + i);
#pragma unroll
    for (std::size_t k = 0; k < parts::count; ++k) to[k * pitch + i] = term.of[k];
  }
};

/// A block has no room for a wide sum of each part, so the terms go through memory, a slab at a
/// time.
template <class Terms, class Parts>
void enqueue_exact_sums(const cuda_executor& on, const Terms& terms, std::size_t count,
                        Parts* out) {
  using part = typename Parts::part;
  using stored = stored_terms<part>;
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  const scratch<wide_sum<part>> totals{on, Parts::count};
  const std::size_t room = smaller(on.scratch_left(), most_bytes) / sizeof(Parts) / warp_size;
  const std::size_t pitch =
      warp_size * smaller(larger<std::size_t>(room, 1), divide_up(count, warp_size));
  const scratch<part> slab{on, Parts::count * pitch};
  on.clear(totals.data(), Parts::count);
  for (std::size_t first = 0; first < count; first += pitch) {
    const std::size_t n = smaller(pitch, count - first);
    run_indices(on, 0, n, 1, part_spreader<Terms>{terms, first, pitch, slab.data()});
    for (std::size_t k = 0; k < Parts::count; ++k) {
      on.launch(exact_kernel<stored>, on.resident_blocks(divide_up(n, exact_shape<stored>::size)),
                stored{slab.data() + k * pitch}, n, totals.data() + k);
    }
  }
  for (std::size_t k = 0; k < Parts::count; ++k) {
    on.launch(round_kernel<part, part>, 1, totals.data() + k, identity<plus, part>(),
              reinterpret_cast<part*>(out) + k);
  }
}

/// A NaN is not yet the canonical one.
template <class Reduction, class Terms, class Parts>
void enqueue_sums(const cuda_executor& on, const Terms& terms, std::size_t count, Parts* out) {
  static_assert(
      sizeof(Parts) <= 512,
      "samebits: on the GPU, the sums of one call have at most 512 bytes; make two calls");
  if (count == 0) {
    on.clear(out, 1);
  } else if constexpr (std::same_as<group_policy_t<Reduction, typename Parts::part>, exact>) {
    enqueue_exact_sums(on, terms, count, out);
  } else {
    // The subtrees of the blocks fit in a workspace of the default size.
    enqueue_tree(on, terms, count, add_parts{}, {out, Parts{}, false},
                 smaller(most_subtrees, most_subtrees * 16 / sizeof(Parts)));
  }
}

template <class Reduction, class Terms, class Parts = typename Terms::value_type>
Parts sums_of(const cuda_executor& on, const Terms& terms, std::size_t count) {
  return canonical_parts(computed_on_device<Parts>(
      on, [&](Parts* slot) { enqueue_sums<Reduction>(on, terms, count, slot); }));
}

template <class Part, class Out>
struct part_writer {
  const Part* parts;
  Out out;

  __device__ void operator()(std::size_t k) const {
    assign(out, k, element_of_parts<std::iter_value_t<Out>>(parts, k));
  }
};

template <class Part, class Out>
void write_parts(const cuda_executor& on, const Part* parts, const range_view<Out>& out) {
  run_indices(on, 0, out.size(), 1, part_writer<Part, Out>{parts, out.begin()});
}

template <class Reduction, class Terms, class Out>
void write_sums(const cuda_executor& on, const Terms& terms, std::size_t count,
                const range_view<Out>& out) {
  using parts = typename Terms::value_type;
  const scratch<parts> slot{on, 1};
  enqueue_sums<Reduction>(on, terms, count, slot.data());
  write_parts(on, reinterpret_cast<const typename parts::part*>(slot.data()), out);
}

}  // namespace samebits::SAMEBITS_DETAIL
