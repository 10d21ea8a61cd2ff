// The sparse matrices and the meshes of the solvers' benchmarks.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include <samebits/random/bits.hpp>

#include "data.hpp"

namespace bench {

/// Where a square matrix has its entries.
struct sparsity {
  std::vector<int> starts{0};
  std::vector<int> columns;

  void end_row() { starts.push_back(static_cast<int>(columns.size())); }
};

/// The side of a square or cube of about `count` points.
inline int side_for(std::size_t count, int dimensions) {
  return std::max(static_cast<int>(std::pow(static_cast<double>(count), 1.0 / dimensions)), 2);
}

/// A stencil of 5 points on a square, or of 7 or 27 on a cube.
inline sparsity stencil(int points, std::size_t entries) {
  const int n = side_for(entries / static_cast<std::size_t>(points), points == 5 ? 2 : 3);
  const int depth = points == 5 ? 1 : n;
  sparsity a;
  for (int row = 0; row < n * n * depth; ++row) {
    for (int k = 0; k < 27; ++k) {
      const int step[] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
      const int x = row % n + step[0];
      const int y = row / n % n + step[1];
      const int z = row / n / n + step[2];
      if (points != 27 && std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) > 1) continue;
      if (std::min({x, y, z}) < 0 || std::max(x, y) >= n || z >= depth) continue;
      a.columns.push_back((z * n + y) * n + x);
    }
    a.end_row();
  }
  return a;
}

/// Rows of random lengths, with random columns near the diagonal. `full` of them have every column.
inline sparsity band(int shortest, int longest, std::size_t entries, int full = 0) {
  const int rows = static_cast<int>(entries) / ((shortest + longest) / 2 + full) + 1;
  const auto draws = context_for().rng("band");
  const sb::bits<std::uint32_t> word;
  std::uint64_t used = 0;
  const auto below = [&](int limit) { return static_cast<int>(word(draws, used++) >> 1) % limit; };
  sparsity a;
  for (int row = 0; row < rows; ++row) {
    const bool is_full = full != 0 && row % (rows / full + 1) == 0;
    const int length = is_full ? rows : shortest + below(longest - shortest + 1);
    for (int k = 0; k < length; ++k) {
      a.columns.push_back(is_full ? k : (row + 40 * k + below(40)) % rows);
    }
    a.end_row();
  }
  return a;
}

/// Each element's `corners` nodes, one element after another.
struct mesh {
  std::size_t corners;
  std::size_t nodes;
  std::vector<int> elements;
};

/// A cube of hexahedra (8 corners) or tetrahedra (4), or a square of triangles (3) whose diagonals
/// lean either way.
inline mesh mesh_of(std::size_t corners, std::size_t elements) {
  const int n = side_for(elements / (corners == 8 ? 1 : 4 * corners - 10), corners == 3 ? 2 : 3);
  const int line = n + 1;
  const int plane = line * line;
  mesh m{corners, static_cast<std::size_t>(corners == 3 ? plane : plane * line), {}};
  const auto add = [&](int first, auto... steps) { (m.elements.push_back(first + steps), ...); };
  const auto draws = context_for().rng("mesh");
  for (int cell = 0; cell < n * n * (corners == 3 ? 1 : n); ++cell) {
    const int first = cell / n / n * plane + cell / n % n * line + cell % n;
    const int last = plane + line + 1;
    if (corners == 8) {
      add(first, 0, 1, line + 1, line, plane, plane + 1, last, last - 1);
    } else if (corners == 4) {
      for (const int a : {1, line, plane}) {
        for (const int b : {1, line, plane}) {
          if (a != b) add(first, 0, a, a + b, last);
        }
      }
    } else if (sb::bits<std::uint32_t>{}(draws, static_cast<std::uint64_t>(cell)) % 2 == 0) {
      add(first, 0, 1, line, 1, line + 1, line);
    } else {
      add(first, 0, 1, line + 1, 0, line + 1, line);
    }
  }
  return m;
}

/// Where each entry of each element's matrix lies among those of the assembled one.
inline std::vector<int> matrix_entries(const mesh& m) {
  const auto each_pair = [&](const auto& use) {
    for (std::size_t i = 0; i < m.elements.size(); ++i) {
      for (std::size_t j = 0; j < m.corners; ++j) {
        use(static_cast<std::size_t>(m.elements[i]), m.elements[i - i % m.corners + j]);
      }
    }
  };
  std::vector<std::vector<int>> rows(m.nodes);
  each_pair([&](std::size_t row, int column) {
    const auto place = std::ranges::lower_bound(rows[row], column);
    if (place == rows[row].end() || *place != column) rows[row].insert(place, column);
  });
  std::vector<std::ptrdiff_t> starts{0};
  for (const std::vector<int>& row : rows) starts.push_back(starts.back() + std::ssize(row));
  std::vector<int> entries;
  each_pair([&](std::size_t row, int column) {
    const auto place = std::ranges::lower_bound(rows[row], column) - rows[row].begin();
    entries.push_back(static_cast<int>(starts[row] + place));
  });
  return entries;
}

}  // namespace bench
