// Kernels that show the vector layer's operations on one vector of the active instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL::probe {

inline constexpr std::size_t most_lanes = 64;

/// A mask through each way of reading one.
template <class T>
struct seen_mask {
  bool lanes[most_lanes];
  T selected[most_lanes];  // from a where it is true, and else from b
  bool any;
  bool all;
  std::size_t count;
  std::size_t first;
};

/// The masks that `make_masks` makes of a, b and a number n, in this order.
enum kind : std::uint8_t {
  less,
  at_most,
  equal,
  at_least,
  greater,
  below_first_of_b,
  unordered,
  first_n,
  bits_of_n,
  less_and_first,
  less_or_first,
  less_xor_first,
  not_less,
  kinds
};

template <class T>
struct moved_lanes {
  T filled[most_lanes];  // the first n, and then those of b
  T zeroed[most_lanes];
  T loaded[most_lanes];  // the odd ones among the first n
};

}  // namespace samebits::SAMEBITS_DETAIL::probe

#define SAMEBITS_KERNEL_FILE "simd/probes.inl"
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL::probe {

template <class T>
std::size_t width() {
  SAMEBITS_DISPATCH(lanes<T>);
}

template <class T>
void masks(const T* a, const T* b, std::size_t n, seen_mask<T>* out) {
  SAMEBITS_DISPATCH(make_masks(a, b, n, out));
}

template <class T>
void loads(const T* from, const T* b, std::size_t n, moved_lanes<T>* out) {
  SAMEBITS_DISPATCH(load_some_lanes(from, b, n, out));
}

template <class T>
void stores(const T* from, std::size_t n, bool only_odd, T* to) {
  SAMEBITS_DISPATCH(store_some_lanes(from, n, only_odd, to));
}

template <class T>
void picks(const T* both, const std::uint32_t* order, T* picked, T* added) {
  SAMEBITS_DISPATCH(pick_and_add(both, order, picked, added));
}

}  // namespace samebits::SAMEBITS_DETAIL::probe
