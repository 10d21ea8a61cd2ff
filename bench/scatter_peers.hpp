// The plain serial loops that scatter_add replaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bench::peers {

template <class T>
struct scatters {
  static void add_values(std::span<const std::int32_t> index, const T* values, T* out);
  static void add_rows(std::span<const std::int32_t> index, const T* values, std::size_t width,
                       T* out);
};

/// Equal bins from 0 to 1, found by one multiplication.
void histogram(std::span<const float> x, const float* weights, std::span<float> out);

/// Each addition is a compare-and-swap, as that of std::atomic<float> is.
void add_atomically(std::span<const std::int32_t> index, const float* values, float* out);

}  // namespace bench::peers
