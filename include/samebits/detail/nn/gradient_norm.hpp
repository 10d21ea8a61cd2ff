// The norm of many tensors together, found where they lie.
#pragma once

#include <cstddef>
#include <span>

#include <samebits/core/config.hpp>
#include <samebits/detail/nn/executor.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

template <real T>
void sum_squares(const executor<T>& on, arena& scratch, const squares_job<T>& job) {
  if (on.team() == nullptr) {
    on.launch(job);
    return;
  }
  const arena::scope scope{scratch};
  const matrix_view<T> squares{scratch.take<T>(job.x.size()), 1, job.x.size()};
  operand<T> x = rows_at(job.x.data());
  if (job.zoom != nullptr) {
    on.map(write::replace, squares, formula::product, x, one_for_all(job.zoom));
    x = rows_at(squares.data());
  }
  on.map(write::replace, squares, formula::product, x, x);
  on.sum(squares.data(), squares.size(), job.out);
}

/// The norm of the parameters' gradients, and how to clip them to `limit`, in `scratch`.
///
/// The host takes the second pass only if it has a zoom. The GPU cannot be asked without waiting,
/// and always does; with a zoom of 1 it finds the same.
template <real T, class Parameters>
const norm_state<T>* gradient_norm(const executor<T>& on, arena& scratch, const Parameters& all,
                                   T limit) {
  T* const sums = scratch.take<T>(all.size() + 1);
  auto* const found = scratch.take<norm_state<T>>(2);
  const auto pass = [&](const T* zoom, norm_state<T>* out) {
    for (std::size_t i = 0; i < all.size(); ++i)
      sum_squares<T>(on, scratch, {all[i].gradient().values(), zoom, sums + i});
    on.sum(sums, all.size(), sums + all.size());
    on.run(norm_job<T>{1, 1, sums + all.size(), zoom, limit, out});
    return out;
  };
  pass(nullptr, found);
  if (on.team() != nullptr && to_bits(found->better_zoom) == float_format<T>::one) return found;
  return pass(&found->better_zoom, found + 1);
}

}  // namespace samebits::SAMEBITS_DETAIL::net
