// The norm of many arrays together, found where they lie, on the host and the device alike.
//
// A sum of squares that has left the range is taken again, of elements that were multiplied by a
// power of two, their zoom. The device cannot be asked without waiting, so it always takes the
// second pass; with a zoom of 1 that finds the same.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/arrays.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/fold/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// (y * scale) * y, where y is x times the zoom, if there is one.
template <real T>
struct square_term {
  const T* zoom;
  T scale;

  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    if (zoom != nullptr) x = pinned::multiply(x, *zoom);
    return pinned::multiply(pinned::multiply(x, scale), x);
  }
};

template <class Context, class T, class Map = unmapped>
void write_sum(const executor_for<Context>& on, const range_view<const T*>& x, T* out,
               const Map& map = {}) {
  const range_view sum{out, 1};
  run_fold_into<Context>(on, addition_of(terms_of<T>(x, map), x.size()), sum);
}

/// The sum of each part's zoomed squares.
template <class Context, class Executor, real T, class Parts>
void sum_squares(const Executor& on, const Parts& parts, const T* zoom, T* sums) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    auto&& part = parts[i];
    write_sum<Context, T>(on, read_only(array_of<T>(on, part, "a part")), sums + i,
                          square_term<T>{zoom, 1});
  }
}

/// What follows from a sum of zoomed squares.
template <real T>
struct norm_state {
  T zoom;
  T root;
  T norm;
  T factor;       ///< that clips the norm to the limit
  T better_zoom;  ///< for a second pass; 1 if the sum is within range

  /// Whether the factor has not underflowed.
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool factor_serves() const noexcept {
    return magnitude_bits(factor) >= float_format<T>::hidden_bit;
  }
};

template <real T>
struct norm_finder {
  const T* squares;
  const T* zoom;
  T limit;
  norm_state<T>* out;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t /*only*/) const noexcept {
    using pinned::divide, pinned::multiply;
    const T used = zoom == nullptr ? T{1} : *zoom;
    const T root = pinned::square_root(*squares);
    const T norm = canonical(divide(root, used));
    const T factor = is_finite(norm) ? divide(limit, norm) : multiply(divide(limit, root), used);
    *out = {used, root, norm, scalar::at_most(factor, T{1}), scalar::norm_zoom<T>(*squares, T{1})};
  }
};

/// Where the factor underflows, zoom and limit * zoom are at most 1. So in this order, nothing that
/// has underflowed is magnified in the result.
template <real T>
struct clipped_term {
  const norm_state<T>* found;
  T limit;

  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    using pinned::divide, pinned::multiply;
    return canonical(found->factor_serves()
                         ? multiply(x, found->factor)
                         : multiply(multiply(divide(x, found->root), limit), found->zoom));
  }
};

/// Calls `use(state)`, with a state that lies where `on` runs.
template <class Context, real T, class Parts, class Use>
void with_joint_norm(const executor_for<Context>& on, const Parts& parts, T limit, const Use& use) {
  const scratch<T> sums{on, parts.size() + 1};
  const scratch<norm_state<T>> found{on, 2};
  const auto pass = [&](const T* zoom, norm_state<T>* out) {
    sum_squares<Context>(on, parts, zoom, sums.data());
    T* const total = sums.data() + parts.size();
    write_sum<Context, T>(on, {sums.data(), parts.size()}, total);
    run_indices(on, 0, 1, 1, norm_finder<T>{total, zoom, limit, out});
    return out;
  };
  const norm_state<T>* const first = pass(nullptr, found.data());
  const bool is_enough = !is_device_schedule<typename Context::schedule_type> &&
                         to_bits(first->better_zoom) == float_format<T>::one;
  use(is_enough ? first : pass(&first->better_zoom, found.data() + 1));
}

}  // namespace samebits::SAMEBITS_DETAIL
