// Grids of cells, cut into a block for each rank.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace test {

using index_list = std::vector<int>;

inline index_list all_indices(std::size_t n) {
  index_list indices(n);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

inline index_list shuffled_indices(std::size_t n, dice& roll) {
  index_list indices = all_indices(n);
  for (std::size_t i = 1; i < n; ++i) std::swap(indices[i], indices[roll.below(i + 1)]);
  return indices;
}

template <class T>
std::vector<T> elements_at(const std::vector<T>& x, const index_list& indices) {
  std::vector<T> picked;
  picked.reserve(indices.size());
  for (const int index : indices) picked.push_back(x[static_cast<std::size_t>(index)]);
  return picked;
}

struct box {
  std::array<int, 3> low;
  std::array<int, 3> high;

  [[nodiscard]] box corners() const {
    if (low[0] == high[0] || low[1] == high[1] || low[2] == high[2]) return {};
    return {low, {high[0] + 1, high[1] + 1, high[2] + 1}};
  }
};

/// The first axis is the fastest in the indices.
struct grid {
  std::array<int, 3> extents;

  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(extents[0] * extents[1] * extents[2]);
  }

  [[nodiscard]] grid corners() const { return {box{{}, extents}.corners().high}; }

  /// Halves the ranks along each axis in turn. So the first axis is the slowest in the ranks.
  template <class Team>
  [[nodiscard]] box block_of(const Team& on) const {
    box part{{}, extents};
    for (std::size_t axis = 0, rank = on.rank, ranks = on.ranks; ranks > 1; axis = (axis + 1) % 3) {
      const std::size_t half = ranks / 2;
      const int cut = part.low[axis] + (part.high[axis] - part.low[axis]) * static_cast<int>(half) /
                                           static_cast<int>(ranks);
      const bool is_high = rank < ranks - half;
      (is_high ? part.low : part.high)[axis] = cut;
      if (!is_high) rank -= ranks - half;
      ranks = is_high ? ranks - half : half;
    }
    return part;
  }

  [[nodiscard]] index_list indices_in(const box& part) const {
    index_list indices;
    for (int z = part.low[2]; z < part.high[2]; ++z) {
      for (int y = part.low[1]; y < part.high[1]; ++y) {
        for (int x = part.low[0]; x < part.high[0]; ++x) {
          indices.push_back(x + extents[0] * (y + extents[1] * z));
        }
      }
    }
    return indices;
  }

  /// The eight corners of each of these cells.
  [[nodiscard]] index_list corners_of(const index_list& cells) const {
    index_list nodes;
    for (const int cell : cells) {
      const int x = cell % extents[0];
      const int y = cell / extents[0] % extents[1];
      const int z = cell / extents[0] / extents[1];
      for (const int node : corners().indices_in(box{{x, y, z}, {x + 2, y + 2, z + 2}})) {
        nodes.push_back(node);
      }
    }
    return nodes;
  }
};

/// Where each of `nodes` is among `held`, which ascend.
inline index_list places_among(const index_list& held, index_list nodes) {
  for (int& node : nodes) {
    node = static_cast<int>(std::lower_bound(held.begin(), held.end(), node) - held.begin());
  }
  return nodes;
}

}  // namespace test
