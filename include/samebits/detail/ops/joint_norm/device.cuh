// On cuda_grid, the parts of a joint norm share their launches.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/joint_norm/definition.hpp>
#include <samebits/detail/prim/batch.cuh>
#include <samebits/detail/prim/fold/tree_fold.cuh>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A subtree of `span` terms for each block. At a zoom of 1, the first pass's sums stay.
template <class Terms>
struct part_tree {
  using value = typename Terms::value_type;

  Terms terms;
  std::size_t count;
  std::size_t span;
  value* out;
  const value* zoom;

  __device__ SAMEBITS_INLINE void operator()(unsigned block, unsigned /*blocks*/) const {
    if (zoom != nullptr && to_bits(*zoom) == float_format<value>::one) return;
    fold_subtree(terms, count, span, plus{}, {out, value{}, false}, block);
  }
};

template <class Context, real T, class Parts>
  requires(!std::same_as<typename Context::reduction_type, exact>)
void sum_squares(const cuda_executor& on, const Parts& parts, const T* zoom, T* sums) {
  using squares = mapped_terms<T, const T*, square_term<T>>;
  const auto span_of = [](std::size_t count) {
    return subtree_span<squares>(count, most_subtrees / 4);
  };
  std::size_t wanted = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    auto&& part = parts[i];
    const auto count = static_cast<std::size_t>(std::size(part));
    if (count > span_of(count)) wanted += divide_up(count, span_of(count));
  }
  const scratch<T> subtrees{on, smaller(wanted, most_subtrees)};
  std::size_t used = 0;
  job_batch<part_tree<squares>> leaves;
  job_batch<part_tree<stored_terms<T>>> joins;
  const auto enqueue = [&] {
    leaves.enqueue(on);
    joins.enqueue(on);
    used = 0;
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    auto&& part = parts[i];
    const range_view<const T*> x = read_only(array_of<T>(on, part, "a part"));
    const squares terms{x.begin(), {zoom, 1}};
    const std::size_t span = span_of(x.size());
    const std::size_t blocks = divide_up(x.size(), span);
    if (blocks == 0 && zoom == nullptr) on.clear(sums + i, 1);
    if (blocks <= 1) {
      leaves.add(on, {terms, x.size(), span, sums + i, zoom}, blocks);
      continue;
    }
    // A join must not go before its leaves.
    if (used + blocks > subtrees.size() || joins.waiting().size() == joins.most) enqueue();
    T* const own = subtrees.data() + used;
    used += blocks;
    leaves.add(on, {terms, x.size(), span, own, zoom}, blocks);
    joins.add(on, {{own}, blocks, blocks, sums + i, zoom}, 1);
  }
  enqueue();
}

template <real T>
struct element_clipper {
  T* x;
  clipped_term<T> clipped;

  __device__ SAMEBITS_INLINE void operator()(std::size_t i) const { x[i] = clipped(x[i]); }
};

template <class Parts, real T>
void clip_parts(const cuda_executor& on, const Parts& parts, const clipped_term<T>& clipped) {
  using clips = indices_job<element_clipper<T>>;
  job_batch<clips> batch;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    auto&& part = parts[i];
    const range_view<T*> x = on.view(part, "a part");
    // Elements in two parts are scaled twice, one time after the other.
    for (const clips& earlier : batch.waiting()) {
      if (earlier.body.x < x.begin() + x.size() && x.begin() < earlier.body.x + earlier.count) {
        batch.enqueue(on);
        break;
      }
    }
    const clips each{{x.begin(), clipped}, x.size()};
    batch.add(on, each, each.blocks());
  }
  batch.enqueue(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
