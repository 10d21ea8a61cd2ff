// Reads the terms of lines on the device, and says how a policy combines them.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/core/half.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many neighbouring terms a thread takes at once.
inline constexpr int line_run = 8;

__device__ SAMEBITS_INLINE line_place device_place(const even_lines& lines, std::size_t line) {
  return {line, line * lines.spacing, lines.stride, lines.length};
}

template <class Offsets>
__device__ SAMEBITS_INLINE line_place device_place(const segment_lines<Offsets>& lines,
                                                   std::size_t line) {
  const std::size_t start = to_uint64(device_element(lines.offsets, line));
  return {line, start, 1, to_uint64(device_element(lines.offsets, line + 1)) - start};
}

template <class Terms>
__device__ SAMEBITS_INLINE typename Terms::value_type line_term(const Terms& terms,
                                                                const line_place& place,
                                                                std::size_t i) {
  if constexpr (are_formula<Terms>) {
    return device_cast<typename Terms::value_type>(terms.formula(place.line, i));
  } else {
    return device_term(terms, place.start + i * place.stride);
  }
}

/// The array that the terms are converted from, if they are no more than that.
template <class T>
__device__ SAMEBITS_INLINE const T* elements_of(const stored_terms<T>& terms) noexcept {
  return terms.data;
}

template <class T, convertible_number Element>
__device__ SAMEBITS_INLINE const Element* elements_of(
    const mapped_terms<T, const Element*>& terms) noexcept {
  return terms.first;
}

/// Reads the run of a line from element `first` on, with `padding` from element `last` on.
template <class Terms, class T>
__device__ SAMEBITS_INLINE void load_run(const Terms& terms, const line_place& place,
                                         std::size_t first, std::size_t last, T padding,
                                         T (&items)[line_run]) {
  const int valid =
      first < last ? static_cast<int>(smaller<std::size_t>(last - first, line_run)) : 0;
  if constexpr (requires { elements_of(terms); }) {
    using element = std::remove_cvref_t<decltype(*elements_of(terms))>;
    const element* from = elements_of(terms) + place.start + first * place.stride;
    if (valid == line_run && place.stride == 1 && suits_words<element, line_run>(from)) {
      element raw[line_run];
      load_words(from, raw);
#pragma unroll
      for (int i = 0; i < line_run; ++i) items[i] = device_cast<T>(raw[i]);
    } else if (place.stride == 1) {  // the offsets are then constants
#pragma unroll
      for (int i = 0; i < line_run; ++i) items[i] = i < valid ? device_cast<T>(from[i]) : padding;
    } else {
#pragma unroll
      for (int i = 0; i < line_run; ++i, from += place.stride) {
        items[i] = i < valid ? device_cast<T>(*from) : padding;
      }
    }
  } else {
#pragma unroll
    for (int i = 0; i < line_run; ++i) {
      items[i] = i < valid ? line_term(terms, place, first + static_cast<unsigned>(i)) : padding;
    }
  }
}

/// The fixed tree. A method has a `state` for any run of terms, joins two of those when called, and
/// stores a whole line's.
template <class T, pinned_operator Op>
struct tree_method {
  using state = T;
  static constexpr bool needs_order = real<T>;

  __device__ SAMEBITS_INLINE static T padding() noexcept { return identity<Op, T>(); }
  __device__ SAMEBITS_INLINE static state none() noexcept { return padding(); }

  __device__ SAMEBITS_INLINE static state of_run(const T (&items)[line_run]) noexcept {
    return thread_tree<0, line_run>(items, line_run, Op{});
  }

  __device__ SAMEBITS_INLINE static state of_products(T (&x)[line_run],
                                                      const T (&y)[line_run]) noexcept {
#pragma unroll
    for (int i = 0; i < line_run; ++i) x[i] = multiplies::apply(x[i], y[i]);
    return of_run(x);
  }

  __device__ SAMEBITS_INLINE state operator()(state a, state b) const noexcept {
    return Op::apply(a, b);
  }

  template <class Out>
  __device__ SAMEBITS_INLINE static Out result(state total) noexcept {
    return narrowed<Out>(total);
  }
};

/// The bits that mark a result as not yet known: a NaN that the library never computes.
template <class Out>
inline constexpr bits_t<Out> unsettled = highest<bits_t<Out>>;

/// Exact sums by estimate. A later kernel replaces the few results that stay `unsettled`.
template <real T>
struct estimate_method {
  using state = estimate<T>;
  static constexpr bool needs_order = false;

  __device__ SAMEBITS_INLINE static T padding() noexcept { return identity<plus, T>(); }
  __device__ SAMEBITS_INLINE static state none() noexcept { return empty_estimate<T>(); }

  __device__ SAMEBITS_INLINE static state of_run(const T (&items)[line_run]) noexcept {
    state sum{{pinned::round_to<double>(items[0])}, 0};
#pragma unroll
    for (int i = 1; i < line_run; ++i) scalar::absorb(sum, pinned::round_to<double>(items[i]));
    return sum;
  }

  __device__ SAMEBITS_INLINE static state of_products(const T (&x)[line_run],
                                                      const T (&y)[line_run]) noexcept {
    state sum = none();
#pragma unroll
    for (int i = 0; i < line_run; ++i) absorb_product(sum, x[i], y[i]);
    return sum;
  }

  __device__ SAMEBITS_INLINE state operator()(const state& a, const state& b) const noexcept {
    return joined(a, b);
  }

  template <class Out>
  __device__ SAMEBITS_INLINE static Out result(const state& total) noexcept {
    Out rounded{};
    return settle(total, rounded) ? rounded : __builtin_bit_cast(Out, bits_t<Out>{unsettled<Out>});
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
