#include "scatter_peers.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bench::peers {

template <class T>
void scatters<T>::add_values(std::span<const std::int32_t> index, const T* values, T* out) {
  for (std::size_t i = 0; i < index.size(); ++i) out[index[i]] += values[i];
}

template <class T>
void scatters<T>::add_rows(std::span<const std::int32_t> index, const T* __restrict values,
                           std::size_t width, T* __restrict out) {
  for (std::size_t i = 0; i < index.size(); ++i) {
    T* const row = out + static_cast<std::size_t>(index[i]) * width;
    for (std::size_t c = 0; c < width; ++c) row[c] += values[i * width + c];
  }
}

template struct scatters<float>;
template struct scatters<double>;

void histogram(std::span<const float> x, const float* weights, std::span<float> out) {
  std::fill(out.begin(), out.end(), 0.0F);
  const auto scale = static_cast<float>(out.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] < 0 || x[i] > 1) continue;
    out[std::min(static_cast<std::size_t>(x[i] * scale), out.size() - 1)] += weights[i];
  }
}

void add_atomically(std::span<const std::int32_t> index, const float* values, float* out) {
  for (std::size_t i = 0; i < index.size(); ++i) {
    float* const cell = out + index[i];
    float before = 0;
    __atomic_load(cell, &before, __ATOMIC_RELAXED);
    float after = before + values[i];
    while (!__atomic_compare_exchange(cell, &before, &after, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
      after = before + values[i];
    }
  }
}

}  // namespace bench::peers
