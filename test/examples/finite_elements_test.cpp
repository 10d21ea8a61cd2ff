// The digests that the manual gives for examples/finite_elements.cpp, from the references alone.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "reference/math.hpp"
#include "reference/scatter.hpp"
#include "reference/tree.hpp"
#include "reference/xxh64.hpp"

namespace finite_elements_test {
namespace {

using reals = std::vector<double>;
using reference::math::cospi;
using reference::math::sinpi;
using std::size_t;
using std::numbers::pi;

struct equations {
  reals matrix;  // 7 entries for each node
  reals load;
};

equations assembled(size_t n) {
  constexpr size_t right[2][3] = {{0, 1, 1}, {0, 1, 0}};
  constexpr size_t up[2][3] = {{0, 0, 1}, {0, 1, 1}};
  std::vector<size_t> nodes;
  std::vector<size_t> places;
  reals loads;
  reals entries;
  for (size_t t = 0; t < 2 * n * n; ++t) {
    double x[3];
    double y[3];
    double f[3];
    for (size_t a = 0; a < 3; ++a) {
      const size_t column = t / 2 % n + right[t % 2][a];
      const size_t row = t / 2 / n + up[t % 2][a];
      const double s = static_cast<double>(column) / static_cast<double>(n);
      const double r = static_cast<double>(row) / static_cast<double>(n);
      x[a] = s + 0.03 * sinpi(2 * r);
      y[a] = r + 0.03 * sinpi(2 * s);
      f[a] = (1 + 20 * pi * pi) * (sinpi(2 * x[a]) * cospi(4 * y[a]));
      nodes.push_back(row % n * n + column % n);
    }
    const double dx[] = {x[2] - x[1], x[0] - x[2], x[1] - x[0]};
    const double dy[] = {y[2] - y[1], y[0] - y[2], y[1] - y[0]};
    const double area = (dx[0] * dy[1] - dy[0] * dx[1]) / 2;
    for (size_t a = 0; a < 3; ++a) {
      loads.push_back(area / 12 * (f[0] + f[1] + f[2] + f[a]));
      for (size_t b = 0; b < 3; ++b) {
        places.push_back(7 * nodes[3 * t + a] + 3 + right[t % 2][b] - right[t % 2][a] +
                         2 * (up[t % 2][b] - up[t % 2][a]));
        entries.push_back((dx[a] * dx[b] + dy[a] * dy[b]) / (4 * area) + area / (a == b ? 6 : 12));
      }
    }
  }
  return {reference::tree_scatter_add(places, entries, reals(7 * n * n)),
          reference::tree_scatter_add(nodes, loads, reals(n * n))};
}

reals product(const reals& matrix, const reals& p, size_t n) {
  reals q(p.size());
  reals terms(7);
  for (size_t i = 0; i < p.size(); ++i) {
    for (size_t k = 0; k < 7; ++k) {
      const size_t row = (i / n + n - 1 + (k < 2 ? 0 : k < 5 ? 1 : 2)) % n;
      const size_t column = (i + n - 1 + k - (k < 2 ? 0 : k < 5 ? 2 : 4)) % n;
      terms[k] = matrix[7 * i + k] * p[row * n + column];
    }
    q[i] = reference::tree_sum(terms);
  }
  return q;
}

std::uint64_t digest_of_solution(size_t n) {
  auto [matrix, r] = assembled(n);
  reals u(r.size());
  reals p = r;
  double squares = reference::tree_dot(r, r);
  for (const double goal = 1e-20 * squares; squares > goal;) {
    const reals q = product(matrix, p, n);
    const double alpha = squares / reference::tree_dot(p, q);
    for (size_t i = 0; i < u.size(); ++i) {
      u[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    const double before = squares;
    squares = reference::tree_dot(r, r);
    for (size_t i = 0; i < u.size(); ++i) p[i] = r[i] + squares / before * p[i];
  }
  return reference::digest(u);
}

TEST_CASE("the references confirm the finite-element example's digest") {
  CHECK(digest_of_solution(12) == 0x7e003aa4df4e77a2);
}

}  // namespace
}  // namespace finite_elements_test
