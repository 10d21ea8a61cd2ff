// Seeded indices. Golden values depend on them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace scatter_test {

enum class law : std::uint8_t { uniform, zipf };

/// Under Zipf's law, each octave of cells is as likely as any other.
template <class Index = std::int32_t>
std::vector<Index> indices(std::size_t count, std::size_t cells, law kind = law::uniform,
                           std::uint64_t seed = 7) {
  test::dice roll{seed};
  const auto octaves = static_cast<std::size_t>(std::bit_width(cells));
  std::vector<Index> index(count);
  for (Index& cell : index) {
    const std::size_t octave = std::size_t{1} << roll.below(octaves);
    cell = static_cast<Index>(kind == law::zipf ? (octave - 1 + roll.below(octave)) % cells
                                                : roll.below(cells));
  }
  return index;
}

/// Shuffles the pairs of `index` and rows of `values`.
template <class Index, class T>
void shuffle_pairs(std::vector<Index>& index, std::vector<T>& values, std::uint64_t seed) {
  const std::size_t width = values.size() / index.size();
  test::dice roll{seed};
  for (std::size_t i = index.size(); i > 1; --i) {
    const std::size_t j = roll.below(i);
    std::swap(index[i - 1], index[j]);
    for (std::size_t c = 0; c < width; ++c) {
      std::swap(values[(i - 1) * width + c], values[j * width + c]);
    }
  }
}

/// Group j has sizes[j] items, and the groups are mixed.
inline std::vector<std::int32_t> groups_of(const std::vector<std::size_t>& sizes) {
  std::vector<std::int32_t> index;
  for (std::size_t j = 0; j < sizes.size(); ++j) {
    index.insert(index.end(), sizes[j], static_cast<std::int32_t>(j));
  }
  std::vector<char> unused(index.size());
  shuffle_pairs(index, unused, 3);
  return index;
}

}  // namespace scatter_test
