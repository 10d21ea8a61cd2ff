// Reads terms on the device, one at a time or a tile for each block.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <cub/block/block_load.cuh>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/values.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Thrust's proxies become values, so that conversions are ours and generic callables see numbers.
template <class Iterator>
__device__ SAMEBITS_INLINE decltype(auto) device_element(const Iterator& first, std::size_t i) {
  const auto step = static_cast<std::iter_difference_t<Iterator>>(i);
  if constexpr (std::is_reference_v<decltype(first[step])>) {
    return first[step];
  } else {
    return static_cast<std::iter_value_t<Iterator>>(first[step]);
  }
}

template <class T>
__device__ SAMEBITS_INLINE T device_term(const stored_terms<T>& terms, std::size_t i) {
  return terms.data[i];
}

template <class T, class Iterator, class Map>
__device__ SAMEBITS_INLINE T device_term(const mapped_terms<T, Iterator, Map>& terms,
                                         std::size_t i) {
  if constexpr (std::same_as<Map, unmapped>) {
    return device_cast<T>(device_element(terms.first, i));
  } else {
    return device_cast<T>(terms.map(device_element(terms.first, i)));
  }
}

template <class T, class First, class Second, class Map>
__device__ SAMEBITS_INLINE T device_term(const paired_terms<T, First, Second, Map>& terms,
                                         std::size_t i) {
  return device_cast<T>(terms.map(device_element(terms.first, i), device_element(terms.second, i)));
}

template <class Terms>
__device__ SAMEBITS_INLINE float device_term(const widened_terms<Terms>& terms, std::size_t i) {
  return convert<float>(device_term(terms.narrow, i));
}

template <class Terms, class Index>
__device__ SAMEBITS_INLINE typename Terms::value_type device_term(
    const picked_terms<Terms, Index>& terms, std::size_t i) {
  return device_term(terms.from, terms.picks[i]);
}

/// How many bytes a term, or each of its factors, takes in the array that holds it.
template <class Terms>
inline constexpr std::size_t stored_bytes = sizeof(typename Terms::value_type);
template <class T, class Stored>
inline constexpr std::size_t stored_bytes<mapped_terms<T, const Stored*>> = sizeof(Stored);
template <class X, class Y>
inline constexpr std::size_t stored_bytes<product_terms<X, Y>> = stored_bytes<X>;

/// How a block holds a tile: each thread has `runs` runs of `run` neighbouring terms, and run k of
/// thread t is run k * block_threads + t of the tile. So a warp's loads are contiguous.
template <class Terms, int MostItems = 32>
struct tile_shape {
  using value = typename Terms::value_type;

  /// Whether a run is one 16-byte load.
  static constexpr bool wide =
      (are_stored<Terms> && number<value>) || are_stored_narrow<Terms> || are_stored_short<Terms>;
  static constexpr int run = wide ? static_cast<int>(16 / stored_bytes<Terms>) : 1;
  static constexpr int runs = wide ? smaller(8, MostItems / run) / (are_products<Terms> ? 2 : 1)
                                   : static_cast<int>(floor_power_of_two(larger<std::size_t>(
                                         64 / larger<std::size_t>(sizeof(value), 4), 1)));
  static constexpr int items = run * runs;
  static constexpr int size = items * block_threads;

  /// Where in the tile this thread's item lies.
  __device__ SAMEBITS_INLINE static int place(int item) noexcept {
    return (item / run * block_threads + static_cast<int>(threadIdx.x)) * run + item % run;
  }

  /// How many terms the tile from `first` has.
  __device__ SAMEBITS_INLINE static int valid(std::size_t first, std::size_t count) noexcept {
    return static_cast<int>(smaller(count - first, std::size_t{size}));
  }
};

template <class Terms>
__device__ SAMEBITS_INLINE auto first_stored(const Terms& terms) noexcept {
  if constexpr (are_stored<Terms>) {
    return terms.data;
  } else {
    return terms.first;
  }
}

template <class Terms>
__device__ SAMEBITS_INLINE bool suit_wide_loads(const Terms& terms) noexcept {
  if constexpr (are_products<Terms>) {
    return suit_wide_loads(terms.x) && suit_wide_loads(terms.y);
  } else {
    return reinterpret_cast<std::uintptr_t>(first_stored(terms)) % 16 == 0;
  }
}

/// Whether `load_tile<true>` may read the tile.
template <class Shape, class Terms>
__device__ SAMEBITS_INLINE bool is_plain_tile([[maybe_unused]] const Terms& terms,
                                              int valid) noexcept {
  if constexpr (Shape::wide) {
    if (!suit_wide_loads(terms)) return false;
  }
  return valid == Shape::size;
}

/// Reads this thread's share of the `valid` terms from `first` on. Other items are value{}.
template <bool Plain, class Shape, class Terms>
__device__ SAMEBITS_INLINE void load_tile(const Terms& terms, std::size_t first,
                                          [[maybe_unused]] int valid,
                                          typename Shape::value (&items)[Shape::items]) {
  if constexpr (are_products<Terms>) {
    typename Shape::value factors[Shape::items];
    load_tile<Plain, Shape>(terms.x, first, valid, items);
    load_tile<Plain, Shape>(terms.y, first, valid, factors);
#pragma unroll
    for (int item = 0; item < Shape::items; ++item) {
      items[item] = multiplies::apply(items[item], factors[item]);
    }
  } else if constexpr (Plain && Shape::wide) {
    uint4 words[Shape::runs];
    cub::LoadDirectStriped<block_threads>(
        static_cast<int>(threadIdx.x), reinterpret_cast<const uint4*>(first_stored(terms) + first),
        words);
    if constexpr (!are_stored<Terms>) {
      std::iter_value_t<decltype(terms.first)> narrow[Shape::items];
      memcpy(narrow, words, sizeof words);
#pragma unroll
      for (int item = 0; item < Shape::items; ++item)
        items[item] = convert<typename Shape::value>(narrow[item]);
    } else {
      memcpy(items, words, sizeof words);
    }
  } else {
#pragma unroll
    for (int item = 0; item < Shape::items; ++item) {
      const int place = Shape::place(item);
      items[item] = Plain || place < valid
                        ? device_term(terms, first + static_cast<unsigned>(place))
                        : typename Shape::value{};
    }
  }
}

/// `load_tile` for any tile, with `padding` for the items past its end.
template <class Shape, class Terms>
__device__ SAMEBITS_INLINE void load_padded(const Terms& terms, std::size_t first,
                                            std::size_t count, typename Shape::value padding,
                                            typename Shape::value (&items)[Shape::items]) {
  const int valid = Shape::valid(first, count);
  if (is_plain_tile<Shape>(terms, valid)) {
    load_tile<true, Shape>(terms, first, valid, items);
    return;
  }
  load_tile<false, Shape>(terms, first, valid, items);
#pragma unroll
  for (int item = 0; item < Shape::items; ++item) {
    if (Shape::place(item) >= valid) items[item] = padding;
  }
}

/// The terms from `first` on.
template <class T>
stored_terms<T> terms_from(stored_terms<T> terms, std::size_t first) {
  return {terms.data + first};
}

template <class T, class Iterator, class Map>
mapped_terms<T, Iterator, Map> terms_from(const mapped_terms<T, Iterator, Map>& terms,
                                          std::size_t first) {
  return {terms.first + static_cast<std::iter_difference_t<Iterator>>(first), terms.map};
}

template <class X, class Y>
product_terms<X, Y> terms_from(const product_terms<X, Y>& terms, std::size_t first) {
  return {terms_from(terms.x, first), terms_from(terms.y, first)};
}

}  // namespace samebits::SAMEBITS_DETAIL
