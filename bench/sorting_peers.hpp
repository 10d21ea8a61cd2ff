// What the sorts and the sampler are timed against. Rows have `length` elements, and follow each
// other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bench::peers {

template <class T>
struct sorts {
  static void sort(std::span<const T> x, std::size_t length, bool stable, std::span<T> out);
  /// Sorts pairs of a value and its position, which is quicker than following the positions.
  static void argsort(std::span<const T> x, std::size_t length, bool stable,
                      std::span<std::int64_t> order);
  /// By std::partial_sort of the positions, or else by std::nth_element and std::sort.
  static void top_k(std::span<const T> x, std::size_t length, bool partial, std::span<T> values,
                    std::span<std::int64_t> positions);
};

/// Sorts as far as the filters need, and inverts the running sum of the softmax at `fraction`.
std::size_t sample_token(std::span<const float> logits, std::size_t top_k, float top_p,
                         float fraction);

}  // namespace bench::peers
