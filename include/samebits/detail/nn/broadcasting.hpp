// NumPy's broadcasting, and the sums that undo it in a gradient.
#pragma once

#include <cstddef>
#include <type_traits>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/nn/graph.hpp>
#include <samebits/nn/shape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(axis_sum, tensor_view<const T>, per_axis<std::ptrdiff_t>, tensor_view<T>);

/// `part` with leading axes of size 1, up to `rank`.
inline per_axis<> lined_up(const nn::shape& part, std::size_t rank) {
  per_axis<> sizes;
  for (std::size_t i = part.rank(); i < rank; ++i) sizes.push_back(1);
  for (const std::size_t size : part) sizes.push_back(size);
  return sizes;
}

/// The least shape that both broadcast to. `what` introduces them in the error.
[[gnu::noinline]] inline nn::shape common_shape(const char* call, const nn::shape& a,
                                                const nn::shape& b, const char* what = "") {
  if (a == b) return a;
  const std::size_t rank = larger(a.rank(), b.rank());
  per_axis<> whole = lined_up(a, rank);
  const per_axis<> other = lined_up(b, rank);
  for (std::size_t i = 0; i < rank; ++i) {
    if (whole[i] == 1) whole[i] = other[i];
  }
  if (!broadcasts(other, whole)) {
    fail(call, "cannot broadcast ", what, a.text(), " and ", b.text(),
         "; from the last axis on, their sizes must be equal or 1");
  }
  return nn::shape{whole};
}

/// Writes the gradient of what was broadcast from `sizes`: the sums of `parts`, which is row-major.
/// Those of a repeated row or column are a `bias_gradient`.
template <real T>
[[gnu::noinline]] void write_sums(const runner<T>& on,
                                  const std::type_identity_t<tensor_view<const T>>& parts,
                                  const nn::shape& sizes, T* out) {
  const nn::shape whole{parts.shape()};
  const per_axis<> kept = lined_up(sizes, whole.rank());
  per_axis<std::ptrdiff_t> axes;
  bool is_row = true;
  bool is_column = true;
  bool has_kept = false;
  std::size_t repeats = 1;
  for (std::size_t i = 0; i < whole.rank(); ++i) {
    if (kept[i] != whole[i]) {
      axes.push_back(static_cast<std::ptrdiff_t>(i));
      repeats *= whole[i];
      is_row = is_row && !has_kept;
    } else if (kept[i] != 1) {
      has_kept = true;
      is_column = is_column && axes.size() == 0;
    }
  }
  const std::size_t count = sizes.count();
  if (is_row) {
    op::bias_gradient<T>(on, {parts.data(), repeats, count}, {out, count});
  } else if (is_column) {
    op::bias_gradient<T>(on, {parts.data(), repeats, count, 1, repeats}, {out, count});
  } else {
    op::axis_sum<T>(on, parts, axes, {out, kept});
  }
}

/// Contributes those sums to `x`.
template <real T>
void contribute_sums(graph<T>& g, node<T>* x,
                     const std::type_identity_t<tensor_view<const T>>& parts) {
  T* const sums = g.place_for(x);
  write_sums(g.on(), parts, x->sizes, sums);
  g.contribute_placed(x, sums);
}

}  // namespace samebits::SAMEBITS_DETAIL::net
